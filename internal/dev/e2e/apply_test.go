package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestApplyFindsTheRun(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.glovebox("apply").exits(1).logs("No run has proposed a change")
	w.glovebox("apply", "nonesuch").exits(1).logs("neither a patch file nor a run")
	first := filepath.Base(filepath.Dir(w.shell("echo 1 > first").succeeds().result().PatchFile))
	patch := filepath.Join(w.home, "second.patch")
	w.shell("chmod +x a", "--patch-file", patch).succeeds()
	w.shell("echo 3 > third").succeeds()
	w.shell("true").succeeds()

	w.glovebox("apply").succeeds().logs("third (added")
	equal(t, "after the latest", w.git("status", "--short"), "?? third")
	w.glovebox("apply", first).succeeds()
	w.glovebox("apply", patch).succeeds()
	w.glovebox("apply").succeeds().logs("Already applied")
	w.glovebox("apply", patch).succeeds().logs("Already applied")
	equal(t, "after all three", w.git("status", "--short"), "M a\n?? first\n?? third")
}

func TestApplyAfterARunInAnotherFolder(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	repo := w.Dir
	w.Dir = w.home
	w.shell("echo b >> a", "--dir", repo).succeeds().logs("in " + repo + ", run `glovebox apply` there")
}

func TestApplyNeverRevertsWhatTheUserDidDuringTheRun(t *testing.T) {
	w := newWorld(t, files{"long": "top\n" + strings.Repeat("line\n", 20), "short": "a\n"})
	// The agent works until it is cancelled, so the user's edits fall inside the run.
	p := w.shell("echo agent | tee -a long >> short; echo edi''ted; sleep 600").until("edited")
	w.userDoes("sed -i s/top/user/ long; echo user >> short")
	p.signal(os.Interrupt).fails(contract.CauseCancelled)

	before := w.fingerprint(".")
	w.glovebox("apply").exits(1).logs("short", "Nothing was changed")
	equal(t, "the folder after a conflict", w.fingerprint("."), before)

	w.write(files{"short": "a\n"})
	w.glovebox("apply").succeeds()
	equal(t, "long", w.read("long"), "user\n"+strings.Repeat("line\n", 20)+"agent\n")
}

func TestApplyNamesACommandThatMergesWithUncommittedEdits(t *testing.T) {
	w := newWorld(t, files{"both": "a\n", "free": "a\n"})
	w.shell("echo agent | tee -a both >> free").succeeds()
	w.write(files{"both": "user\n"})

	cure := captured(t, "`(git apply [^`]+)`", w.glovebox("apply").exits(1).text())[0]
	w.userDoes(cure + " || test -s both.rej")
	equal(t, "the files", []string{w.read("both"), w.read("free")}, []string{"user\n", "a\nagent\n"})
}

func TestApplyOfARefusedRunNeedsForce(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.shell("echo b >> a", "--protect", "a", "--publish", "workspace").fails(contract.CauseGuard).logs("glovebox apply --force")
	w.glovebox("apply").exits(1).logs("`protect`", "--force")
	equal(t, "a", w.read("a"), "a\n")

	w.glovebox("apply", "--force").succeeds()
	equal(t, "a", w.read("a"), "a\nb\n")
}

func TestApplyGuardsAHandMadePatch(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	outside := t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(w.Dir, "link")))
	save := func(text string) string {
		file := filepath.Join(t.TempDir(), "made.patch")
		must(t, os.WriteFile(file, []byte(text), 0o644))
		return file
	}
	creating := func(path string) string {
		return "diff --git a/" + path + " b/" + path + "\nnew file mode 100644\n--- /dev/null\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+x\n"
	}
	before := w.fingerprint(".. " + outside)

	for text, reason := range map[string]string{
		creating(".git/hooks/pre-commit"): "inside .git",
		creating(".GIT/config"):           "inside .git",
		creating("../escaped"):            "not a path inside the repository",
		creating("link/escaped"):          `"link" is in the way`,
		"diff --git a/.git/config b/copy\nsimilarity index 100%\ncopy from .git/config\ncopy to copy\n": "inside .git",
	} {
		lacks(t, "the log", w.glovebox("apply", "--force", save(creating("fine")+text)).exits(1).logs(reason).text(), "--force")
	}
	w.glovebox("apply", save("Dear maintainer,\n")).exits(1).logs("is not a patch")
	workflow := save(creating(".github/workflows/ci.yml"))
	w.glovebox("apply", workflow).exits(1).logs("`protect`", "--force")
	equal(t, "the files", w.fingerprint(".. "+outside), before)

	w.glovebox("apply", "--force", workflow).succeeds()
	equal(t, "the workflow", w.read(".github/workflows/ci.yml"), "x\n")
}
