package main

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// sandbox is the trusted end of a real sealed container.
type sandbox struct {
	*pipe.Pipe
	t      *testing.T
	docker *exec.Cmd
}

type sandboxOptions struct {
	image     string
	flags     []string
	deadline  string
	configure contract.Configure
	// ports serve the sandbox's connections.
	ports map[int]http.Handler
}

// openPipe runs a container with those arguments of `docker run`, and connects to its pipe. The sandbox is not yet configured.
func openPipe(t *testing.T, args ...string) sandbox {
	t.Helper()
	docker, _ := dockerRun(t, append([]string{"--interactive"}, args...)...)
	stdin, err := docker.StdinPipe()
	must(t, err)
	stdout, err := docker.StdoutPipe()
	must(t, err)
	docker.Stderr = os.Stderr
	must(t, docker.Start())
	p, err := pipe.Outside(struct {
		io.Reader
		io.WriteCloser
	}{stdout, stdin})
	must(t, err)
	t.Cleanup(func() {
		_ = p.Close()
		_ = docker.Wait()
	})
	return sandbox{Pipe: p, t: t, docker: docker}
}

// seal starts a sealed container, and configures it.
func seal(t *testing.T, o sandboxOptions) sandbox {
	t.Helper()
	s := openPipe(t, slices.Concat([]string{
		"--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", "--log-driver=none",
		"--pids-limit=512", "-v", contract.WorkDir, "-v", contract.HomeDir, "-v", contract.TempDir,
	}, o.flags, []string{cmp.Or(o.image, image), "pipe", "--deadline", cmp.Or(o.deadline, "5m")})...)
	go s.Serve(func(_ string, stream *pipe.Stream) error {
		var connect contract.Connect
		if err := stream.Receive(&connect); err != nil {
			return err
		}
		if handler := o.ports[connect.Port]; handler != nil {
			gateway.ServeConn(t.Context(), stream, handler)
		}
		return nil
	})

	o.configure.Protocol = contract.Protocol
	must(t, s.call(contract.OpConfigure, o.configure).Receive(&contract.Done{}))
	return s
}

func (s sandbox) call(op string, request any) *pipe.Stream {
	s.t.Helper()
	stream, err := s.Call(op, request)
	must(s.t, err)
	s.t.Cleanup(func() { _ = stream.Close() })
	return stream
}

// follow returns a job's exit, after giving each event to see.
func (s sandbox) follow(stream *pipe.Stream, see func(contract.Event)) contract.Exit {
	s.t.Helper()
	for {
		var progress contract.Progress
		must(s.t, stream.Receive(&progress))
		if progress.Exit != nil {
			return *progress.Exit
		}
		if see != nil {
			see(*progress.Event)
		}
	}
}

// sh runs a script that must succeed, and returns what it printed.
func (s sandbox) sh(script string) string {
	s.t.Helper()
	exit := s.follow(s.call(contract.OpScript, contract.Script{Text: script, Dir: contract.WorkDir}), nil)
	if exit.Code != 0 {
		s.t.Fatalf("%s\nexited with %d:\n%s", script, exit.Code, exit.Message)
	}
	return exit.Message
}

func command(script string) contract.Task {
	return contract.Task{Agent: contract.AgentRelease{Name: "command"}, Dir: contract.WorkDir, Prompt: script}
}

func (s sandbox) agent(task contract.Task) contract.Exit {
	s.t.Helper()
	return s.follow(s.call(contract.OpAgent, task), nil)
}

func (s sandbox) unpack(dir string, files map[string]string) error {
	stream := s.call(contract.OpUnpack, contract.Unpack{Dir: dir})
	archive := tar.NewWriter(stream)
	for name, content := range files {
		must(s.t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := io.WriteString(archive, content)
		must(s.t, err)
	}
	must(s.t, archive.Close())
	return stream.Receive(&contract.Done{})
}

func (s sandbox) pack(request contract.Pack) (map[string]string, error) {
	stream := s.call(contract.OpPack, request)
	files := map[string]string{}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, stream.Receive(&contract.Done{})
		}
		must(s.t, err)
		content, err := io.ReadAll(archive)
		must(s.t, err)
		files[header.Name] = string(content)
	}
}

func (s sandbox) changes() (changes []contract.Change) {
	stream := s.call(contract.OpChanges, contract.Done{})
	for {
		var batch contract.ChangeBatch
		must(s.t, stream.Receive(&batch))
		if changes = append(changes, batch.Changes...); batch.Last {
			return changes
		}
	}
}
