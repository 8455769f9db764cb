package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
)

// announcement is a line from announce-pod.sh: the name of a pod's network namespace, and the plugin's arguments.
var announcement = regexp.MustCompile(`^(\S+) .*K8S_POD_NAMESPACE=([^;]+)`)

// A Share is a server of this machine that answers on the loopback interface of a namespace's pods.
type Share struct {
	pods      *podNetworks
	namespace string
	address   string
	server    net.Addr
	listeners []net.Listener
	err       error
}

// podNetworks holds the shares that new pods get.
type podNetworks struct {
	mu     sync.Mutex
	shares []*Share
}

// Share makes a server of this machine answer at a loopback address, such as 127.0.0.1:5432, in each pod that starts in
// the namespace from now on. The server may be on a TCP port or a Unix socket. If address is the server's own, the
// same URL works both here and in the pods.
func (c *Cluster) Share(namespace, address string, server net.Addr) *Share {
	share := &Share{pods: &c.pods, namespace: namespace, address: address, server: server}
	c.pods.mu.Lock()
	defer c.pods.mu.Unlock()
	c.pods.shares = append(c.pods.shares, share)
	return share
}

// Close ends the share, and reports any pod in which it could not listen.
func (s *Share) Close() error {
	s.pods.mu.Lock()
	defer s.pods.mu.Unlock()
	s.pods.shares = slices.DeleteFunc(s.pods.shares, func(other *Share) bool { return other == s })
	for _, listener := range s.listeners {
		listener.Close()
	}
	return s.err
}

// watchForPods answers announce-pod.sh until the cluster stops.
func (c *Cluster) watchForPods() error {
	announcements, err := c.makePipe("new-pods")
	if err != nil {
		return err
	}
	answers, err := c.makePipe("pod-prepared")
	if err != nil {
		return err
	}
	go func() {
		for lines := bufio.NewScanner(announcements); lines.Scan(); {
			if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
				networkName, namespace := match[1], match[2]
				c.preparePod(namespace, networkName)
			}
			fmt.Fprintln(answers)
		}
	}()
	return nil
}

// makePipe makes a named pipe, and opens both of its ends so that neither side waits for the other to open it.
func (c *Cluster) makePipe(name string) (*os.File, error) {
	path := filepath.Join(c.dir, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		c.closers = append(c.closers, pipe)
	}
	return pipe, err
}

// preparePod gives a new pod the shares of its namespace.
func (c *Cluster) preparePod(namespace, networkName string) {
	c.pods.mu.Lock()
	defer c.pods.mu.Unlock()
	for _, share := range c.pods.shares {
		if share.namespace != namespace {
			continue
		}
		listener, err := listenIn("/proc/"+c.pid+"/root/run/netns/"+networkName, share.address)
		if err != nil {
			share.err = errors.Join(share.err, err)
			continue
		}
		share.listeners = append(share.listeners, listener)
		go relay(listener, func() (net.Conn, error) { return net.Dial(share.server.Network(), share.server.String()) })
	}
}
