package e2e

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestBlockCommands(t *testing.T) {
	w := newWorld(t, files{"x/a": ""})

	p := w.shell(`try() { "$@" 2>&1 && echo passed || echo "exit $?"; }
		try jq --version
		try git push
		try git -C x -c a.b=c push
		try git stash
		try bash -lc 'git push'
		try git -C x status --short -- push
		try env -i /usr/bin/git diff --quiet
		for change in 'rm jq' 'touch new' 'chmod u+w .rules' 'mv .rules old'; do
			if (cd `+contract.ShimsDir+` && $change) 2>/dev/null; then echo "could $change"; fi
		done`, "--block-commands", "jq, git push, git stash").Succeeds()

	blocked := func(rule string) string {
		return `glovebox: "` + rule + `" is blocked in this sandbox by the block-commands setting` + "\nexit 126\n"
	}
	equal(t, "the output", p.Result().ChangesSummary,
		blocked("jq")+blocked("git push")+blocked("git push")+blocked("git stash")+blocked("git push")+"passed\npassed")
}

func TestBlockedCommandsReachClaudeCodesShell(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Shell: "git push; echo $? > push.txt; sudo true; echo $? > sudo.txt"}, step{Say: "Done."})

	w.run("--preset", "claude-code", "--publish", "workspace", "Push.").Succeeds()

	equal(t, "exit codes", w.Read("push.txt")+w.Read("sudo.txt"), "126\n126\n")
	contains(t, "what the model was told", w.toldModel(), "is blocked in this sandbox")
}

func TestLimitsAndVariablesArrive(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.env = []string{"PASSED=from the caller", "UNNAMED=private"}

	p := w.shell(`cd /sys/fs/cgroup
		if [ -e cpu.max ]; then cat cpu.max memory.max; else echo $(cat cpu/cpu.cfs_{quota,period}_us); cat memory/memory.limit_in_bytes; fi
		echo "$GIVEN|$PASSED|$UNNAMED"
		cat /work/from-setup.txt`,
		"--cpus", "0.5", "--memory", "256MiB", "--env", "GIVEN=a=b $HOME", "--env", "PASSED",
		"--setup", `echo "$PASSED" > from-setup.txt`, "--setup", "echo second >> from-setup.txt").Succeeds()

	equal(t, "the output", p.Result().ChangesSummary, "50000 100000\n268435456\na=b $HOME|from the caller|\nfrom the caller\nsecond")
	equal(t, "files changed", p.Result().FilesChanged, []string{})
}

func TestFailedSetupStopsTheRun(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.run("--setup", "echo no such' 'package; exit 7", "Work.").Fails(contract.CauseSetup, "exited with 7", "no such package")
	equal(t, "requests", len(w.Model.Requests()), 0)
}

func TestLockedDownPreset(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	site := newLoopbackSite(t, sayReached)

	p := w.shell(`curl --version || echo "curl $?"
		/usr/bin/curl -s --noproxy '' `+site.URL+`
		mkdir .github && touch .github/CODEOWNERS`, "--preset", "locked-down")

	p.Fails(contract.CauseGuard, ".github/CODEOWNERS", "protect").Logs("curl 126", "network is none")
	equal(t, "connections", site.connections.Load(), 0)
}

func TestReviewPreset(t *testing.T) {
	w := newWorld(t, files{"a": "", ".github/glovebox.yml": "version: 1\ndefaults:\n  setup: [exit 1]\n"})

	result := w.shell("touch b 2>&1 || true", "--preset", "review").Succeeds().Result()

	if !strings.HasSuffix(result.ChangesSummary, "Read-only file system") {
		t.Errorf("the output = %q, want a refused write", result.ChangesSummary)
	}
	equal(t, "files changed", result.FilesChanged, []string{})
}
