package changes

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/redact"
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
