package e2e

import "testing"

func TestPrecheckLeavesAMountedFolderAlone(t *testing.T) {
	w := newWorld(t, files{"version": "1\n"})

	w.shell("touch by-agent", "--filesystem", "read-write", "--setup", "touch by-setup",
		"--precheck", "test -e by-setup || exit 2; echo 2 > version; touch by-precheck; exit 1").succeeds().logs("Skipped")

	equal(t, "the folder's status", w.git("status", "--porcelain"), "")
}

func TestAgentWritesAMountedFolderAfterAPrecheck(t *testing.T) {
	w := newWorld(t, files{"version": "1\n"})
	w.write(files{"uncommitted": "yes\n"})

	p := w.shell("echo agent >> version", "--filesystem", "read-write",
		"--precheck", "echo 2 > version; touch by-precheck; grep -q yes uncommitted").succeeds()

	equal(t, "files", []string{w.read("version"), w.read("by-precheck")}, []string{"1\nagent\n", "(absent)"})
	equal(t, "files changed", p.result().FilesChanged, []string{"/work/version"})
}
