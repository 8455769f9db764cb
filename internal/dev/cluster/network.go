package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// Dial connects from the node to an IP address and port, such as a pod's. It suits http.Transport's DialContext.
func (c *Cluster) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return inNetwork(c.nodeNetwork(), func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, network, address) })
}

// Listen listens in the node's network. Pods can reach a listener on NodeIP, and containerd can also reach one on 127.0.0.1.
func (c *Cluster) Listen(address string) (net.Listener, error) {
	return listenIn(c.nodeNetwork(), address)
}

// Reach relays a new loopback port of this machine to an IP address and port in the cluster, until the listener is closed.
func (c *Cluster) Reach(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go relay(listener, func() (net.Conn, error) { return c.Dial(context.Background(), "tcp", address) })
	return listener, nil
}

// ShareWithNode makes a loopback server of this machine, such as an image registry, answer at the same address for
// containerd, until the result is closed.
func (c *Cluster) ShareWithNode(address string) (io.Closer, error) {
	listener, err := c.Listen(address)
	if err != nil {
		return nil, err
	}
	go relay(listener, func() (net.Conn, error) { return net.Dial("tcp", address) })
	return listener, nil
}

func (c *Cluster) nodeNetwork() string { return "/proc/" + c.pid + "/ns/net" }

func listenIn(namespaceFile, address string) (net.Listener, error) {
	return inNetwork(namespaceFile, func() (net.Listener, error) { return net.Listen("tcp4", address) })
}

// inNetwork calls open on a thread that is in another network namespace. A socket stays in the namespace where it was
// made, whichever thread uses it afterwards.
func inNetwork[Socket any](namespaceFile string, open func() (Socket, error)) (socket Socket, err error) {
	target, err := os.Open(namespaceFile)
	if err != nil {
		return socket, err
	}
	defer target.Close()
	own, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return socket, err
	}
	defer own.Close()

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Setns(int(target.Fd()), unix.CLONE_NEWNET); err != nil {
		return socket, fmt.Errorf("entering the network namespace %s: %w", namespaceFile, err)
	}
	// The thread goes back instead of ending, because its end would signal the children that it started with Pdeathsig.
	defer func() {
		if err := unix.Setns(int(own.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(fmt.Errorf("leaving the network namespace %s: %w", namespaceFile, err))
		}
	}()
	return open()
}

// relay joins each of the listener's connections to a new one from dial, until the listener is closed.
func relay(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			server, err := dial()
			if err != nil {
				return
			}
			defer server.Close()
			var directions sync.WaitGroup
			directions.Go(func() { forward(server, client) })
			directions.Go(func() { forward(client, server) })
			directions.Wait()
		}()
	}
}

// forward copies one direction of a connection, and passes on its end.
func forward(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.(interface{ CloseWrite() error }).CloseWrite()
}
