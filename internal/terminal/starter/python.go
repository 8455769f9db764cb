package starter

import (
	"regexp"
	"slices"
	"strings"
)

// venv is outside the repository, so that it can never be taken for a change.
const venv = "~/.venv"

var (
	pytestName  = regexp.MustCompile(`(?i)\bpytest\b`)
	ruffTable   = regexp.MustCompile(`(?m)^\s*\[tool\.ruff\b`)
	installable = regexp.MustCompile(`(?m)^\s*\[(project|build-system)\]`)
	testExtra   = regexp.MustCompile(`(?m)^\[project\.optional-dependencies\]\s*(?:^(?:[^\[\n].*)?\n)*?^(tests?|testing|dev)\s*=`)
	testGroup   = regexp.MustCompile(`(?m)^\[dependency-groups\]\s*(?:^(?:[^\[\n].*)?\n)*?^(tests?|testing|dev)\s*=`)
)

func python(p *project) commands {
	requirements := present(p, "requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
	configuration := append(present(p, "pyproject.toml", "setup.py", "setup.cfg", "tox.ini"), requirements...)
	usesPytest := p.has("pytest.ini", "conftest.py", "test*/conftest.py") || p.mentions(pytestName, configuration...)
	test := pythonTest(p, usesPytest)

	var c commands
	interpreter := "python3"
	if p.has("uv.lock") {
		c.Setup, interpreter = []string{"uv sync --locked" + extra(p, " --extra ", "")}, "uv run python"
		c.Update = []string{"uv lock --upgrade"}
		if usesPytest {
			interpreter = "uv run --with pytest python"
		}
	} else if packages := pythonPackages(p, requirements, usesPytest); len(packages) > 0 {
		c.Setup = pipSetup(packages)
		interpreter = venv + "/bin/python"
	}
	if p.has("ruff.toml", ".ruff.toml") || p.mentions(ruffTable, "pyproject.toml") {
		c.Lint = []string{"uv tool run ruff check --no-fix"}
	}
	if test != "" {
		return c.tested(interpreter + " -m " + test)
	}
	return c
}

// pipSetup installs with pip, not uv, which would ignore a mirror that pip is configured to use.
func pipSetup(packages []string) []string {
	const install = venv + "/bin/pip install "
	setup := []string{"python3 -m venv " + venv}
	if slices.Contains(packages, "--group") { // the runner's pip is older than that flag
		setup = append(setup, install+"--upgrade pip")
	}
	return append(setup, install+strings.Join(packages, " "))
}

// pythonTest is the module that runs the tests, with its arguments, or "" if there are none.
func pythonTest(p *project, usesPytest bool) string {
	switch folders := present(p, "tests/test*.py", "test/test*.py"); {
	case usesPytest:
		return "pytest"
	case p.has("test*.py") || p.has("*/test*.py") && p.has("tests/__init__.py", "test/__init__.py"):
		return "unittest"
	case len(folders) > 0: // a folder that is no package is not searched by itself
		folder, _, _ := strings.Cut(folders[0], "/")
		return "unittest discover -s " + folder
	}
	return ""
}

// pythonPackages are the arguments of `pip install`.
func pythonPackages(p *project, requirements []string, usesPytest bool) []string {
	var args []string
	for _, name := range requirements {
		args = append(args, "-r", name)
	}
	if p.has("setup.py") || p.mentions(installable, "pyproject.toml") {
		args = append(args, "-e", `".`+extra(p, "[", "]")+`"`)
	}
	if match := testGroup.FindSubmatch(p.read("pyproject.toml")); match != nil {
		args = append(args, "--group", string(match[1]))
	}
	if usesPytest {
		args = append(args, "pytest")
	}
	return args
}

// extra is the name of the optional dependencies for testing, between before and after, or "".
func extra(p *project, before, after string) string {
	if match := testExtra.FindSubmatch(p.read("pyproject.toml")); match != nil {
		return before + string(match[1]) + after
	}
	return ""
}

// present keeps the globs that match something.
func present(p *project, globs ...string) []string {
	var found []string
	for _, glob := range globs {
		if p.has(glob) {
			found = append(found, glob)
		}
	}
	return found
}
