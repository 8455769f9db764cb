package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// lockEverything takes every lock that it can in its folder, prints the paths, and keeps the locks.
const lockEverything = `locked=
for path in $(find . -maxdepth 1); do
	if exec {file}<"$path" && flock --nonblock "$file"; then locked="$locked $path"; fi
done
echo "locked:$locked"
sleep 1h`

func TestASandboxCannotMakeAnInstallerWait(t *testing.T) {
	t.Parallel()
	agents := mountable(t)
	release := contract.AgentRelease{Name: "claude-code", Version: registryVersion}
	killAnInstallerAtWork(t, agents, release)
	reader := seal(t, sandboxOptions{flags: []string{"-v", agents + ":" + contract.SharedAgentsDir + ":ro"}})
	locks := reader.call(contract.OpScript, contract.Script{Text: lockEverything, Dir: contract.SharedAgentsDir})
	if locked := reader.awaitLine(locks, "locked:"); !strings.Contains(locked+" ", " . ") {
		t.Fatalf("the sandbox has not even locked the folder: %s", locked)
	}
	installer := sealWithRegistry(t, newRegistry(t, "echo works"), agents)

	exit := installer.follow(installer.call(contract.OpInstallAgent, release), func(event contract.Event) {
		if strings.Contains(event.Text, "Waiting for another run") {
			t.Fatal("the installer waits for the sandbox")
		}
	})

	if exit != (contract.Exit{}) {
		t.Errorf("exit = %+v, want success", exit)
	}
}

// killAnInstallerAtWork leaves in the folder whatever an installer has there while it holds its lock.
func killAnInstallerAtWork(t *testing.T, agents string, release contract.AgentRelease) {
	t.Helper()
	idFile := filepath.Join(t.TempDir(), "id")
	installer := sealWithRegistry(t, newRegistry(t, "sleep 1h"), agents, "--cidfile", idFile)
	installer.awaitLine(installer.call(contract.OpInstallAgent, release), "Installing")
	id, err := os.ReadFile(idFile)
	must(t, err)
	must(t, exec.Command("docker", "kill", string(id)).Run())
}

// awaitLine returns the first line of a job's progress that has the prefix.
func (s sandbox) awaitLine(stream *pipe.Stream, prefix string) string {
	s.t.Helper()
	for {
		var progress contract.Progress
		must(s.t, stream.Receive(&progress))
		if progress.Exit != nil {
			s.t.Fatalf("the job ended with %+v before it printed %q", *progress.Exit, prefix)
		}
		if strings.HasPrefix(progress.Event.Text, prefix) {
			return progress.Event.Text
		}
	}
}
