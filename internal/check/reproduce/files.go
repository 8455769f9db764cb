package reproduce

import (
	"fmt"
	"path"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/wire/shellword"
)

// A test must be small enough for the reader to see all of it.
const (
	MaxFiles = 4
	// MaxSize is the most bytes in a test's command, paths and files together.
	MaxSize = 8 << 10
)

// flawOf returns a clause that says why a test may not be run, or "".
func flawOf(test report.FindingTest) string {
	size := len(test.Command)
	for name, content := range test.Files {
		size += len(name) + len(content)
		if git.CheckPath(name) != nil {
			return "one of its files is not at a plain path within the repository, so it was not run"
		}
	}
	switch {
	case strings.TrimSpace(test.Command) == "":
		return "it has no command"
	case size > MaxSize || len(test.Files) > MaxFiles:
		return fmt.Sprintf("it is over the limit of %d files and %d KiB, so it was not run", MaxFiles, MaxSize>>10)
	default:
		return ""
	}
}

// writeScript returns shell text that makes a new file, and fails if anything else is at that path.
// The very same file may be there, since a fix often takes over the test that showed the fault.
func writeScript(name, content string) string {
	file := shellword.Quote("./" + name)
	return fmt.Sprintf(`content=%s
if [ -e %[2]s ] || [ -L %[2]s ]; then
	printf %%s "$content" | cmp -s - %[2]s
else
	mkdir -p %[3]s && printf %%s "$content" > %[2]s
fi`, shellword.Quote(content), file, shellword.Quote("./"+path.Dir(name)))
}
