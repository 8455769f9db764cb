package toolchain_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// validFiles is a repository with nothing wrong in it. The tests below change one piece of it at a time.
var validFiles = files{
	ciPath: `on: push
jobs:
  test:
    container: example.com/ci
    strategy: {matrix: {slow: [false]}}
    steps:
      - uses: actions/setup-node@v4
        with: {node-version: 20}
      - uses: ./.github/actions/prepare
      - run: npm run lint
        continue-on-error: true
      - run: npm test -- --slow
        if: matrix.slow
      - run: npm test -- --ci
        shell: bash
        working-directory: ${{ github.workspace }}
`,
	".github/actions/prepare/action.yml": "runs: {steps: [{run: sudo apt-get install jq}]}",
	".devcontainer.json":                 `{"features": {"example.com/features/python:1": {"version": "3.12"}}}`,
	"package.json":                       `{"packageManager": "npm@10.1.0", "engines": {"node": ">=18"}, "scripts": {"test": "jest", "lint": "eslint ."}}`,
	".npmrc":                             "registry=https://npm.example.com/",
	"pyproject.toml":                     "[project]\nrequires-python = '>=3.10'",
	"a.py":                               "",
	"a.csproj":                           "",
	"global.json":                        `{"sdk": {"version": "8.0.100", "rollForward": "patch"}}`,
}

// edited returns validFiles with one piece of one file replaced.
func edited(t *testing.T, name, from, to string) files {
	t.Helper()
	if strings.Count(validFiles[name], from) != 1 {
		t.Fatalf("%s does not have %q exactly once", name, from)
	}
	return validFiles.and(files{name: strings.Replace(validFiles[name], from, to, 1)})
}

func TestLetterCaseAndSpaceAroundAValueChangeNothing(t *testing.T) {
	t.Parallel()
	want := validFiles.describe(t)
	equal(t, "tools", toolsOf(want), "Node 20; npm 10.1.0; Python 3.12; .NET 8.0.100")
	equal(t, "the first check", want.Verify[0].Text, "npm test -- --ci")
	equal(t, "what was skipped", skips(want), "`npm run lint` in "+ciPath+": CI lets it fail")
	for _, c := range []struct{ name, from, to string }{
		{ciPath, "on: push", "on: PUSH"},
		{ciPath, "on: push", "on: [' Push ', workflow_dispatch]"},
		{ciPath, "on: push", "on: {Pull_Request: }"},
		{ciPath, "example.com/ci", "' example.com/ci '"},
		{ciPath, "[false]", "[False]"},
		{ciPath, "actions/setup-node@v4", "' actions/setup-node@v4'"},
		{ciPath, "./.github/actions/prepare", "' ./.github/actions/prepare '"},
		{ciPath, "node-version", "Node-Version"},
		{ciPath, "error: true", "error: True"},
		{ciPath, "shell: bash", "shell: Bash"},
		{ciPath, "github.workspace", " GitHub.Workspace"},
		{"package.json", "npm@10.1.0", " NPM@10.1.0 "},
		{".npmrc", "https", "HTTPS"},
	} {
		if diff := cmp.Diff(want, edited(t, c.name, c.from, c.to).describe(t)); diff != "" {
			t.Errorf("%s with %q (-clean +got):\n%s", c.name, c.to, diff)
		}
	}
}

func TestAnInvalidValueIsListedWithItsCause(t *testing.T) {
	t.Parallel()
	const notAVersion = " is not a version that Glovebox can install"
	for _, c := range []struct{ name, from, to, want string }{
		{ciPath, "on: push", "on: pull-request", `the event "pull-request" in ` + ciPath + ": Glovebox knows no such event"},
		{ciPath, "on: push", "on:", ciPath + ": it names no event under `on`"},
		{ciPath, "jobs:", "Jobs:", ciPath + ": it has no job under `jobs`"},
		{ciPath, "steps:", "step:", "the job test in " + ciPath + ": it has neither `steps` nor `uses`"},
		{ciPath, "run: npm run lint", "runs: npm run lint", "a step in " + ciPath + ": it has neither `run` nor `uses`"},
		{ciPath, "run: npm run lint", "run: [npm run lint]", "line 10 of " + ciPath + ": its value is not of the type"},
		{ciPath, "shell: bash", "run: npm test", `mapping key "run" already defined at line 14`},
		{ciPath, "shell: bash", "env: ${{ fromJSON(vars.A) }}", "line 15 of " + ciPath + ": it has an expression"},
		{ciPath, "error: true", "error: yes", `"yes" is neither true nor false`},
		{ciPath, "node-version: 20", "node-version: twenty", "the version of Node in " + ciPath + `: "twenty"` + notAVersion},
		{ciPath, "node-version: 20", "node-version-file: .nvmrc", `the version file ".nvmrc" in ` + ciPath + ": it is not in the repository"},
		{ciPath, "actions/prepare", "actions/gone", "the repository has no action.yml there"},
		{ciPath, "container: example.com/ci", "uses: ./gone.yml", `it calls "gone.yml", which is not in the repository`},
		{ciPath, "container: example.com/ci", "uses: a/b/ci.yml@v1", "it calls a workflow in another repository"},
		{ciPath, "actions/setup-node@v4", "someone/glovebox@v1", ciPath + ": it runs Glovebox"},
		{".github/actions/prepare/action.yml", "jq", "lib_jq", `the package "lib_jq" in .github/actions/prepare/action.yml: it is not the name`},
		{".devcontainer.json", "3.12", "newest", `the version of Python in .devcontainer.json: "newest"` + notAVersion},
		{"package.json", ">=18", ">=18 <", `the version of Node in package.json: ">=18 <"` + notAVersion},
		{"package.json", `">=18"`, "18", "a value of `engines` in package.json: it is not a string"},
		{"package.json", `{"node": ">=18"}`, `"node"`, "a value of `engines` in package.json: a list or a group of keys belongs there"},
		{"package.json", "npm@10.1.0", "npm 10", "`packageManager` in package.json: \"npm 10\" is not npm, pnpm, yarn or bun"},
		{"package.json", validFiles["package.json"], "[]", "the content of package.json: it is not a JSON object"},
		{"pyproject.toml", "'>=3.10'", "3.10", "a value of `project.requires-python` in pyproject.toml: it is not a string; put it in quotes"},
		{".npmrc", "npm.example.com", "me:secret@npm.example.com:port", "a registry in .npmrc: its address cannot be read"},
		{"global.json", "patch", "newest", "`rollForward` in global.json: \"newest\" is not one of its values"},
	} {
		d := edited(t, c.name, c.from, c.to).describe(t)
		mentions(t, d, c.want)
		if strings.Contains(skips(d), "secret") {
			t.Errorf("a password was repeated: %s", skips(d))
		}
	}
}

func TestAValidValueThatChoosesNothingIsNotListed(t *testing.T) {
	t.Parallel()
	want := skips(validFiles.describe(t))
	for _, c := range []struct{ name, from, to string }{
		{ciPath, "node-version: 20", "node-version: '${{ vars.NODE }}'"},
		{ciPath, "node-version: 20", "node-version-file: package.json"},
		{".devcontainer.json", "3.12", "os-provided"},
		{"package.json", ">=18", "*"},
		{"package.json", `"test":`, `"//": ["a comment"], "test":`},
		{"pyproject.toml", ">=3.10", ">=3, <4"},
	} {
		equal(t, c.name+" with "+c.to, skips(edited(t, c.name, c.from, c.to).describe(t)), want)
	}
}
