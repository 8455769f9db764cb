package e2e

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var releaseDir = flag.String("release", "", "the folder with the last release's programs, whose stored work the upgrade tests take over")

// needsRelease skips a test unless the last release's programs were given.
func needsRelease(t *testing.T) {
	t.Helper()
	if *releaseDir == "" {
		t.Skip("needs -release")
	}
}

// released returns a command with the last release's program in place of today's.
func released(cmd *exec.Cmd) *exec.Cmd {
	cmd.Path = filepath.Join(*releaseDir, filepath.Base(cmd.Path))
	cmd.Args[0] = cmd.Path
	return cmd
}

func (w *world) releasedGlovebox(args ...string) *process {
	cmd := released(exec.Command("glovebox", args...))
	cmd.Err = nil // The name was not meant to be found on PATH.
	cmd.Dir = w.Dir
	cmd.Env = append(machineEnv(), "HOME="+w.home, "TMPDIR="+w.tempDir())
	return start(w.T, cmd)
}

func TestUpgradeApprovesARunThatTheReleaseHeld(t *testing.T) {
	needsRelease(t)
	w := newBotWorld(t, "")
	w.defaults = "approval: required, verify: ['test -s notes.txt']"
	old := &bot{process: start(t, released(w.botCommand())), w: w}
	old.url = "http://" + old.await("listening", 1)[0].Address
	issue := w.newIssue()
	old.hears(issue, "/agent run edit")
	old.await("run held for approval", 1)
	old.kill()
	w.WantNothingPushed()

	b := w.serve(shortLease)
	w.GitHub.Advance(time.Second) // An approval must be later than the comment that asks for it.
	b.hears(issue, "/agent approve")

	equal(t, "its status", b.await("run reported", 1)[0].Status, "success")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
	contains(t, "the pull request", w.OnlyPull().Body, "**Passed**", "`acme` approved this")
}

func TestUpgradeAppliesARunThatTheReleaseStored(t *testing.T) {
	needsRelease(t)
	w := newWorld(t, files{"a": "a\n"})
	w.releasedGlovebox("run", "--agent", "command", "echo more >> a; echo b > b").Succeeds()

	w.glovebox("apply").Succeeds()

	equal(t, "the files", w.Read("a")+w.Read("b"), "a\nmore\nb\n")
}

func TestUpgradeAppliesTheWorkInASandboxThatTheReleaseMade(t *testing.T) {
	needsRelease(t)
	w := newWorld(t, files{"a": "a\n", "gone": "x\n", ".gitignore": "built\n"})
	w.Write(files{"a": "a\nmine\n"})
	b := w.newBox()
	w.releasedGlovebox("sandbox", "create", b.name, "--agent", "command").Succeeds()
	w.releasedGlovebox("sandbox", "exec", b.name, "bash", "-c", "echo more >> a; mkdir -p new/deep built; echo b > new/deep/b; touch built/x; rm gone").Succeeds()

	b.do("apply").Succeeds()

	equal(t, "the files", w.Read("a")+w.Read("new/deep/b")+w.Read("gone")+w.Read("built/x"), "a\nmine\nmore\nb\n(absent)(absent)")
	b.sh("echo again >> a").Succeeds()
	b.do("apply").Succeeds()
	equal(t, "a, after a second round", w.Read("a"), "a\nmine\nmore\nagain\n")
}
