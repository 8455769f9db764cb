package starter_test

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/terminal/starter"
	"github.com/glovebox/glovebox/internal/wire/agents"
)

type files map[string]string

func (f files) repo() fstest.MapFS {
	repo := fstest.MapFS{}
	for name, content := range f {
		repo[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return repo
}

// start returns the settings that the starter's file gives, and its workflow.
func start(t *testing.T, f files, agentName string) (settings.Settings, []byte) {
	t.Helper()
	made, err := starter.Files(f.repo(), agentName)
	if err != nil {
		t.Fatal(err)
	}
	if len(made) != 2 || made[0].Path != settings.FilePath || made[1].Path != ".github/workflows/glovebox.yml" {
		t.Fatalf("files = %v", made)
	}
	file, err := settings.ParseFile(made[0].Path, made[0].Content)
	if err != nil {
		t.Fatal(err)
	}
	s, err := settings.Resolve(file)
	if err != nil {
		t.Fatal(err)
	}
	return s, made[1].Content
}

const fromNPM = "YARN_NPM_REGISTRY_SERVER=$(npm config get registry) "

func TestYarnMayReachTheRegistryThatTheProjectNames(t *testing.T) {
	t.Parallel()
	const entry = "a@1:\r\n  resolved \"https://yarn.example.com/a/-/a-1.0.0.tgz#ab\"\r\n"
	for _, c := range []struct {
		files files
		hosts string
	}{
		{files{"package.json": "{}", "yarn.lock": entry + entry}, "auto yarn.example.com"},
		{files{"package.json": "{}", "yarn.lock": "", ".yarnrc.yml": "npmRegistryServer: https://npm.example.com:8443"}, "auto npm.example.com:8443"},
	} {
		s, _ := start(t, c.files, "")
		if got := strings.Join(s.AllowHosts, " "); got != c.hosts || strings.HasPrefix(s.Setup[0], fromNPM) {
			t.Errorf("allow-hosts = %q, want %q; setup = %q", got, c.hosts, s.Setup)
		}
	}
}

func TestCommandsFitTheRepository(t *testing.T) {
	t.Parallel()
	const tested = `{"scripts": {"test": "jest"}}`
	const pip = "python3 -m venv ~/.venv; ~/.venv/bin/pip install "
	for _, c := range []struct {
		files         files
		setup, verify string
	}{
		{files{}, "", ""},
		{files{"package.json": "\ufeff" + `{"scripts": {"//": ["x"], "test": "jest", "lint": "eslint ."}}`, "package-lock.json": ""}, "npm ci", "npm run lint; npm test"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint --fix ."}}`}, "npm install --no-package-lock", ""},
		{files{"package.json": tested, "pnpm-lock.yaml": ""}, "npx --yes pnpm install --frozen-lockfile", "npx --yes pnpm test"},
		{files{"package.json": `{"packageManager": "pnpm@9.1.0+sha512.ab"}`, "yarn.lock": ""}, "npx --yes pnpm@9.1.0 install --no-lockfile", ""},
		{files{"package.json": tested, "yarn.lock": ""}, "npx --yes yarn install --frozen-lockfile", "npx --yes yarn test"},
		{files{"package.json": `{"packageManager": "yarn@4.5.0"}`, "yarn.lock": ""}, fromNPM + "npx --yes --package @yarnpkg/cli-dist@4.5.0 yarn install --immutable", ""},
		{files{"package.json": `{"packageManager": "pnpm@$(id)"}`}, "npm install --no-package-lock", ""},
		{files{"go.mod": "", "Makefile": "test:\n"}, "go mod download", "go vet ./...; go test ./..."},
		{files{"Cargo.toml": "", "package.json": tested, "package-lock.json": ""}, "npm ci; cargo fetch", "npm test; cargo test"},
		{files{"uv.lock": "", "pyproject.toml": "[tool.pytest.ini_options]"}, "uv sync --locked", "uv run --with pytest python -m pytest"},
		{files{"requirements.txt": "pytest==8"}, pip + "-r requirements.txt pytest", "~/.venv/bin/python -m pytest"},
		{
			files{"pyproject.toml": "[project]\r\n[project.optional-dependencies]\r\ndocs = []\r\n\r\ntest = [\"pytest\"]\r\n"},
			pip + `-e ".[test]" pytest`, "~/.venv/bin/python -m pytest",
		},
		{files{"pyproject.toml": "[project]\n[project.optional-dependencies]\n[dependency-groups]\ndev = []"}, pip + `--upgrade pip; ~/.venv/bin/pip install -e "." --group dev`, ""},
		{files{"test_dates.py": ""}, "", "python3 -m unittest"},
		{files{"tests/test_dates.py": ""}, "", "python3 -m unittest discover -s tests"},
		{files{"pom.xml": ""}, "", "mvn --batch-mode test"},
		{files{"build.gradle.kts": "", "gradlew": ""}, "", "sh ./gradlew --no-daemon test"},
		{files{"Gemfile": "", ".rspec": ""}, "bundle install", "bundle exec rspec"},
		{files{"Gemfile": "", "Rakefile": "Rake::TestTask.new"}, "bundle install", "bundle exec rake test"},
		{files{"Makefile": "all:\r\ncheck test: all\r\n"}, "", "make test"},
		{files{"Makefile": ".PHONY: test\ntest := 1\nunit-test:\n"}, "", ""},
	} {
		s, _ := start(t, c.files, "")
		got := []string{strings.Join(s.Setup, "; "), strings.Join(s.Verify, "; ")}
		if diff := cmp.Diff([]string{c.setup, c.verify}, got); diff != "" {
			t.Errorf("%v (-want +got):\n%s", c.files, diff)
		}
	}
}

func TestTheWorkflowPassesTheAgentsKey(t *testing.T) {
	t.Parallel()
	keys := map[string][2]string{
		"claude-code": {"anthropic-api-key", "ANTHROPIC_API_KEY"}, "opencode": {"anthropic-api-key", "ANTHROPIC_API_KEY"},
		"codex": {"openai-api-key", "OPENAI_API_KEY"}, "gemini": {"gemini-api-key", "GEMINI_API_KEY"},
	}
	var action struct{ Inputs map[string]yaml.Node }
	data, err := os.ReadFile("../../../action.yml")
	if err != nil || yaml.Unmarshal(data, &action) != nil {
		t.Fatalf("action.yml is unreadable: %v", err)
	}
	for _, name := range agents.Names() {
		s, text := start(t, files{}, name)
		var workflow struct {
			Jobs map[string]struct {
				Steps []struct{ With map[string]string }
			}
		}
		if err := yaml.Unmarshal(text, &workflow); err != nil {
			t.Fatal(err)
		}
		want := map[string]string{"prompt": "${{ inputs.prompt }}"}
		if key, ok := keys[name]; ok {
			want[key[0]] = "${{ secrets." + key[1] + " }}"
		}
		if diff := cmp.Diff(want, workflow.Jobs["glovebox"].Steps[1].With); diff != "" || s.Agent != name {
			t.Errorf("%s: agent = %s, inputs (-want +got):\n%s", name, s.Agent, diff)
		}
		for input := range want {
			if _, ok := action.Inputs[input]; !ok {
				t.Errorf("action.yml has no input %s", input)
			}
		}
	}
}

func TestTheWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude-code", "command"} {
		_, text := start(t, files{}, name)
		actionlint(t, text)
	}
}

func actionlint(t *testing.T, workflow []byte) {
	t.Helper()
	lint := exec.CommandContext(t.Context(), "../../../.cache/bin/actionlint", "-")
	lint.Stdin = bytes.NewReader(workflow)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint, which `make setup` installs: %v\n%s", err, output)
	}
}

func TestTheWorkflowListensForTheDefaultTriggers(t *testing.T) {
	t.Parallel()
	s, text := start(t, files{}, "")
	var workflow struct {
		Jobs map[string]struct{ If string }
	}
	if err := yaml.Unmarshal(text, &workflow); err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{s.Trigger, s.TriggerLabel, marker.Prefix} {
		if condition := workflow.Jobs["glovebox"].If; !strings.Contains(condition, "'"+word+"'") {
			t.Errorf("if = %q, want %q in it", condition, word)
		}
	}
	if bytes.Contains(text, []byte("concurrency:")) {
		t.Error("a concurrency group would hold back or cancel commands")
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	if _, err := starter.Files(files{}.repo(), "claude"); err == nil || !strings.Contains(err.Error(), `did you mean "claude-code"`) {
		t.Errorf("unknown agent: error = %v", err)
	}
	if _, err := starter.Files(files{"package.json": "{"}.repo(), ""); err == nil || !strings.Contains(err.Error(), "reading package.json") {
		t.Errorf("broken manifest: error = %v", err)
	}
}
