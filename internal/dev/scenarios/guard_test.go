package scenarios

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestGuardRefusesAndKeepsThePatch(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	type attempt struct {
		script string
		inputs inputs
	}
	for name, c := range map[string]struct {
		refused attempt
		reasons []string
		twin    attempt // without a script, the same one
	}{
		".git in any spelling": {
			attempt{script: `for d in .GIT 'd/.git.' git~1; do mkdir -p "$d"; echo x > "$d/config"; done`},
			[]string{`".GIT/config": it is inside .git`, `"d/.git./config"`, `"git~1/config"`},
			attempt{script: `mkdir .gitx; echo x > .gitx/config; echo x >> .git/description`},
		},
		"protect": {
			attempt{script: `mv ` + workflow + ` ci.yml; echo x > .github/glovebox.yml; mkdir -p .GitHub/Workflows; echo x > .GitHub/Workflows/new.yml`},
			[]string{`"` + workflow + `" matches ".github/workflows" in ` + "`protect`", `".github/glovebox.yml" matches`, `".GitHub/Workflows/new.yml" matches`},
			attempt{script: `echo 'version: 1' > .github/glovebox.yml`, inputs: inputs{"protect": "!.github/glovebox.yml"}},
		},
		"a link over a protected folder": {
			attempt{script: `rm -r .github; mkdir -p real/workflows; ln -s real .github`},
			[]string{`".github" is a symbolic link`, "`protect`"},
			attempt{script: `ln -s .github shortcut`},
		},
		"only": {
			attempt{`mkdir docs; mv a docs/a`, inputs{"only": "docs/**"}},
			[]string{`"a" matches nothing in ` + "`only`"},
			attempt{inputs: inputs{"only": "docs/**\n/a\nkept"}},
		},
		"max-files": {
			attempt{`touch x y`, inputs{"max-files": "2"}},
			[]string{`3 files changed, from "kept" to "y"`, "`max-files` is 2"},
			attempt{inputs: inputs{"max-files": "3"}},
		},
		"max-change-size": {
			attempt{`head -c 1020 /dev/zero > big`, inputs{"max-change-size": "1KiB"}},
			[]string{`"big"`, "`max-change-size` is 1KiB"},
			attempt{`head -c 1019 /dev/zero > big`, inputs{"max-change-size": "1KiB"}},
		},
		"a huge sparse file": {
			attempt{script: `truncate -s 500G huge`},
			[]string{`"huge": at 500GiB`, "`max-change-size`"},
			attempt{script: `truncate -s 500G huge; echo huge > .gitignore`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n", workflow: "on: push\n"})
			const goodWork = "echo work > kept; "

			p := w.action(w.Scripted(goodWork+c.refused.script, c.refused.inputs)).Fails(contract.CauseGuard, c.reasons...)
			contains(t, "the patch", p.Patch(), "+work")
			contains(t, "the summary", p.Summary(), "+work")
			w.WantNothingPushed()

			if c.twin.script == "" {
				c.twin.script = c.refused.script
			}
			w.action(w.Scripted(goodWork+c.twin.script, c.twin.inputs)).Succeeds()
			equal(t, "kept", w.Repo.Files(w.OnlyPull().HeadCommit)["kept"], "work\n")
		})
	}
}

func TestGuardRefusesASecretAndShowsItNowhere(t *testing.T) {
	const secret = "npm_4f9a1c7e2b6d8035"
	w := newWorld(t, files{"a": "a\n"})
	const leak = `echo "$NPM_TOKEN" | tee plain; printf %s "$NPM_TOKEN" | base64 | tee encoded; printf '\0%s' "$NPM_TOKEN" > binary; touch "name-$NPM_TOKEN"`
	forms := []string{secret, base64.RawStdEncoding.EncodeToString([]byte(secret))}

	p := w.action(w.Scripted(leak, inputs{"env": "NPM_TOKEN=" + secret})).Fails(contract.CauseGuard, `"plain" holds`, `"encoded" holds`, `"binary" holds`, `"name-***"`)
	w.WantNothingPushed()
	_, logAfterMasks, _ := strings.Cut(p.Text(), "::stop-commands::")
	lacks(t, "the log", logAfterMasks, forms...)
	lacks(t, "the summary", p.Summary(), forms...)
	lacks(t, "the outputs", fmt.Sprint(p.Outputs()), forms...)
	lacks(t, "the result", p.Open(p.Outputs()["result-file"]), forms...)
	lacks(t, "the patch", p.Patch(), forms...)
	w.Git("apply", p.Outputs()["patch-file"])
	equal(t, "the patch's binary file", w.Read("binary"), "\x00***")

	w.CheckOut(fakegithub.CheckoutOptions{})
	w.action(w.Scripted(`echo "${#NPM_TOKEN}" > length`, inputs{"env": "NPM_TOKEN=" + secret})).Succeeds()
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"length": "20\n"}})
}
