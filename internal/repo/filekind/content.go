package filekind

import (
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

var (
	rustTests = regexp.MustCompile(`(?ms)^\s*#\[cfg\(test\)\]\s*(?:pub )?mod \w+;` + // a module in another file
		`|^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{.*?^\}` + // a module in this one
		`|^#\[(?:\w+::)?test\b.*?^\}` + // a function outside any module
		"|^\\s*//[/!] ?```.*?^\\s*//[/!] ?```") // an example in a comment
	pythonTests = regexp.MustCompile(`(?m)^[ \t]*>>> .*(?:\n[ \t]*[^\s"].*)*`)
	vitestTests = regexp.MustCompile(`(?ms)^if \(import\.meta\.vitest\).*?^\}`)
)

// inlineTests returns the pattern of the tests that a source file can hold, or nil.
func inlineTests(file string) *regexp.Regexp {
	switch path.Ext(file) {
	case ".rs":
		return rustTests
	case ".py":
		return pythonTests
	case ".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx":
		return vitestTests
	default:
		return nil
	}
}

// MayHoldTests reports whether a source file's language lets it hold its own tests.
func MayHoldTests(file string) bool { return inlineTests(file) != nil }

// InlineTestsDiffer reports whether two versions of a source file hold different tests.
func InlineTestsDiffer(file, before, after string) bool {
	pattern := inlineTests(file)
	return pattern != nil && !slices.Equal(pattern.FindAllString(before, -1), pattern.FindAllString(after, -1))
}

var (
	buildFile = regexp.MustCompile(`^(package\.json|composer\.json|deno\.jsonc?|pyproject\.toml|setup\.cfg|tox\.ini|noxfile\.py|Cargo\.toml|pom\.xml|` +
		`build\.gradle(\.kts)?|CMakeLists\.txt|meson\.build|.*\.[cf]sproj|vite\.config\.\w+|\.npmrc)$`)
	aboutTests = regexp.MustCompile(`(?i)(^|[^a-z])(py)?test|skip|exclude|ignore|addopts|script-shell`)
	// taskFiles has the program that reads each file of recipes.
	taskFiles = map[string]string{
		"makefile": "make", "gnumakefile": "make", "justfile": "just", "taskfile.yml": "task", "taskfile.yaml": "task", "rakefile": "rake",
	}
	commandWord = regexp.MustCompile(`[\w./*-]+`)
)

// IsBuildFile reports whether a file can say how the tests are run, besides much else.
func IsBuildFile(file string) bool { return buildFile.MatchString(path.Base(file)) }

// TestSettingsDiffer reports whether two versions of a build file seem to differ in how the tests are run.
func TestSettingsDiffer(file, before, after string) bool {
	if name := path.Base(file); name == "package.json" || name == "composer.json" {
		return !reflect.DeepEqual(scriptsOf(before), scriptsOf(after))
	}
	return !slices.Equal(linesAboutTests(before), linesAboutTests(after))
}

// scripts are the parts of package.json that choose and run the tests. Their shapes are up to each tool.
type scripts struct{ Scripts, Jest, Mocha, Ava, Tap any }

func scriptsOf(manifest string) (s scripts) {
	manifest = strings.TrimPrefix(manifest, "\ufeff") // npm reads a file that starts with a byte order mark.
	_ = json.Unmarshal([]byte(manifest), &s)          // A file that is absent or broken has no scripts.
	return s
}

func linesAboutTests(content string) []string {
	return slices.DeleteFunc(strings.Split(content, "\n"), func(line string) bool { return !aboutTests.MatchString(line) })
}

// RunBy reports whether a shell command runs a file: as a script, or as the recipes of a program such as make.
func RunBy(command, file string) bool {
	program := taskFiles[strings.ToLower(path.Base(file))]
	if path.Ext(file) == ".mk" {
		program = "make"
	}
	words := commandWord.FindAllString(command, -1)
	for i, word := range words {
		named := strings.HasSuffix("/"+file, "/"+path.Clean(word))
		isRun := i == 0 || strings.HasPrefix(word, "./") || slices.Contains([]string{"sh", "bash", "node", "python", "python3", "ruby", "php"}, words[i-1])
		if word == program || (named && isRun) {
			return true
		}
	}
	return false
}

// NamesShellTest reports whether a command names a shell script that is a test, such as tests/dates.sh.
// One such as scripts/test.sh is not, since it is likely to build and lint too.
func NamesShellTest(command string) bool {
	return slices.ContainsFunc(commandWord.FindAllString(command, -1), func(word string) bool {
		file := path.Clean(word)
		dir, _ := path.Split(file)
		return path.Ext(file) == ".sh" && Of(file) == Test && (dir == "" || inTestFolder(strings.Split(dir, "/"), file))
	})
}
