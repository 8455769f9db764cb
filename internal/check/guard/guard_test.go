package guard_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/check/guard"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const token = "made-up-token-0123456789"

// newChange commits what one script makes, and returns the change that another script makes to it.
func newChange(t *testing.T, start, edit string) *changes.Set {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", "git init -q\n"+start+`
		git add -A; git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m start
		`+edit+"\ngit add -A; git diff --cached --binary")
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	patch, err := cmd.Output()
	must(t, err)
	c, err := checkout.Open(t.Context(), dir, t.TempDir(), nil)
	must(t, err)
	set, err := changes.Restore(t.Context(), c, patch)
	must(t, err)
	if set.Empty() {
		t.Fatalf("%q changed nothing", edit)
	}
	return set
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantRefusal checks that the guard refuses a change for exactly these reasons, each given by its start.
func wantRefusal(t *testing.T, policy guard.Policy, set *changes.Set, reasons ...string) {
	t.Helper()
	passed, err := policy.Pass(t.Context(), set)
	if passed.Set() != nil || err == nil || contract.CauseOf(err) != contract.CauseGuard {
		t.Fatalf("Pass = %v, %v, want no change and the guard's refusal", passed.Set(), err)
	}
	if strings.Contains(err.Error(), token) {
		t.Errorf("the refusal shows the secret: %v", err)
	}
	got := strings.Split(err.Error(), "\n- ")[1:]
	if len(got) != len(reasons) {
		t.Fatalf("reasons = %q, want %q", got, reasons)
	}
	for i, want := range reasons {
		if !strings.HasPrefix(got[i], want) {
			t.Errorf("reason %d = %q, want one that starts with %q", i, got[i], want)
		}
	}
}

func wantPass(t *testing.T, policy guard.Policy, set *changes.Set) {
	t.Helper()
	if passed, err := policy.Pass(t.Context(), set); err != nil || passed.Set() != set {
		t.Errorf("Pass = %v, %v, want the change", passed.Set(), err)
	}
}

func protect(patterns ...string) guard.Policy { return guard.Policy{Protect: patterns} }
func only(patterns ...string) guard.Policy    { return guard.Policy{Only: patterns} }

// Each change is refused under one policy, even with Force, and passes under a policy that differs a little.
func TestPathsAndLimits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start, edit      string
		refuses, permits guard.Policy
		reason           string
	}{
		"protect, added": {
			edit:    "mkdir ci; touch ci/run",
			refuses: protect("ci/"), permits: protect("ci/", "!ci/"),
			reason: "\"ci/run\" matches \"ci/\" in `protect`; add \"!ci/\" to `protect` to allow it",
		},
		"protect, deleted": {
			start: "touch LICENSE", edit: "rm LICENSE",
			refuses: protect("LICENSE"), permits: protect("NOTICE"),
			reason: `"LICENSE" matches "LICENSE" in `,
		},
		"protect, only the mode": {
			start: "touch run.sh", edit: "chmod +x run.sh",
			refuses: protect("*.sh"), permits: protect("*.sh", "!run.sh"),
			reason: `"run.sh" matches "*.sh" in `,
		},
		"protect, renamed away": {
			start: "seq 9 > old", edit: "mv old new",
			refuses: protect("old"), permits: protect("other"),
			reason: `"old" matches "old" in `,
		},
		"protect, renamed into place": {
			start: "seq 9 > old", edit: "mv old new",
			refuses: protect("new"), permits: protect("other"),
			reason: `"new" matches "new" in `,
		},
		"protect, in another letter case": {
			edit:    "mkdir .GitHub; touch .GitHub/a",
			refuses: protect(".github/"), permits: protect(".gitlab/"),
			reason: `".GitHub/a" matches ".github/" in `,
		},
		"protect outranks only": {
			edit:    "touch a.md",
			refuses: guard.Policy{Protect: []string{"a.md"}, Only: []string{"*.md"}}, permits: only("*.md"),
			reason: `"a.md" matches "a.md" in `,
		},
		"only": {
			edit:    "touch a.md b.go",
			refuses: only("*.md"), permits: only("*.md", "*.go"),
			reason: "\"b.go\" matches nothing in `only`",
		},
		"only, renamed from outside": {
			start: "seq 9 > a.go", edit: "mv a.go a.md",
			refuses: only("*.md"), permits: only("a.*"),
			reason: "\"a.go\" matches nothing in `only`",
		},
		"only, in another letter case": {
			edit:    "mkdir Docs; touch Docs/a",
			refuses: only("docs/"), permits: only("Docs/"),
			reason: "\"Docs/a\" matches nothing in `only`",
		},
		"a link above a protected path": {
			edit:    "ln -s elsewhere .github",
			refuses: protect(".github/workflows/"), permits: protect("ci/workflows/"),
			reason: "\".github\" is a symbolic link that would redirect \".github/workflows/\" in `protect`",
		},
		"max-files": {
			edit:    "touch a b c",
			refuses: guard.Policy{MaxFiles: 2}, permits: guard.Policy{MaxFiles: 3},
			reason: "3 files changed, from \"a\" to \"c\", and `max-files` is 2",
		},
		"max-change-size, to which a deletion adds nothing": {
			start: "seq 999 > gone", edit: "rm gone; printf 123 > a; printf 1234567 > b",
			refuses: guard.Policy{MaxChangeSize: 9}, permits: guard.Policy{MaxChangeSize: 10},
			reason: "the changed files hold 10B, the largest being \"b\" with 7B, and `max-change-size` is 9B",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set := newChange(t, c.start, c.edit)

			wantPass(t, c.permits, set)
			wantRefusal(t, c.refuses, set, c.reason)
			c.refuses.Force = true
			wantRefusal(t, c.refuses, set, c.reason)
		})
	}
}

func TestOnlyALinkRedirectsAProtectedPath(t *testing.T) {
	t.Parallel()
	wantPass(t, protect(".github/workflows/"), newChange(t, "", "touch .github"))
	wantPass(t, protect(".github/workflows/"), newChange(t, "ln -s elsewhere .github", "rm .github"))
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	const holds = `"a" holds one of this run's secrets`
	secrets := redact.New(token, "another-made-up-token")
	for name, c := range map[string]struct {
		start, edit string
		reason      string // empty if the change passes
	}{
		"in a new file":        {"", "echo " + token + " > a", holds},
		"in an edited file":    {"echo old > a", "echo " + token + " >> a", holds},
		"in a binary file":     {"", `printf '\0%s\0' ` + token + " > a", holds},
		"in base64":            {"", "echo " + base64.StdEncoding.EncodeToString([]byte(token)) + " > a", holds},
		"as a link's target":   {"", "ln -s " + token + " a", holds},
		"beside an older one":  {"echo another-made-up-token > a", "echo " + token + " >> a", holds},
		"copied":               {"echo " + token + " > b", "cp b a", holds},
		"as a name":            {"", "touch " + token, fmt.Sprintf("%q is named after one of this run's secrets", secrets.String(token))},
		"already in that file": {"echo " + token + " > a", "echo more >> a", ""},
		"in a renamed file":    {"echo " + token + " > a", "mv a b", ""},
		"removed":              {"echo " + token + " > a", "echo gone > a", ""},
		"as a deleted name":    {"touch " + token, "rm " + token, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set := newChange(t, c.start, c.edit)
			policy := guard.Policy{Secrets: secrets, Force: true}

			if c.reason == "" {
				wantPass(t, policy, set)
				return
			}
			wantRefusal(t, policy, set, c.reason)
			wantPass(t, guard.Policy{Secrets: redact.New("a-token-of-another-run")}, set)
		})
	}
}

func TestForceWaivesAProblemButNotAPathThatWasLeftOut(t *testing.T) {
	t.Parallel()
	set := newChange(t, "", "touch a")
	wantPass(t, guard.Policy{}, set)

	set.Files[0].Problem = "was also changed by `setup`"
	wantRefusal(t, guard.Policy{}, set, "\"a\" was also changed by `setup`")
	wantPass(t, guard.Policy{Force: true}, set)

	set.Files = nil
	set.LeftOut = []changes.LeftOut{{Path: "../b", Reason: "not a path inside the repository"}}
	wantRefusal(t, guard.Policy{Force: true}, set, `"../b": not a path inside the repository`)
}

func TestRefusalListsSecretsFirstAndTenReasonsAtMost(t *testing.T) {
	t.Parallel()
	set := newChange(t, "", "touch 0 1 2 3 4 5 6 7 8 9 a; echo "+token+" > z")
	reasons := []string{`"z" holds one of this run's secrets`}
	for i := range 9 {
		reasons = append(reasons, fmt.Sprintf(`"%d" matches `, i))
	}

	wantRefusal(t, guard.Policy{Protect: []string{"[0-8]"}, Secrets: redact.New(token)}, set, reasons...)
	wantRefusal(t, guard.Policy{Protect: []string{"[0-9a]"}, Secrets: redact.New(token)}, set, append(reasons, "and 2 more")...)
}

func TestNoChangePassesAnyPolicy(t *testing.T) {
	t.Parallel()
	policy := guard.Policy{Protect: []string{"*"}, Secrets: redact.New(token)}
	wantPass(t, policy, nil)
	wantPass(t, policy, &changes.Set{})
}

func TestMalformedPatternPassesNothing(t *testing.T) {
	t.Parallel()
	set := newChange(t, "", "touch a")
	for _, policy := range []guard.Policy{protect("[a"), only("[a")} {
		if passed, err := policy.Pass(t.Context(), set); passed.Set() != nil || err == nil || !strings.Contains(err.Error(), "unmatched") {
			t.Errorf("under %+v, Pass = %v, %v, want an error about the bracket", policy, passed.Set(), err)
		}
	}
	wantPass(t, only("[a]"), set)
}

func TestForEnforcesEachSetting(t *testing.T) {
	t.Parallel()
	set := newChange(t, "", "touch a b; echo "+token+" > c")
	set.Files[2].Problem = "has a problem"
	s := settings.Settings{Protect: []string{"a"}, Only: []string{"c"}, MaxFiles: 2, MaxChangeSize: 5}

	wantRefusal(t, guard.For(s, redact.New(token)), set,
		`"c" holds one of`, "3 files changed", "the changed files hold", `"a" matches "a"`, `"b" matches nothing`, `"c" has a problem`)
}
