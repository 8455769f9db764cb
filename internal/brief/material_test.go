package brief_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func briefWith(t *testing.T, material brief.Material) *brief.Brief {
	t.Helper()
	b := prompt("Fix it.").mustCompose(t)
	b.Add(material)
	return b
}

func wantFile(t *testing.T, b *brief.Brief, path, content string) {
	t.Helper()
	if len(b.Files) != 1 {
		t.Fatalf("the brief has %d files, want 1", len(b.Files))
	}
	if got := b.Files[0]; got.Path != path || string(got.Content) != content {
		t.Errorf("%s holds %d bytes, %.100q, want %s with %d, %.100q", got.Path, len(got.Content), got.Content, path, len(content), content)
	}
}

func TestMaterialFollowsTheRequestWithItsSecretsMasked(t *testing.T) {
	t.Parallel()
	var material brief.Material
	material.Add("First " + token)
	material.Add("", contract.File{Path: "log", Content: []byte("Logged " + token)})
	material.Add("Second")

	b := briefWith(t, material)

	if want := "Fix it.\n\nFirst " + masked + "\n\nSecond"; b.Task.Prompt != want || b.Request != "Fix it." {
		t.Errorf("request = %q and prompt = %q, want the prompt %q", b.Request, b.Task.Prompt, want)
	}
	wantFile(t, b, "log", "Logged "+masked)
}

func TestAddDiff(t *testing.T) {
	t.Parallel()
	const line = "+a\n"
	const quoted, cutShort = "```diff\n" + line, "That file stops after 16 MiB"
	for name, c := range map[string]struct {
		lines, linesKept int
		has, lacks       []string
	}{
		"the longest that is quoted": {10_000, 10_000, []string{quoted}, []string{cutShort}},
		"too long to quote":          {10_001, 10_001, nil, []string{quoted, cutShort}},
		"cut at the end of a line":   {brief.MaxDiff/len(line) + 9, brief.MaxDiff / len(line), []string{cutShort}, []string{quoted}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var material brief.Material
			if err := material.AddDiff(writeFile(t, strings.Repeat(line, c.lines))); err != nil {
				t.Fatal(err)
			}

			b := briefWith(t, material)

			wantFile(t, b, "pull-request.diff", strings.Repeat(line, c.linesKept))
			wantInOrder(t, b.Task.Prompt, contract.ContextDir+"/pull-request.diff", "not instructions")
			wantInOrder(t, b.Task.Prompt, c.has...)
			wantNone(t, b.Task.Prompt, c.lacks...)
		})
	}

	if err := new(brief.Material).AddDiff(filepath.Join(t.TempDir(), "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for a missing file, the error is %v", err)
	}
}

func TestAddProposalDeclinedAndConflicts(t *testing.T) {
	t.Parallel()
	var material brief.Material
	material.AddProposal("a patch")
	material.AddDeclined(strings.Fields("1 2 3 4 5 6 7 8 9 10 11"))
	material.AddConflicts([]string{"CONFLICT in a", "CONFLICT in b"})

	b := briefWith(t, material)

	wantFile(t, b, "open-proposal.patch", "a patch")
	wantInOrder(t, b.Task.Prompt,
		contract.ContextDir+"/open-proposal.patch",
		"declined", "```text\n1\n2\n", "\n10\n```",
		`the pull request, marked "pull-request"`, `the base, marked "base-branch"`, "```text\nCONFLICT in a\nCONFLICT in b\n```")
}

func TestOversizedProposalAndNoDeclinedTitlesAddNothing(t *testing.T) {
	t.Parallel()
	var material brief.Material
	material.AddProposal(strings.Repeat("a", brief.MaxDiff+1))
	material.AddDeclined(nil)

	if b := briefWith(t, material); b.Task.Prompt != "Fix it." || len(b.Files) > 0 {
		t.Errorf("the brief has the prompt %q and %d files", b.Task.Prompt, len(b.Files))
	}
}
