package changes

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/glovebox/glovebox/internal/text/redact"
)

func TestApplyKeepsWhatTheUserDidMeanwhile(t *testing.T) {
	t.Parallel()
	const snapshot = `find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort`
	for name, c := range map[string]struct {
		before, agent, user string
		merged              string // a check of the result; without one, it is a conflict
	}{
		"another file":            {"", `echo agent >> a`, `echo user >> d/f`, `grep agent a; grep user d/f`},
		"another part":            {"", `echo agent >> a`, `sed -i 1s/.*/user/ a`, `grep agent a; grep user a`},
		"on uncommitted work":     {`echo mine >> a`, `echo agent >> a`, ``, `grep agent a; grep mine a`},
		"on an untracked file":    {`echo mine > u`, `echo agent >> u`, ``, `grep agent u; grep mine u`},
		"more uncommitted work":   {`sed -i 1s/.*/mine/ a`, `echo agent >> a`, `sed -i 2s/.*/user/ a`, `grep agent a; grep mine a; grep user a`},
		"uncommitted work undone": {`sed -i 1s/.*/mine/ a`, `echo agent >> a`, `git checkout -q a`, `grep agent a; ! grep mine a`},
		"staged work undone":      {`sed -i 1s/.*/mine/ a; git add a`, `echo agent >> a`, `git reset -q --hard`, `grep agent a; ! grep mine a`},
		"untracked file deleted":  {`echo mine > u`, `echo agent >> u`, `rm u`, ""},
		"the same part":           {"", `echo agent >> a`, `echo user >> a`, ""},
		"uncommitted work again":  {`echo mine >> a`, `echo agent >> a`, `echo user >> a`, ""},
		"untracked file again":    {`echo mine > u`, `echo agent >> u`, `echo user >> u`, ""},
		"the same new file":       {"", `echo agent > n`, `echo user > n`, ""},
		"what the agent deleted":  {"", `rm a`, `echo user >> a`, ""},
		"deleted":                 {"", `echo agent >> a`, `rm a`, ""},
		"renamed":                 {"", `echo agent >> a`, `mv a b`, ""},
		"a file for a folder":     {"", `echo agent >> a; mkdir n; echo x > n/f`, `echo user > n`, ""},
		"a folder not emptied":    {"", `echo agent >> a; rm -r d; echo x > d`, `echo user > d/mine`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, `seq 50 > a; mkdir d; echo f > d/f`)
			sh(t, repo, c.before)
			tracker, box := track(t, repo)
			sh(t, box, c.agent)
			sh(t, repo, c.user)
			before := sh(t, repo, snapshot)

			err := applyFile(t, repo, savePatch(t, collect(t, tracker, false)))

			if c.merged != "" {
				must(t, err)
				sh(t, repo, c.merged)
			} else if after := sh(t, repo, snapshot); !errors.Is(err, ErrConflict) || after != before {
				t.Errorf("error = %v, want a conflict that changes nothing; the files were\n%s\nand are\n%s", err, before, after)
			}
		})
	}
}

func TestMaskedPatchHoldsNoSecretInAnyFile(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "")
	tracker, box := track(t, repo)
	sh(t, box, `printf '\0hunter2-token' > binary; printf 'first line\nsecond line\n' > key.pem; echo fine > hunter2-token.txt`)
	var patch strings.Builder
	must(t, collect(t, tracker, false).WriteMaskedPatch(t.Context(), &patch, redact.New("hunter2-token", "first line\nsecond line")))

	file := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(file, []byte(patch.String()), 0o644))
	must(t, applyFile(t, repo, file))
	if got, want := sh(t, repo, `cat binary key.pem '***.txt'`), "\x00******\nfine"; got != want {
		t.Errorf("the patch makes %q, want %q", got, want)
	}
}

func TestSafePatchAppliesAndQuotesNoSecret(t *testing.T) {
	t.Parallel()
	const key = "-----BEGIN KEY-----\nMIIEvQIBADANBgkq\n-----END KEY-----"
	secrets := redact.New(runSecret, key)
	for name, script := range map[string]string{
		"its line removed":  "sed -i /ghs_/d config",
		"the next line":     "sed -i s/after/edited/ config; chmod +x config; echo other > other",
		"the file deleted":  "rm config key.pem",
		"the file emptied":  ": > config",
		"the file renamed":  "mkdir 'é d'; mv config 'é d/moved'; echo more >> 'é d/moved'",
		"the file a link":   "ln -sf key.pem config",
		"the file a folder": "rm config; mkdir config; echo x > config/x",
		"beside a long one": "echo more >> key.pem",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, "(seq 100; echo token="+runSecret+"; echo after) > config; echo '"+key+"' > key.pem")
			tracker, box := track(t, repo)
			sh(t, box, script)
			set := collect(t, tracker, true)
			var safe, masked strings.Builder
			readable, err := set.WriteSafePatch(t.Context(), &safe, secrets)
			must(t, errors.Join(err, set.WriteMaskedPatch(t.Context(), &masked, secrets)))
			adding, err := set.AddingSecrets(t.Context(), secrets)
			if readable || len(adding) > 0 || err != nil {
				t.Errorf("readable = %t; the files that add a secret are %v (%v)", readable, adding, err)
			}

			files, _, err := gitdiff.Parse(strings.NewReader(safe.String()))
			must(t, err)
			all := safe.String() + masked.String()
			for _, f := range files {
				if f.BinaryFragment != nil {
					data, err := io.ReadAll(f.BinaryFragment.Data())
					must(t, err)
					all += string(data)
				}
			}
			if strings.Contains(all, "ghs_") || strings.Contains(all, "MIIE") || !strings.Contains(masked.String(), "***") {
				t.Errorf("the patches are:\n%s", all)
			}

			file := filepath.Join(t.TempDir(), "patch")
			must(t, os.WriteFile(file, []byte(safe.String()), 0o644))
			sh(t, repo, "git apply --check "+file)
			must(t, applyFile(t, repo, file))
			if addAll(t, repo) != addAll(t, box) {
				t.Errorf("the patch made:\n%s", sh(t, repo, "git diff --cached"))
			}
		})
	}
}

func TestSecretThatAFileDidNotHaveIsFound(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "echo "+runSecret+" > config")
	tracker, box := track(t, repo)
	sh(t, box, "echo another-secret >> config; echo copied "+runSecret+" > copy")
	adding, err := collect(t, tracker, true).AddingSecrets(t.Context(), redact.New(runSecret, "another-secret"))
	if len(adding) != 2 || err != nil {
		t.Errorf("the files that add a secret are %v (%v), want both", adding, err)
	}
}

func TestApplyChangesContentAndTheExecutableBitAlone(t *testing.T) {
	t.Parallel()
	const modes, crlf = "stat -c '%n %a' *", "git config core.autocrlf true"
	for name, c := range map[string]struct{ before, agent, look, want string }{
		"modes":           {"chmod 640 a; chmod 700 run", "echo x >> a; echo x >> run", modes, "a 640\nd 755\nrun 700"},
		"executable":      {"chmod 640 a; chmod 750 run", "chmod +x a; chmod -x run", modes, "a 750\nd 755\nrun 640"},
		"read-only":       {"chmod 444 a", "chmod u+w a; echo x >> a", "stat -c %a a; tail -1 a", "444\nx"},
		"renamed":         {"chmod 600 a", "mv a b", "stat -c %a b", "600"},
		"a folder":        {"chmod 710 d", "rm d/f; echo x > d/g", "stat -c %a d", "710"},
		"a hard link":     {"chmod 600 a; ln a ../backup", "echo x >> a", "stat -c %a a; tail -qn1 a ../backup", "600\nx\n3"},
		"CRLF":            {crlf + "; rm a; git checkout -q a", "echo x >> a", "cat -A a", "1^M$\n2^M$\n3^M$\nx^M$"},
		"LF, though CRLF": {crlf, "echo x >> a", "cat -A a", "1$\n2$\n3$\nx$"},
		"CRLF, though LF": {"git config core.autocrlf input; sed -i 's/$/\\r/' a", "echo x >> a", "cat -A a", "1^M$\n2^M$\n3^M$\nx^M$"},
		"mixed":           {crlf + "; sed -i '2s/$/\\r/' a", "sed -i '1i x' a; sed -i /3/d a", "cat -A a", "x$\n1$\n2^M$"},
		"CRLF on purpose": {"", "sed -i 's/$/\\r/' a", "cat -A a", "1^M$\n2^M$\n3^M$"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, "seq 3 > a; echo true > run; chmod 755 run; mkdir -m 755 d; seq 9 > d/f")
			sh(t, repo, c.before)
			tracker, box := track(t, repo)
			sh(t, box, c.agent)
			must(t, collect(t, tracker, false).Apply(t.Context()))
			if got := sh(t, repo, c.look); got != c.want {
				t.Errorf("%s gives\n%s\nwant\n%s", c.look, got, c.want)
			}
		})
	}
}

func TestPatchOfAFilesOwnBytesApplies(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "git config core.autocrlf true; git lfs install; git lfs track '*.csv'; printf '1\\r\\n' > a; echo 1 > b.csv")
	patch := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(patch, []byte("--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n 1\r\n+2\r\n--- a/b.csv\n+++ b/b.csv\n@@ -1 +1,2 @@\n 1\n+2\n"), 0o644))
	must(t, applyFile(t, repo, patch))
	if got := sh(t, repo, "cat a b.csv"); got != "1\r\n2\r\n1\n2" {
		t.Errorf("the files hold %q", got)
	}
}
