package sealed

import (
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/glovebox/glovebox/entrypoint/job"
	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/pipe"
)

// relay carries connections from the sandbox's loopback up the pipe.
type relay struct {
	pipe     *pipe.Pipe
	activity job.Activity
	slots    chan struct{} // one entry for each connection being carried
}

func newRelay(p *pipe.Pipe) *relay {
	return &relay{pipe: p, slots: make(chan struct{}, pipe.MaxConnections)}
}

// listen serves the gateway's ports and forwards until ctx ends.
func (r *relay) listen(ctx context.Context, forwards []int) error {
	ports := append([]int{contract.ModelPort, contract.ProxyPort}, forwards...)
	slices.Sort(ports)
	for _, port := range slices.Compact(ports) {
		if err := r.listenAt(ctx, net.IPv4(127, 0, 0, 1), port); err != nil {
			return fmt.Errorf("opening port %d in the sandbox: %w", port, err)
		}
		// Some clients try only ::1 for "localhost". Some engines have no IPv6.
		_ = r.listenAt(ctx, net.IPv6loopback, port)
	}
	return nil
}

func (r *relay) listenAt(ctx context.Context, ip net.IP, port int) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: port})
	if err != nil {
		return err
	}
	go func() {
		for conn := range r.activity.Accept(ctx, listener) {
			r.slots <- struct{}{} // meanwhile, further connections wait in the kernel's queue
			go func() {
				r.carry(conn, port)
				<-r.slots
			}()
		}
	}()
	return nil
}

func (r *relay) carry(conn net.Conn, port int) {
	stream, err := r.pipe.Call(contract.OpConnect, contract.Connect{Port: port})
	if err != nil {
		_ = conn.Close()
		return
	}
	pipe.Join(conn, stream)
}
