package e2e

import "testing"

func TestPrecheckLeavesAMountedFolderAlone(t *testing.T) {
	w := newWorld(t, files{"version": "1\n"})

	w.shell("touch by-agent", "--filesystem", "read-write", "--setup", "touch by-setup",
		"--precheck", "test -e by-setup || exit 2; echo 2 > version; touch by-precheck; exit 1").Succeeds().Logs("Skipped")

	equal(t, "the folder's status", w.Git("status", "--porcelain"), "")
}

func TestAgentWritesAMountedFolderAfterAPrecheck(t *testing.T) {
	w := newWorld(t, files{"version": "1\n"})
	w.Write(files{"uncommitted": "yes\n"})

	p := w.shell("echo agent >> version", "--filesystem", "read-write",
		"--precheck", "echo 2 > version; touch by-precheck; grep -q yes uncommitted").Succeeds()

	equal(t, "files", []string{w.Read("version"), w.Read("by-precheck")}, []string{"1\nagent\n", "(absent)"})
	equal(t, "files changed", p.Result().FilesChanged, []string{"/work/version"})
}
