// Package manual checks the README and the docs against each other and against the code.
package manual

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/checkout"
)

// root is the root of the repository, to which all paths in this package are relative.
const root = "../../.."

var repository = os.DirFS(root)

func readFile(t *testing.T, file string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, file)
	must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// pages returns the paths of the README and of every page in docs.
func pages(t *testing.T) []string {
	t.Helper()
	found, err := fs.Glob(repository, "docs/*.md")
	must(t, err)
	return append(found, "README.md")
}

// filesUnder returns the paths of all files in some folders, apart from fixtures.
func filesUnder(t *testing.T, folders ...string) (files []string) {
	t.Helper()
	for _, folder := range folders {
		must(t, fs.WalkDir(repository, folder, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return fs.SkipDir
			case entry.Type().IsRegular():
				files = append(files, file)
			}
			return nil
		}))
	}
	return files
}

// readSource returns the text of all Go files, with the tests apart from the others.
func readSource(t *testing.T) (product, tests string) {
	t.Helper()
	var productText, testText strings.Builder
	for _, file := range filesUnder(t, "cmd", "entrypoint", "internal") {
		switch {
		case strings.HasSuffix(file, "_test.go"):
			testText.WriteString(readFile(t, file))
		case strings.HasSuffix(file, ".go"):
			productText.WriteString(readFile(t, file))
		}
	}
	return productText.String(), testText.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// captured returns what the pattern's group matches, at least once.
func captured(t *testing.T, pattern, text string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func TestManualQuotesTheCode(t *testing.T) {
	t.Parallel()
	product, tests := readSource(t)
	messages, _, _ := strings.Cut(readFile(t, "docs/troubleshooting.md"), "## With no message")
	security := readFile(t, "docs/security.md")

	for _, message := range captured(t, "(?m)^\\| `([^`]+)`", messages) {
		if !strings.Contains(product, message) {
			t.Errorf("no message says %q", message)
		}
	}
	for _, name := range captured(t, "`(Test\\w+)`", security) {
		if !strings.Contains(tests, "func "+name+"(") {
			t.Errorf("there is no %s", name)
		}
	}
	for _, pattern := range checkout.CredentialFiles() {
		if name := strings.TrimPrefix(strings.TrimPrefix(pattern, "**/"), "!.env"); !strings.Contains(security, name) {
			t.Errorf("security.md does not list %s", pattern)
		}
	}
}

func TestBotPageNamesRealVariablesAndMetrics(t *testing.T) {
	t.Parallel()
	product, _ := readSource(t)
	page := readFile(t, "docs/bot.md")

	for _, variable := range captured(t, `(GLOVEBOX_[A-Z_]+)`, page) {
		if !strings.Contains(product, `"`+variable+`"`) {
			t.Errorf("no code reads %s", variable)
		}
	}
	for _, metric := range captured(t, "`glovebox_([a-z_]+)", page) {
		if !strings.Contains(product, metric+`"`) {
			t.Errorf("there is no metric glovebox_%s", metric)
		}
	}
}

// A row of limits.md gives a default as "`name`: `value`". The table that defines the name must agree.
func TestLimitsHaveTheDefaultsOfTheReference(t *testing.T) {
	t.Parallel()
	reference := readFile(t, "docs/settings.md") + readFile(t, "docs/bot.md") + readFile(t, "docs/exec-service.md")

	for _, limit := range captured(t, "(`[\\w-]+`: `\\w+`)", readFile(t, "docs/limits.md")) {
		name, value, _ := strings.Cut(limit, ": ")
		row := regexp.MustCompile(`(?m)^\| ` + name + `.*\| ` + value + ` \|`)
		if !row.MatchString(reference) {
			t.Errorf("limits.md says that the default of %s is %s, and no table of settings does", name, value)
		}
	}
}
