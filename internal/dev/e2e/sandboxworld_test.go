package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/sandbox/workspace"
)

// box is a lasting sandbox that goes when its test ends.
type box struct {
	*world
	name string
}

func (w *world) newBox() *box { return w.adopt("test-" + strings.ToLower(rand.Text()[:10])) }

func (w *world) adopt(name string) *box {
	b := &box{w, name}
	w.T.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", "--volumes", b.container()).Run() })
	return b
}

// create makes a sandbox with no agent, unless the flags name one.
func (w *world) create(flags ...string) *box {
	w.T.Helper()
	b := w.newBox()
	b.do("create", append([]string{"--agent", "command", "--model-url", w.ModelURL}, flags...)...).Succeeds()
	return b
}

func (b *box) container() string { return "glovebox-sandbox-" + b.name }

func (b *box) command(verb string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, "glovebox"), append([]string{"sandbox", verb, b.name}, args...)...)
	cmd.Dir = b.Dir
	cmd.Env = slices.Concat(machineEnv(), []string{"HOME=" + b.home, "TMPDIR=" + b.tempDir(), "ANTHROPIC_API_KEY=" + modelKey, "OPENAI_API_KEY=" + modelKey, "GEMINI_API_KEY=" + modelKey}, b.env)
	return cmd
}

func (b *box) do(verb string, args ...string) *process { return start(b.T, b.command(verb, args...)) }

func (b *box) sh(script string) *process { return b.do("exec", "bash", "-ec", script) }

// stdout runs a command that must succeed.
func (b *box) stdout(verb string, args ...string) string {
	b.T.Helper()
	var stderr bytes.Buffer
	cmd := b.command(verb, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.T.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

// eventually waits, in the sandbox, for a condition.
func (b *box) eventually(condition string) {
	b.T.Helper()
	b.sh("until " + condition + "; do sleep 0.05; done").Succeeds()
}

type listedBox struct {
	Name, State, Error string
	Policy             workspace.Policy
}

// listed is the zero value if the list lacks the sandbox.
func (b *box) listed() listedBox {
	b.T.Helper()
	var all []listedBox
	must(b.T, json.Unmarshal([]byte(b.glovebox("sandbox", "list", "--json").Succeeds().Text()), &all))
	for _, entry := range all {
		if entry.Name == b.name {
			return entry
		}
	}
	return listedBox{}
}

// volumes are the container's own.
func (b *box) volumes() []string {
	names := strings.Fields(dockerCLI(b.T, "inspect", "--format", "{{range .Mounts}}{{.Name}} {{end}}", b.container()))
	return slices.DeleteFunc(names, func(name string) bool { return name == "glovebox-agents" })
}

// session is `glovebox sandbox shell` on a real terminal.
type session struct {
	*process
	terminal *os.File      // the end that a person types at
	device   *os.File      // the end that the program has
	drained  chan struct{} // closed when the terminal has no more to show
}

// openTerminal returns the two ends of a pseudo-terminal. The first is non-blocking,
// so that closing it hangs up even while it is being read.
func openTerminal(t *testing.T) (terminal, device *os.File) {
	t.Helper()
	blocking, device, err := pty.Open()
	must(t, err)
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	must(t, err)
	must(t, unix.SetNonblock(fd, true))
	terminal = os.NewFile(uintptr(fd), blocking.Name())
	t.Cleanup(func() { _, _ = terminal.Close(), device.Close() })
	return terminal, device
}

func (b *box) openShell(args ...string) session {
	b.T.Helper()
	terminal, device := openTerminal(b.T)
	must(b.T, pty.Setsize(device, &pty.Winsize{Rows: 31, Cols: 111}))
	shell := b.command("shell", args...)
	cmd := exec.Command("sh", append([]string{"-c", `exec "$@" >&0 2>&0`, "sh"}, shell.Args...)...)
	cmd.Dir = shell.Dir
	cmd.Env = shell.Env
	cmd.Stdin = device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p := start(b.T, cmd)
	drained := make(chan struct{})
	go func() { _, _ = io.Copy(p.Log, terminal); close(drained) }()
	return session{p, terminal, device, drained}
}

// press types keys, and waits for text that their echo must not contain.
func (s session) press(keys, text string) session {
	s.T.Helper()
	_, err := io.WriteString(s.terminal, keys)
	must(s.T, err)
	s.Until(text)
	return s
}

// mode is the terminal's settings.
func (s session) mode() string {
	stty := exec.Command("stty", "-a")
	stty.Stdin = s.device
	out, err := stty.Output()
	must(s.T, err)
	return string(out)
}
