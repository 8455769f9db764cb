// Package manual checks the README and the docs against each other and against the code.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/checkout"
)

func readPage(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	return string(text)
}

// readSource returns the text of all Go files, with the tests apart from the others.
func readSource(t *testing.T) (product, tests string) {
	t.Helper()
	var productText, testText strings.Builder
	for _, dir := range []string{"cmd", "entrypoint", "internal"} {
		must(t, filepath.WalkDir("../../../"+dir, func(file string, _ fs.DirEntry, err error) error {
			switch {
			case strings.HasSuffix(file, "_test.go"):
				testText.WriteString(readPage(t, file))
			case strings.HasSuffix(file, ".go"):
				productText.WriteString(readPage(t, file))
			}
			return err
		}))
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

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../../docs/*.md")
	must(t, err)
	link, unspoken := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, page := range append(pages, "../../../README.md") {
		for _, match := range link.FindAllStringSubmatch(readPage(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			if err == nil && !found {
				for _, heading := range captured(t, `(?m)^#+ (.*)`, readPage(t, target)) {
					found = found || match[2] == strings.ReplaceAll(strings.ToLower(unspoken.ReplaceAllString(heading, "")), " ", "-")
				}
			}
			if !found {
				t.Errorf("%s has a broken link: %s", page, match[0])
			}
		}
	}
}

func TestManualQuotesTheCode(t *testing.T) {
	t.Parallel()
	product, tests := readSource(t)
	messages, _, _ := strings.Cut(readPage(t, "../../../docs/troubleshooting.md"), "## With no message")
	security := readPage(t, "../../../docs/security.md")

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
