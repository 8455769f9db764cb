package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
)

// venv is first on the sandbox's PATH. It is outside the repository, so it can never be taken for a change.
const venv = "~/.venv"

// UpgradePip must run before pip is given --group, since the pip that comes with Python may be older than that option.
const UpgradePip = "pip install --upgrade pip"

var (
	pytestName = regexp.MustCompile(`(?i)\bpytest\b`)
	// setupExtra is an extra for testing, in a setup.py or a setup.cfg.
	setupExtra = regexp.MustCompile(`(?s)extras_require.*?["'\s(](tests?|testing|dev)["']?\s*[:=]`)
	// plainRequirement is one of tox's or Hatch's that holds for every environment.
	plainRequirement = regexp.MustCompile(`^[A-Za-z][\w.\[\],<>=!~ -]*$`)
	testGroups       = []string{"test", "tests", "testing", "dev"}
	requirementFiles = []string{
		"requirements.txt", "requirements?dev.txt", "requirements?test.txt", "requirements?tests.txt", "dev?requirements.txt",
		"test?requirements.txt", "requirements/test.txt", "requirements/tests.txt", "requirements/testing.txt", "tests/requirements.txt",
	}
)

func pythonRecipe(c Context) Recipe {
	file, _ := readPyproject(c.files, c.Dir())
	requirements := c.files.Glob(c.Dir(), requirementFiles...)
	usesPytest := usesPytest(c, requirements)
	r := Recipe{Prepare: []string{"python3 -m venv " + venv}}
	switch c.Kind {
	case uvKind:
		// Inexact leaves pip and the other projects' packages in the environment.
		r.Install = []string{"uv sync --frozen --inexact" + uvSelection(file)}
		r.InstallEnv = shell.Env{"UV_PROJECT_ENVIRONMENT": venv, "UV_PYTHON": venv + "/bin/python"}
		r.Update = []string{"uv lock --upgrade"}
	case poetryKind:
		r.Install = []string{"poetry install --no-interaction"}
		r.InstallEnv = shell.Env{"VIRTUAL_ENV": venv}
		r.Update = c.ifHas("poetry.lock", "poetry update --lock")
	case pipenvKind:
		r.Prepare = append(r.Prepare, "pip install pipenv")
		r.Install = []string{"pipenv install --dev --skip-lock"}
		if c.has("Pipfile.lock") {
			r.Install = []string{"pipenv sync --dev"}
		}
		r.InstallEnv = shell.Env{"VIRTUAL_ENV": venv}
	default:
		r.Install = pipInstall(c, file, requirements, usesPytest)
	}
	r.RunEnv = r.InstallEnv
	if usesPytest && c.Kind != pipKind && !pytestName.MatchString(c.text("uv.lock")+c.text("poetry.lock")+c.text("Pipfile")) {
		r.Prepare = append(r.Prepare, "pip install pytest")
	}
	if c.has("ruff.toml", ".ruff.toml") || file.Tool.Ruff != nil {
		r.Lint = []string{"pip install --quiet ruff", "ruff check --no-fix"}
	}
	if test := pythonTest(c, usesPytest); test != "" {
		r.testWith(test)
	}
	return r
}

func usesPytest(c Context, requirements []string) bool {
	if len(c.files.Glob(c.Dir(), "pytest.ini", "conftest.py", "test*/conftest.py")) > 0 {
		return true
	}
	configuration := c.files.Glob(c.Dir(), "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "hatch.toml", "Pipfile")
	return slices.ContainsFunc(append(configuration, requirements...), func(name string) bool { return pytestName.MatchString(c.files.Text(name)) })
}

// pythonTest returns the command that runs the tests, or "" if there are none.
func pythonTest(c Context, usesPytest bool) string {
	matches := func(patterns ...string) []string { return c.files.Glob(c.Dir(), patterns...) }
	switch inFolders := matches("tests/test*.py", "test/test*.py"); {
	case usesPytest:
		return "python -m pytest"
	case c.has("manage.py"):
		return "python manage.py test"
	case len(matches("test*.py")) > 0 || len(matches("*/test*.py")) > 0 && c.has("tests/__init__.py", "test/__init__.py"):
		return "python -m unittest"
	case len(inFolders) > 0: // A folder that is no package is not searched by itself.
		return "python -m unittest discover -s " + path.Base(path.Dir(inFolders[0]))
	}
	return ""
}

// forTesting returns the name of the extra or group that has what the tests need, or "".
func forTesting[V any](groups map[string]V) string {
	for _, name := range testGroups {
		if _, found := groups[name]; found {
			return name
		}
	}
	return ""
}

func (p pyproject) testExtra() string {
	if p.Project == nil {
		return ""
	}
	return forTesting(p.Project.Extras)
}

func uvSelection(file pyproject) string {
	var options string
	if file.Tool.UV.Workspace != nil {
		options += " --all-packages"
	}
	if extra := file.testExtra(); extra != "" {
		options += " --extra " + extra
	}
	if group := forTesting(file.Groups); group != "" && group != "dev" { // uv installs dev by itself.
		options += " --group " + group
	}
	return options
}

// pipInstall installs with pip and not uv, which would ignore a mirror that pip is configured to use.
func pipInstall(c Context, file pyproject, requirements []string, usesPytest bool) []string {
	var commands, args []string
	for _, name := range requirements {
		quoted := shell.QuotePath(index.Relative(c.Dir(), name))
		if strings.Contains(c.files.Text(name), "--hash") { // One hash makes pip demand one of everything in that command.
			commands = append(commands, "pip install -r "+quoted)
		} else {
			args = append(args, "-r", quoted)
		}
	}
	if c.has("setup.py") || file.Project != nil || file.BuildSystem != nil {
		target := "."
		if extra := cmp.Or(file.testExtra(), firstGroup(setupExtra, c.text("setup.cfg")+c.text("setup.py"))); extra != "" {
			target = ".[" + extra + "]"
		}
		args = append(args, "-e", shell.Quote(target))
	}
	if group := forTesting(file.Groups); group != "" {
		commands = append(commands, UpgradePip)
		args = append(args, "--group", group)
	}
	toxDeps := c.files.INI(path.Join(c.Dir(), "tox.ini")).Section("testenv").Key("deps").Value()
	for _, line := range append(strings.Split(toxDeps, "\n"), hatchRequirements(c, file)...) {
		if line = strings.TrimSpace(line); plainRequirement.MatchString(line) {
			args = append(args, shell.Quote(line))
		}
	}
	if usesPytest && !slices.Contains(args, "pytest") {
		args = append(args, "pytest")
	}
	if len(args) == 0 {
		return commands
	}
	return append(commands, "pip install "+strings.Join(args, " "))
}

// hatchRequirements returns what Hatch would install into the environment for the tests.
func hatchRequirements(c Context, file pyproject) []string {
	hatch := file.Tool.Hatch
	c.files.TOML(path.Join(c.Dir(), "hatch.toml"), &hatch)
	if env, found := hatch.Envs["hatch-test"]; found {
		// Of the plug-ins that Hatch puts into this environment, tests call on pytest-mock.
		return slices.Concat([]string{"pytest", "pytest-mock"}, env.Dependencies, env.ExtraDependencies)
	}
	env := hatch.Envs[cmp.Or(forTesting(hatch.Envs), "default")]
	return slices.Concat(env.Dependencies, env.ExtraDependencies)
}
