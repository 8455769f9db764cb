package main

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// image is what `make images` builds, with Claude Code in it.
const image = "glovebox-runner:dev"

// dockerRun returns an unstarted `docker run` and the name of its container,
// which does not outlive the test.
func dockerRun(t *testing.T, args ...string) (*exec.Cmd, string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Docker")
	}
	name := "glovebox-test-" + strings.ToLower(rand.Text())
	t.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", "--volumes", name).Run() })
	run := []string{"run", "--rm", "--pull=never", "--name", name, "--volume", currentEntrypoint + ":" + contract.Entrypoint + ":ro"}
	return exec.CommandContext(t.Context(), "docker", append(run, args...)...), name
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
