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
	w.glovebox("apply").Exits(1).Logs("No run has proposed a change")
	w.glovebox("apply", "nonesuch").Exits(1).Logs("neither a patch file nor a run")
	first := filepath.Base(filepath.Dir(w.shell("echo 1 > first").Succeeds().Result().PatchFile))
	patch := filepath.Join(w.home, "second.patch")
	w.shell("chmod +x a", "--patch-file", patch).Succeeds()
	w.shell("echo 3 > third").Succeeds()
	w.shell("true").Succeeds()

	w.glovebox("apply").Succeeds().Logs("third (added")
	equal(t, "after the latest", w.Git("status", "--short"), "?? third")
	w.glovebox("apply", first).Succeeds()
	w.glovebox("apply", patch).Succeeds()
	w.glovebox("apply").Succeeds().Logs("Already applied")
	w.glovebox("apply", patch).Succeeds().Logs("Already applied")
	equal(t, "after all three", w.Git("status", "--short"), "M a\n?? first\n?? third")
}

func TestApplyAfterARunInAnotherFolder(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	repo := w.Dir
	w.Dir = w.home
	w.shell("echo b >> a", "--dir", repo).Succeeds().Logs("in " + repo + ", run `glovebox apply` there")
}

func TestApplyNeverRevertsWhatTheUserDidDuringTheRun(t *testing.T) {
	w := newWorld(t, files{"long": "top\n" + strings.Repeat("line\n", 20), "short": "a\n"})
	// The agent works until it is cancelled, so the user's edits fall inside the run.
	p := w.shell("echo agent | tee -a long >> short; echo edi''ted; sleep 600").Until("edited")
	w.userDoes("sed -i s/top/user/ long; echo user >> short")
	p.signal(os.Interrupt).Fails(contract.CauseCancelled)

	before := w.fingerprint(".")
	w.glovebox("apply").Exits(1).Logs("short", "Nothing was changed")
	equal(t, "the folder after a conflict", w.fingerprint("."), before)

	w.Write(files{"short": "a\n"})
	w.glovebox("apply").Succeeds()
	equal(t, "long", w.Read("long"), "user\n"+strings.Repeat("line\n", 20)+"agent\n")
}

func TestApplyNamesACommandThatMergesWithUncommittedEdits(t *testing.T) {
	w := newWorld(t, files{"both": "a\n", "free": "a\n"})
	w.shell("echo agent | tee -a both >> free").Succeeds()
	w.Write(files{"both": "user\n"})

	cure := captured(t, "`(git apply [^`]+)`", w.glovebox("apply").Exits(1).Text())[0]
	w.userDoes(cure + " || test -s both.rej")
	equal(t, "the files", []string{w.Read("both"), w.Read("free")}, []string{"user\n", "a\nagent\n"})
}

func TestApplyOfARefusedRunNeedsForce(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.shell("echo b >> a", "--protect", "a", "--publish", "workspace").Fails(contract.CauseGuard).Logs("glovebox apply --force")
	w.glovebox("apply").Exits(1).Logs("`protect`", "--force")
	equal(t, "a", w.Read("a"), "a\n")

	w.glovebox("apply", "--force").Succeeds()
	equal(t, "a", w.Read("a"), "a\nb\n")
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
		lacks(t, "the log", w.glovebox("apply", "--force", save(creating("fine")+text)).Exits(1).Logs(reason).Text(), "--force")
	}
	w.glovebox("apply", save("Dear maintainer,\n")).Exits(1).Logs("is not a patch")
	workflow := save(creating(".github/workflows/ci.yml"))
	w.glovebox("apply", workflow).Exits(1).Logs("`protect`", "--force")
	equal(t, "the files", w.fingerprint(".. "+outside), before)

	w.glovebox("apply", "--force", workflow).Succeeds()
	equal(t, "the workflow", w.Read(".github/workflows/ci.yml"), "x\n")
}
