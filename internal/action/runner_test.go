package action

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestCommandStaysOnOneLine(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	warning.issue(&out, "100%0A\r\n::error::forged")
	if want := "::warning::100%250A%0D%0A::error::forged\n"; out.String() != want {
		t.Errorf("the command is %q, want %q", out.String(), want)
	}
}

func TestRunnerFileAppendsEachValueWithItsOwnDelimiter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	file := environment{outputFile + "=" + path}.file(outputFile)
	for _, name := range []string{"first", "second"} {
		if err := file.set(name, "text\nstatus=skipped"); err != nil {
			t.Fatal(err)
		}
	}
	content, _ := os.ReadFile(path)
	ends := regexp.MustCompile(`^first<<(\w+)\ntext\nstatus=skipped\n(\w+)\nsecond<<(\w+)\ntext\nstatus=skipped\n(\w+)\n$`).FindStringSubmatch(string(content))
	if ends == nil || ends[1] != ends[2] || ends[3] != ends[4] || ends[1] == ends[3] {
		t.Errorf("the file holds %q", content)
	}
}

func TestRunnerFileMayBeUnsetButNotUnwritable(t *testing.T) {
	if err := (environment{}).file(summaryFile).add("text"); err != nil {
		t.Errorf("with no file: %v", err)
	}
	if err := (environment{summaryFile + "=" + t.TempDir()}).file(summaryFile).add("text"); err == nil || !strings.Contains(err.Error(), "writing to GITHUB_STEP_SUMMARY") {
		t.Errorf("with a folder in its place: %v", err)
	}
}
