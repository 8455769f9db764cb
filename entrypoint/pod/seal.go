// Package pod is what the entrypoint does in the containers of a Kubernetes pod, besides serving the pipe.
package pod

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/sealed"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Seal deletes every network interface but loopback. It needs CAP_NET_ADMIN.
func Seal(env environ.Env) error {
	podIP := env[contract.PodIPVariable]
	hasOwnNetwork := podIP != "" && podIP != env[contract.NodeIPVariable]
	if os.Getpid() != 1 || !hasOwnNetwork {
		return errors.New("this is not the first process of a pod with a network of its own, so no interface was deleted")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return fmt.Errorf("listing the network interfaces: %w", err)
	}
	var failures error
	for _, each := range interfaces {
		if each.Flags&net.FlagLoopback != 0 {
			continue
		}
		if err := deleteInterface(each.Index); err != nil {
			failures = errors.Join(failures, fmt.Errorf("deleting %s: %w", each.Name, err))
		}
	}
	// A failure counts only if a live interface is left: the kernel's own tunnels cannot be deleted.
	if err := sealed.CheckNetwork(); err != nil {
		return errors.Join(err, failures)
	}
	return nil
}

// deleteInterface is `ip link delete`, which the runner image does not have.
func deleteInterface(index int) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := binary.Append(nil, binary.NativeEndian, struct {
		Header unix.NlMsghdr
		Link   unix.IfInfomsg
	}{
		Header: unix.NlMsghdr{Len: unix.SizeofNlMsghdr + unix.SizeofIfInfomsg, Type: unix.RTM_DELLINK, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK},
		Link:   unix.IfInfomsg{Index: int32(index)},
	})
	if err != nil {
		return err
	}
	if err := unix.Sendto(socket, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	answer := make([]byte, os.Getpagesize())
	if _, err := unix.Read(socket, answer); err != nil {
		return err
	}
	// The acknowledgement has a negative error number, or zero, after its header.
	if code := int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])); code != 0 {
		return syscall.Errno(-code)
	}
	return nil
}
