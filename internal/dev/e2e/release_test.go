package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sh runs a script with this machine's own tools and caches, and returns what it prints.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("bash", append([]string{"-euc", script, "bash"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestReleasedActionBuildsNoImage(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	trusted, runner := "example.com/glovebox@sha256:"+strings.Repeat("a", 64), "example.com/glovebox-runner@sha256:"+strings.Repeat("b", 64)
	start(t, exec.Command("../../../runner/pin.sh", trusted, "example.com/glovebox-runner:latest")).Exits(1).Logs("NAME@sha256:DIGEST")

	released := parseYAML[actionFile](t, sh(t, "../../..", `runner/pin.sh "$@"`, trusted, runner))

	equal(t, "its image", released.Runs.Image, "docker://"+trusted)
	equal(t, "its inputs", released.Inputs, parseYAML[actionFile](t, actionDefinition(t)).Inputs)
	// Without the entrypoint beside it, glovebox cannot build a runner. One that the engine has stands in for the pull.
	sh(t, binDir, `cp glovebox "$1"`, w.home)
	run := func(env ...string) *process {
		cmd := exec.Command(filepath.Join(w.home, "glovebox"), "run", "--agent", "command", "true")
		cmd.Dir, cmd.Env = w.Dir, slices.Concat(machineEnv(), env, []string{"HOME=" + w.home, "TMPDIR=" + w.tempDir()})
		return start(t, cmd)
	}
	var env []string
	for name, value := range released.Runs.Env {
		env = append(env, name+"="+strings.Replace(value, runner, "glovebox-runner:dev", 1))
	}
	run(env...).Succeeds()
	run().Exits(1).Logs("keep the two programs", "`go install` leaves it out", "install.sh | sh -s -- --from ")
}

func TestReleaseIsTaggedThoughAWorkflowChangesMeanwhile(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	w := newWorld(t, files{workflow: "# 1\n"})
	script, err := filepath.Abs("../../../runner/tag.sh")
	must(t, err)
	tag := func(args ...string) *process {
		cmd := exec.Command(script, args...)
		cmd.Dir, cmd.Env = w.Dir, append(machineEnv(), "HOME="+w.home)
		return start(t, cmd)
	}

	tag("hold", "v1.2.3").Succeeds()
	w.Repo.Commit("main", change{Write: files{workflow: "# 2\n"}})
	w.Git("commit", "--allow-empty", "--message", "Pin the images")
	tag("publish", "v1.2.3").Succeeds()

	pinned := w.Git("rev-parse", "HEAD")
	equal(t, "the tags", []string{w.Repo.Show("v1.2.3").ID, w.Repo.Show("v1").ID}, []string{pinned, pinned})
	equal(t, "branches", w.Repo.Branches(), []string{"main"})

	// No branch has this commit's workflow any more.
	tag("publish", "v1.2.4").Exits(1).Logs("without `workflows` permission")
	tag("hold", "v1.2.4").Exits(1).Logs("Push this commit to the branch releasing-v1.2.4 yourself")
}
