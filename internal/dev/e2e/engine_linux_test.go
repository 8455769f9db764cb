package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// ownEngine is a Docker engine of the test's own, with a small disk and no network, that can be
// restarted and filled without harm to any other test.
type ownEngine struct {
	t   *testing.T
	dir string
}

const ownImage = "small-runner"

// engineLoop starts the engine again whenever it ends. The namespaces take the disk with them.
const engineLoop = `mkdir data && mount -t tmpfs -o size=1g tmpfs data && echo {} > daemon.json
while [ ! -e stop ]; do
  dockerd --config-file daemon.json --host "unix://$PWD/socket" --pidfile "$PWD/pid" --data-root "$PWD/data" --exec-root "$PWD/run" \
    --bridge none --iptables=false --ip-forward=false --containerd-namespace glovebox-test --containerd-plugins-namespace glovebox-test-plugins || exit
done`

func startOwnEngine(t *testing.T) *ownEngine {
	if _, err := exec.LookPath("dockerd"); err != nil || os.Geteuid() != 0 {
		t.Skip("an engine of the test's own takes root and dockerd")
	}
	dir, err := os.MkdirTemp("", "engine") //nolint:usetesting // a test's own folder has too long a name for a socket
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	e := &ownEngine{t, dir}
	loop := exec.Command("sh", "-c", engineLoop)
	loop.Dir, loop.SysProcAttr = dir, &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET}
	p := start(t, loop)
	t.Cleanup(func() {
		must(t, os.WriteFile(filepath.Join(dir, "stop"), nil, 0o644))
		e.terminate()
		<-p.Done
	})
	p.Until("API listen on")

	// The Action's image is the smallest at hand that has a shell.
	load := exec.Command("sh", "-ec", `id=$(docker create "$1"); docker export "$id" | docker --host "$2" import - base; docker rm "$id"
		printf 'FROM base\nCOPY . %s\nRUN ["%s", "prepare-image"]\n' "$(dirname "$3")" "$3" | docker --host "$2" build --network none --tag "$4" --file - "$5"`,
		"sh", actionImage, e.host(), contract.Entrypoint, ownImage, entrypointContext(t))
	load.Env = append(machineEnv(), "DOCKER_BUILDKIT=0")
	start(t, load).Succeeds()
	return e
}

func (e *ownEngine) host() string { return "unix://" + filepath.Join(e.dir, "socket") }

// terminate asks the engine to end, if it runs, and returns its process ID.
func (e *ownEngine) terminate() int {
	pid := e.pid()
	if pid > 0 {
		must(e.t, syscall.Kill(pid, syscall.SIGTERM))
	}
	return pid
}

func (e *ownEngine) pid() int {
	text, _ := os.ReadFile(filepath.Join(e.dir, "pid")) // there is none while it is down
	pid, _ := strconv.Atoi(string(text))
	return pid
}

// holdings lists the engine's containers and anonymous volumes; ok is false while it is down.
func (e *ownEngine) holdings() (list string, ok bool) {
	out, err := exec.Command("sh", "-ec", `docker --host "$0" ps --all --quiet; docker --host "$0" volume ls --quiet`, e.host()).Output()
	return strings.TrimSpace(strings.ReplaceAll(string(out), "glovebox-agents", "")), err == nil
}

func TestEngineFillsAndRestarts(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	e := startOwnEngine(t)
	w.env = []string{"DOCKER_HOST=" + e.host()}
	run := func(script string) *process { return w.shell(script, "--runner-image", ownImage, "--network", "none") }
	nothingIsLeft := func() bool { list, ok := e.holdings(); return ok && list == "" }

	for _, filler := range []string{"cat /dev/zero > /tmp/endless", "while :; do head -c 20M /dev/zero >> /tmp/slow; sleep 0.05; done"} {
		p := run("echo 'so far' > work; "+filler).Fails(contract.CauseDisk, "disk is nearly full")
		contains(t, "the patch", p.Patch(), "+so far")
		pollUntil(t, "nothing is left", nothingIsLeft)
	}

	p := run(stubbornAgent).Until("│ waiting")
	old := e.terminate()
	p.Fails(contract.CauseEngine, "Docker engine")
	pollUntil(t, "the engine is back", func() bool { _, up := e.holdings(); return up && e.pid() != old })

	contains(t, "the patch", run("head -c 100M /dev/zero > /tmp/fits; echo b > b").Succeeds().Patch(), "+b")
	pollUntil(t, "that run has swept up", nothingIsLeft)
}
