package terminal

import (
	"strings"
	"testing"
)

func TestDiffSaysWhenItIsCut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ patch, ends string }{
		"as many lines as fit": {strings.Repeat("+x\n", maxDiffLines), "+x\n"},
		"one line more":        {strings.Repeat("+x\n", maxDiffLines+1), "+x\n(cut at 2000 lines; the patch file has the rest)\n"},
		"as wide as fits":      {strings.Repeat("é", maxDiffWidth) + "\r\n", "é\n"},
		"one letter more":      {strings.Repeat("é", maxDiffWidth+1) + "\n", "é (cut; the patch file has the rest)\n"},
		"invisible characters": {"+a\u200b\u2060\ufeff\u00adb\n", `+a\u200b\u2060\ufeff\u00adb` + "\n"},
		"binary":               {"GIT binary patch\nliteral 2\nJcmZSh4*&rH0RR91\n\ndiff --git a/b b/b\n", "(binary)\ndiff --git a/b b/b\n"},
	} {
		var out strings.Builder
		if err := (screen{out: stream{Writer: &out}}).diff(strings.NewReader(c.patch)); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); !strings.HasSuffix(got, c.ends) {
			t.Errorf("%s: it ends with %q, want %q", name, got[max(0, len(got)-80):], c.ends)
		}
	}
}
