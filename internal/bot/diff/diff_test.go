package diff_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glovebox/glovebox/internal/bot/diff"
)

// patchOf returns what real git makes of a folder before and after a script.
func patchOf(t *testing.T, before, after string) []byte {
	t.Helper()
	cmd := exec.Command("bash", "-ec", "git init -q\n"+before+"\ngit add -A; old=$(git write-tree)\n"+after+
		"\ngit add -A; git diff-tree --patch --binary --find-renames $old $(git write-tree)")
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	patch, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return patch
}

// readAll follows the cursors as a browser does, through their text.
func readAll(t *testing.T, f diff.File, patch []byte) (lines []diff.Line, windows int) {
	t.Helper()
	for at := (diff.Cursor{}); ; {
		more, next, err := f.Window(bytes.NewReader(patch), at)
		if err != nil {
			t.Fatal(err)
		}
		if lines, windows = append(lines, more...), windows+1; next == nil {
			return lines, windows
		}
		var ok bool
		if at, ok = diff.ParseCursor(next.String()); !ok {
			t.Fatalf("%q cannot be read back", next)
		}
	}
}

func TestIndexNamesEveryKindOfChange(t *testing.T) {
	patch := patchOf(t, `seq 9 > edited; seq 20 50 > old; echo bye > gone; echo a > script; echo b > was; chmod +x was; echo c > retyped`,
		`sed -i 's/5/-- five/' edited; mv old 'new → name'; rm gone retyped; chmod +x script; chmod -x was; ln -s /etc retyped
		printf '\0\1' > binary; : > empty; printf 'diff --git a/x b/x\n@@ -1 +1 @@\nGIT binary patch\n' > $'a\npatch'`)
	want := []diff.File{
		{Path: "a⟨U+000A⟩patch", Kind: "added", Added: 3},
		{Path: "binary", Kind: "added", Binary: true},
		{Path: "edited", Kind: "edited", Added: 1, Removed: 1},
		{Path: "empty", Kind: "added"},
		{Path: "gone", Kind: "deleted", Removed: 1},
		{Path: "new → name", OldPath: "old", Kind: "renamed"},
		{Path: "retyped", Kind: "deleted", Removed: 1},
		{Path: "retyped", Kind: "added", Mode: "symbolic link", Added: 1},
		{Path: "script", Kind: "edited", Mode: "made executable"},
		{Path: "was", Kind: "edited", Mode: "no longer executable"},
	}
	if d := cmp.Diff(want, diff.Index(patch), cmpopts.IgnoreFields(diff.File{}, "Start", "End")); d != "" {
		t.Error(d)
	}
}

func TestWindowsNumberEveryLine(t *testing.T) {
	patch := patchOf(t, `seq 2000 > f`, `(echo first; seq 2000 | sed '1000,1600s/$/!/') | head -c -1 > f`)
	lines, windows := readAll(t, diff.Index(patch)[0], patch)
	signs := map[byte]int{}
	for _, line := range lines {
		signs[line.Sign]++
		number := strings.TrimSuffix(line.Text, "!")
		if line.Old != 0 && number != fmt.Sprint(line.Old) || line.New > 1 && number != fmt.Sprint(line.New-1) {
			t.Fatalf("misnumbered: %+v", line)
		}
	}
	if d := cmp.Diff(map[byte]int{'@': 3, '+': 603, '-': 602, ' ': 12, '\\': 1}, signs); d != "" || windows != 3 {
		t.Errorf("%d windows, want 3; lines by sign:\n%s", windows, d)
	}
}

func TestALineLongerThanAWindowIsShownWhole(t *testing.T) {
	patch := patchOf(t, ``, `(yes é- | head -n 100000 | tr -d '\n'; echo end) > f`)
	lines, _ := readAll(t, diff.Index(patch)[0], patch)
	var added strings.Builder
	for _, line := range lines {
		if line.Sign == '+' {
			added.WriteString(line.Text)
		}
	}
	if added.String() != strings.Repeat("é-", 100_000)+"end" {
		t.Errorf("the %d pieces add up to another line", len(lines)-1)
	}
}

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"plain\ttext, 追加":       "plain\ttext, 追加",
		"if admin\u202e {":      "if admin⟨U+202E⟩ {",
		"a\u200bb\u3164\ufe0f":  "a⟨U+200B⟩b⟨U+3164⟩⟨U+FE0F⟩",
		"\x1b[8mhidden\r":       "⟨U+001B⟩[8mhidden␍",
		"caf\xe9 no\u00a0break": "caf⟨0xe9⟩ no⟨U+00A0⟩break",
	} {
		if got := diff.Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}
