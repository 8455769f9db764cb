// Package cluster runs a real Kubernetes cluster of one node for tests and benchmarks.
//
// etcd, the API server, the scheduler, the controller manager, the kubelet and containerd run in namespaces of their own,
// and end with the program that started them. The node has no route out, no DNS and no kube-proxy, and does not enforce
// network policies. A pod can use the in-cluster configuration.
package cluster

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// NodeName is the name of the only node.
	NodeName = "test-node"
	// NodeIP is the node's address, which pods can reach.
	NodeIP = "10.77.0.1"
	// Busybox is an image of 2 MB that the node always has. Its own command waits until it is stopped.
	Busybox = "glovebox.test/busybox:1"

	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// ErrUnavailable is wrapped by Start's error when this machine cannot host a node.
var ErrUnavailable = errors.New("this machine cannot host a Kubernetes node")

//go:embed scripts
var scripts embed.FS

// Cluster is a running cluster. Its methods may be called concurrently.
type Cluster struct {
	// Kubeconfig is the path of an administrator's kubeconfig file. It works for any program on this machine,
	// because the server that it names is a loopback listener of this process.
	Kubeconfig string

	programs string // the folder that runner/setup.sh has filled
	dir      string
	pid      string // the ID of a process in the node's network and mount namespaces
	apiURL   string
	identity identity
	pods     podNetworks
	images   sync.Map // from an image's name and ID to a function that loads it once

	stdin   io.Closer     // the node stops when this closes
	ended   chan struct{} // closed when the supervisor has cleaned up
	exitErr error
	output  strings.Builder // what the scripts printed; read it only after ended is closed
	closers []io.Closer
}

// Start returns a cluster that can run pods. ctx limits only the start.
func Start(ctx context.Context) (*Cluster, error) {
	programs, err := findPrograms()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	dir, err := os.MkdirTemp("", "glovebox-node-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: filepath.Join(dir, "kubeconfig"), programs: programs, dir: dir, ended: make(chan struct{})}
	if err := c.launch(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := c.awaitReady(ctx); err != nil {
		logs := c.Logs()
		stopErr := c.Stop()
		return nil, errors.Join(fmt.Errorf("starting the Kubernetes node: %w\n%s%s", err, logs, &c.output), stopErr)
	}
	return c, nil
}

// Stop ends the node, and returns when nothing of it is left. The same happens, a moment later, when this process ends.
func (c *Cluster) Stop() error {
	for _, closer := range c.closers {
		closer.Close()
	}
	c.stdin.Close()
	<-c.ended
	if c.exitErr != nil {
		return fmt.Errorf("removing the Kubernetes node: %w\n%s", c.exitErr, &c.output)
	}
	return nil
}

// Logs returns the last lines that each of the node's programs has logged.
func (c *Cluster) Logs() string {
	files, _ := filepath.Glob(filepath.Join(c.dir, "log/node/*.log"))
	out, _ := exec.Command("tail", append([]string{"--lines=15"}, files...)...).Output()
	return string(out)
}

// launch writes the node's files and starts its supervisor, which from then on owns the folder.
func (c *Cluster) launch() error {
	files, err := fs.Sub(scripts, "scripts")
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(c.dir, files), c.writeIdentity(), c.watchForPods()); err != nil {
		return err
	}
	cmd := exec.Command(inRepository("runner/isolate.sh"), "node.sh", c.programs, NodeName, NodeIP, Busybox)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "GOGC=200"}
	cmd.Stderr = &c.output
	// In a process group of its own, the supervisor outlives a Ctrl-C and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		c.exitErr = cmd.Wait()
		close(c.ended)
	}()
	return nil
}

// awaitReady takes turns with node.sh, which writes "network-ready" and then waits for "api-ready" to start the kubelet.
func (c *Cluster) awaitReady(ctx context.Context) error {
	err := c.poll(ctx, func() error {
		_, err := os.Stat(filepath.Join(c.dir, "network-ready"))
		return err
	})
	if err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	if err := c.awaitAPI(ctx, "/readyz", anyAnswer); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(c.dir, "api-ready"), nil, 0o600); err != nil {
		return err
	}
	// A node is tainted from its registration until it is ready.
	untainted := func(node string) bool { return !strings.Contains(node, `"taints"`) }
	if err := c.awaitAPI(ctx, "/api/v1/nodes/"+NodeName, untainted); err != nil {
		return err
	}
	return c.awaitNamespace(ctx, "default")
}

// connect relays a loopback port to the API server, and writes the kubeconfig file that names it.
func (c *Cluster) connect() error {
	pid, err := os.ReadFile(filepath.Join(c.dir, "pid"))
	if err != nil {
		return err
	}
	c.pid = strings.TrimSpace(string(pid))
	api, err := c.Reach("127.0.0.1:443")
	if err != nil {
		return err
	}
	c.closers = append(c.closers, api)
	c.apiURL = "https://" + api.Addr().String()
	return c.writeKubeconfig(c.Kubeconfig, c.apiURL, "default", c.identity.user())
}

// poll calls check until it succeeds, the node ends or ctx is done.
func (c *Cluster) poll(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-c.ended:
			return errors.New("the node has ended")
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
