package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// inShell starts a bash script in which "$@" is the given command. A pipeline there fails if any part of it does.
func inShell(t *testing.T, script string, cmd *exec.Cmd) *process {
	shell := exec.Command("bash", slices.Concat([]string{"-o", "pipefail", "-c", script, "bash", cmd.Path}, cmd.Args[1:])...)
	shell.Dir = cmd.Dir
	shell.Env = cmd.Env
	return start(t, shell)
}

// These scripts give a command a pipe whose reader has already ended.
const (
	closedPipe   = `exec 3> >(true); wait $!; `
	closedStdout = closedPipe + `exec "$@" >&3`
	closedStderr = closedPipe + `exec "$@" 2>&3`
	closedOutput = closedPipe + `exec "$@" >&3 2>&3`
)

// terminalCommand is a glovebox command in the checkout that has not been started.
func (w *world) terminalCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, "glovebox"), args...)
	cmd.Dir = w.Dir
	cmd.Env = slices.Concat(machineEnv(), []string{"HOME=" + w.home, "TMPDIR=" + w.tempDir()}, w.env)
	return cmd
}

func (w *world) wantNoTemporaryFiles() {
	w.T.Helper()
	left, err := filepath.Glob(filepath.Join(w.tempDir(), "*"))
	must(w.T, err)
	equal(w.T, "temporary files", left, nil)
}

func TestLostOutputLosesNothingOfARun(t *testing.T) {
	for name, script := range map[string]string{"head": `"$@" 2>&1 | head -3`, "stdout": closedStdout, "stderr": closedStderr} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			resultFile := filepath.Join(t.TempDir(), "result.json")
			p := inShell(t, script, w.terminalCommand("run", "--result-file", resultFile, "--model-url", w.ModelURL, "--agent", "command", "seq 50; echo b >> a"))
			p.ResultFile = resultFile

			equal(t, "the status", p.Succeeds().Result().Status, contract.StatusSuccess)
			inShell(t, closedOutput, w.terminalCommand("apply")).Succeeds()
			equal(t, "a", w.Read("a"), "a\nb\n")
			w.wantNoTemporaryFiles()
		})
	}
}

func TestLostOutputLosesNothingOfAnAction(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	s := w.Step(inputs{"agent": "command", "prompt": "echo b >> a"})
	cmd, err := s.Native(filepath.Join(binDir, "glovebox"))
	must(t, err)
	cmd.Env = slices.Concat(machineEnv(), []string{"TMPDIR=" + w.tempDir()}, cmd.Env)
	p := inShell(t, closedOutput, cmd)
	p.Step = s

	contains(t, "the patch", p.Succeeds().Patch(), "+b")
	contains(t, "the summary", p.Summary(), w.OnlyPull().URL)
}

func TestLostOutputLosesNothingOfASandbox(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	b := w.newBox()
	inShell(t, closedOutput, b.command("create", "--agent", "command", "--model-url", w.ModelURL)).Succeeds()
	b.sh("seq 100000 >> a").Succeeds()

	inShell(t, closedStdout, b.command("diff")).Succeeds().Logs("1 file changed")
	inShell(t, closedOutput, b.command("apply")).Succeeds()
	b.do("diff").Succeeds().Logs("No changes")
	w.wantNoTemporaryFiles()

	// A program that only prints must still end with its reader.
	equal(t, "the output", inShell(t, `"$@" | head -1`, b.command("exec", "yes")).Exits(141).Text(), "y\n")
	b.eventually("! grep -qx yes /proc/[0-9]*/comm")
}

func TestLostOutputDoesNotStopTheBot(t *testing.T) {
	w := newBotWorld(t, "")
	// The reader passes on the line with the address, closes the pipe, and then says so.
	const script = `exec 3> >(grep -m1 listening; exec <&-; echo '{"msg":"reader gone"}'); exec "$@" 2>&3`
	b := &bot{process: inShell(t, script, w.botCommand()), w: w}
	b.url = "http://" + b.await("listening", 1)[0].Address
	b.await("reader gone", 1)

	b.hears(w.newIssue(), "/agent run edit")
	pollUntil(t, "there is a pull request", func() bool { return len(w.Repo.Pulls()) == 1 })
	b.signal(os.Interrupt).Succeeds()
}

func TestChildProcessesStillGetSIGPIPE(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	realGit, err := exec.LookPath("git")
	must(t, err)
	bin := t.TempDir()
	statuses := filepath.Join(bin, "statuses")
	wrapper := "#!/bin/sh\nsh -c 'kill -PIPE $$'\necho $? >> " + statuses + "\nexec " + realGit + " \"$@\"\n"
	must(t, os.WriteFile(filepath.Join(bin, "git"), []byte(wrapper), 0o755))

	inShell(t, `PATH=`+bin+`:$PATH exec "$@"`, w.terminalCommand("init")).Succeeds()

	seen, err := os.ReadFile(statuses)
	must(t, err)
	equal(t, "how the children of git ended", slices.Compact(strings.Fields(string(seen))), []string{"141"})
}

// runDir is the folder in which a run that has succeeded is stored.
func runDir(p *process) string { return filepath.Dir(p.Succeeds().Result().PatchFile) }

// dateInFuture gives a stored run the ID and the times that it would have if the clock had been set back since.
func dateInFuture(t *testing.T, dir string) {
	future := time.Now().AddDate(1, 0, 0)
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	for _, name := range append(names, dir) {
		must(t, os.Chtimes(name, future, future))
	}
	must(t, os.Rename(dir, filepath.Join(filepath.Dir(dir), future.Format("20060102-150405")+"-aaaaaa")))
}

func TestApplyTakesTheLaterRunWhateverTheClockSays(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	dateInFuture(t, runDir(w.shell("echo 1 > earlier")))
	w.shell("echo 2 > later").Succeeds()

	w.glovebox("apply").Succeeds()

	equal(t, "git status", w.Git("status", "--short"), "?? later")
}

func TestApplyFindsRunsThatHaveNoSequenceNumber(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	first := runDir(w.shell("echo 1 > first"))
	second := runDir(w.shell("echo 2 > second"))
	must(t, os.RemoveAll(filepath.Join(first, "sequence")))
	must(t, os.RemoveAll(filepath.Join(second, "sequence")))
	w.glovebox("apply").Succeeds().Logs("second (added")

	dateInFuture(t, first)
	w.shell("echo 3 > third").Succeeds()
	w.glovebox("apply").Succeeds().Logs("third (added")
}

// repeatedLines is a file to which appendLine's patch fits any number of times.
const (
	repeatedLines = "top\nx\nx\nx\nx\nx\nx\n"
	appendLine    = "echo x >> a"
)

func TestSecondApplyNeverRepeatsAChange(t *testing.T) {
	w := newWorld(t, files{"a": repeatedLines})
	patch := w.shell(appendLine).Succeeds().Result().PatchFile
	wantAlreadyApplied := func(args ...string) {
		t.Helper()
		before := w.Read("a")
		w.glovebox(append([]string{"apply"}, args...)...).Succeeds().Logs("Already applied")
		equal(t, "a", w.Read("a"), before)
	}

	w.Git("apply", patch)
	wantAlreadyApplied()

	// With an edit of the user's, the file is neither the patch's base nor its result.
	w.userDoes("git checkout a; sed -i s/top/mine/ a")
	w.glovebox("apply").Succeeds().Logs("Applied ")
	wantAlreadyApplied()
	w.userDoes("sed -i s/mine/edited/ a; cp " + patch + " ../copy.patch")
	wantAlreadyApplied()
	wantAlreadyApplied("../copy.patch")

	w.glovebox("apply", "--again").Succeeds().Logs("Applied ")
	equal(t, "lines after --again", strings.Count(w.Read("a"), "x\n"), 8)

	w.Git("checkout", "a")
	w.glovebox("apply").Succeeds().Logs("Applied ")
	equal(t, "a, after the change was taken back", w.Read("a"), repeatedLines+"x\n")
}

func TestSecondApplyAfterARunThatAppliedItself(t *testing.T) {
	w := newWorld(t, files{"a": repeatedLines})
	w.shell(appendLine, "--publish", "workspace").Succeeds()
	w.userDoes("sed -i s/top/mine/ a")

	w.glovebox("apply").Succeeds().Logs("Already applied")

	equal(t, "lines", strings.Count(w.Read("a"), "x\n"), 7)
}

func TestSecondApplyIsToldFromAConflict(t *testing.T) {
	w := newWorld(t, files{"a": "1\n2\n3\n", "moved": "moved\n", "gone": "gone\n", "script": "true\n"})
	w.shell(`sed -i s/2/agent/ a; mv moved renamed; rm gone; chmod +x script; printf '\0' > binary`).Succeeds()

	w.Write(files{"a": "1\nuser\n3\n"})
	lacks(t, "a conflict", w.glovebox("apply").Exits(1).Logs("git apply --reject").Text(), "lready")

	w.Git("checkout", "a")
	w.glovebox("apply").Succeeds().Logs("Applied ")
	w.glovebox("apply").Succeeds().Logs("Already applied")

	w.Write(files{"a": "1\nreworded\n3\n"})
	w.glovebox("apply").Exits(1).Logs("was applied in this folder before", "--again")
	equal(t, "a", w.Read("a"), "1\nreworded\n3\n")
}

func TestSandboxApplyGoesOnAfterAMergeByHand(t *testing.T) {
	w := newWorld(t, files{"both": "base\n", "free": "base\n", "dir/old": "base\n"})
	b := w.create()
	b.sh("echo inside | tee -a both free; rm -r dir; echo inside > dir").Succeeds()
	w.Write(files{"both": "base\noutside\n", "dir/new": "outside\n"})
	w.userDoes("git add dir; git commit -qm New")

	refusal := b.do("apply").Exits(1).Logs("\n  both\n", "Nothing was changed").Text()
	cure := captured(t, "`glovebox (sandbox apply [^`]+)`", refusal)[0]
	w.Write(files{"both": "base\noutside\ninside\n"})
	w.glovebox(strings.Fields(cure)...).Succeeds().Logs("kept as you have them:\n  both\n  dir\n")

	equal(t, "the files", []string{w.Read("both"), w.Read("free"), w.Read("dir/new")}, []string{"base\noutside\ninside\n", "base\ninside\n", "outside\n"})
	b.do("apply").Succeeds().Logs("No changes")

	// Later work is applied as usual, and still never overwrites the merged file.
	b.sh("echo more >> free").Succeeds()
	b.do("apply").Succeeds().Logs("1 file changed")
	b.sh("echo more >> both").Succeeds()
	b.do("apply").Exits(1).Logs("\n  both\n")
	contains(t, "the next diff", b.stdout("diff"), " inside\n+more\n")
}
