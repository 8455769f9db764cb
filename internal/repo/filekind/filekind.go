// Package filekind tells a repository's tests from its other files, by the usual layouts of each language.
package filekind

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Kind is what a file is for.
type Kind int

// The kinds of file.
const (
	// Code is every file that is none of the others.
	Code Kind = iota
	Docs
	// Test is a test, or a fixture, snapshot or helper of one.
	Test
	// TestConfig is a file that does nothing but configure a test runner.
	TestConfig
)

var (
	testConfigName = regexp.MustCompile(`^((jest|vitest|playwright|cypress|ava|wdio)\.(config|setup|workspace)(\.[\w-]+)+|karma\.conf\.\w+|setupTests\.[jt]sx?|` +
		`\.mocharc(\.\w+)?|\.taprc|\.?pytest\.(ini|toml)|conftest\.py|\.rspec|phpunit(\.dist)?\.xml(\.dist)?|testng\.xml|.*\.runsettings|nextest\.toml)$`)

	// testName has a line for each family of languages. A name counts only with an extension whose tools read it that way.
	testName = regexp.MustCompile(`^(` + strings.Join([]string{
		`.*_test\.go`,
		`(.*[._-](test|tests|test-d|e2e-spec)|.*\.(spec|cy|e2e)|test|tests|test-.*)\.([cm]?[jt]s|[jt]sx)`,
		`(test_.*|.*_tests?|tests?)\.py`,
		`(.*_tests?|tests)\.rs`,
		`.+Tests?\.(java|kt|scala|groovy|php|cs|fs|vb|swift)`,
		`(.*_(spec|test)|test_.*)\.rb`,
		`(.*[._-](tests?|unittest)|test[_-].*|.*[a-z0-9]Tests?|tests?)\.(c|cc|cpp|cxx)`,
		`(.*[._-]tests?|.*_spec|test[_-].*|tests?)\.(sh|bash)`,
		`.*_test\.(exs|dart)`,
		`.*\.(bats|phpt|snap|ambr|golden)`,
	}, "|") + `)$`)

	// testFolder holds tests and their fixtures, whatever their names.
	testFolder = regexp.MustCompile(`^((?i:tests?|test[_-]?data|test[_-]?(utils?|helpers?|fixtures)|(unit|integration|e2e)[_-]tests?|e2e|cypress)|` +
		`__(tests?|snapshots|mocks|fixtures)__|.*\.(Unit|Integration|Functional)?Tests?|(android|common|jvm|js|native|integration|functional)Test)$`)

	// specFile is what a folder named spec holds if it is for tests, and not for a specification.
	specFile = regexp.MustCompile(`(\.(rb|[cm]?[jt]s|[jt]sx|lua|cr|sh|php)$)|(^|/)(fixtures|support|cassettes|factories|snapshots)/`)

	// mavenProduct holds no tests, whatever its packages and classes are called.
	mavenProduct = regexp.MustCompile(`(^|/)src/main/(java|kotlin|scala|groovy|resources)/`)

	docsName = regexp.MustCompile(`(?i)\.(md|mdx|markdown|rst|adoc)$|^(readme|changelog|changes|news|licen[sc]e|notice|authors|contributing)(\.txt)?$`)
	// docsAsset is a file that is documentation if it is in a folder for that.
	docsAsset = regexp.MustCompile(`(?i)\.(txt|png|jpe?g|gif|svg|webp|pdf)$`)
)

// Of returns the kind of the file at a path from the repository's root.
func Of(file string) Kind {
	dir, name := path.Split(file)
	folders := strings.Split(dir, "/")
	inDocs := slices.Contains(folders, "docs") || slices.Contains(folders, "doc")
	isDocsPage := inDocs && !slices.Contains(folders, "testdata") && (docsName.MatchString(name) || docsAsset.MatchString(name))
	switch {
	case folders[0] == ".github":
		return Code
	case testConfigName.MatchString(name):
		return TestConfig
	case mavenProduct.MatchString(dir):
		return Code
	case testName.MatchString(name):
		return Test
	case strings.EqualFold(name, "README.md"), isDocsPage:
		return Docs
	case inTestFolder(folders, file):
		return Test
	case docsName.MatchString(name):
		return Docs
	default:
		return Code
	}
}

func inTestFolder(folders []string, file string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		if folder == "spec" || folder == "specs" {
			return specFile.MatchString(file)
		}
		return testFolder.MatchString(folder)
	})
}

// GoesWithTests reports whether a file counts among the tests when a change is split into its tests and the rest.
func GoesWithTests(file string) bool {
	kind := Of(file)
	return kind == Test || kind == TestConfig
}
