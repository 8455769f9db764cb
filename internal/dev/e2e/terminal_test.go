package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// runPiped starts `glovebox run -` with the prompt on its standard input.
func (w *world) runPiped(prompt string, flags ...string) *process {
	resultFile := filepath.Join(w.T.TempDir(), "result.json")
	cmd := exec.Command(filepath.Join(binDir, "glovebox"), append([]string{"run", "-", "--result-file", resultFile, "--model-url", w.ModelURL}, flags...)...)
	cmd.Dir, cmd.Stdin = w.Dir, strings.NewReader(prompt)
	cmd.Env = append(machineEnv(), "HOME="+w.home, "TMPDIR="+w.tempDir(), "ANTHROPIC_API_KEY="+modelKey)
	p := start(w.T, cmd)
	p.ResultFile = resultFile
	return p
}

// missingEngine is the address of a socket that does not exist.
func (w *world) missingEngine() string { return "unix://" + filepath.Join(w.T.TempDir(), "no.sock") }

func TestTerminalShowsProgressAndAColouredDiff(t *testing.T) {
	w := newWorld(t, files{"a": "old\n"})
	const script = `printf 'working\033]0;title\007\033[2J\n'; echo new > a; printf 'x\033]8;;hidden\007\r-forged\n' > 'b → c'; touch $'d\033[5m'`

	w.env = []string{"FORCE_COLOR=1"}
	p := w.shell(script).Succeeds().Logs(
		"» Starting the sandbox", "│ working", "\x1b[31m-old\x1b[0m", "\x1b[32m+new\x1b[0m", `+x\x1b]8;;hidden`, `\r-forged`, "+++ b/b → c",
		"3 files changed, +2 −1", "glovebox apply")
	lacks(t, "the log", p.Text(), "\x1b]", "\x1b[2J", "\x1b[5m", "\a", "\r")

	w.env = nil
	lacks(t, "a piped log", w.shell(script).Succeeds().Logs("\n+new\n").Text(), "\x1b")
}

func TestHelpHasExamples(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.glovebox("--help").Succeeds().Logs("Examples:", "run", "apply", "init", "validate", "doctor")
	w.glovebox("run", "--help").Succeeds().Logs("Examples:", `glovebox run "`, "--max-turns", "ANTHROPIC_API_KEY", "Exit codes")
	w.glovebox("apply", "--help").Succeeds().Logs("Examples:", "--force")
	w.glovebox("aply").Exits(1).Logs("did you mean `glovebox apply`?")
	w.glovebox("apply", "a", "b").Exits(1).Logs(`"b" is one too many`)
}

func TestWrongFlagsEndWithAResultAndSpendNothing(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.run("--max-turn", "3", "Fix it.").Fails(contract.CauseSettings, "--max-turn", "did you mean --max-turns")
	w.run("--publish", "pr", "--timeout", "5", "Fix it.").Fails(contract.CauseSettings, "--publish", "pull-request", "--timeout")
	w.run("Fix it.", "--model").Fails(contract.CauseSettings, "--model")
	w.run().Fails(contract.CauseSettings, "nothing to do")
	lacks(t, "the log", w.run("--anthropic-api-key=sk-typed-by-hand", "Fix it.").Fails(contract.CauseSettings, "ANTHROPIC_API_KEY").Text(), "sk-typed-by-hand")

	late := w.glovebox("run", "--modell", "opus", "--model-url", w.ModelURL, "--result-file", filepath.Join(w.home, "late.json"), "Fix it.")
	late.ResultFile = filepath.Join(w.home, "late.json")
	late.Fails(contract.CauseSettings, "did you mean --model")
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestPromptsAsPeopleSaveThem(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	const saved = "\ufeffecho one > out\r\necho two >> out\r\n"
	w.Write(files{"task.sh": saved})

	contains(t, "the patch", w.run("--agent", "command", "--prompt-file", "task.sh").Succeeds().Patch(), "b/out\n", "+one\n+two\n")
	contains(t, "the patch", w.runPiped(saved, "--agent", "command").Succeeds().Patch(), "b/out\n", "+one\n+two\n")
	w.run("--prompt-file", "tsak.sh").Fails(contract.CauseSettings, "`prompt-file`", "tsak.sh")
	w.runPiped(strings.Repeat("# a line\r\n", 300_000), "--agent", "command").Fails(contract.CauseSettings, "MiB")
}

func TestLongPromptReachesTheModel(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Script(step{Say: "I have read it all."})
	prompt := "Start " + strings.Repeat("of a long story ", 13_000) + "and its end."

	w.runPiped(prompt).Succeeds().Logs("I have read it all.")

	if !strings.Contains(w.toldModel(), prompt) {
		t.Error("the model did not get the whole prompt")
	}
}

func TestDockerContexts(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	working, err := exec.Command("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output()
	must(t, err)
	config, missing := t.TempDir(), w.missingEngine()
	for name, host := range map[string]string{"working": strings.TrimSpace(string(working)), "stopped": missing} {
		dir := filepath.Join(config, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
		must(t, os.MkdirAll(dir, 0o755))
		must(t, os.WriteFile(filepath.Join(dir, "meta.json"), fmt.Appendf(nil, `{"Name":%q,"Metadata":{},"Endpoints":{"docker":{"Host":%q}}}`, name, host), 0o644))
	}
	must(t, os.WriteFile(filepath.Join(config, "config.json"), []byte(`{"currentContext":"stopped"}`), 0o644))

	w.env = []string{"DOCKER_HOST=", "DOCKER_CONFIG=" + config}
	w.shell("true").Fails(contract.CauseEngine, missing, "docker context use")
	w.env = append(w.env, "DOCKER_CONTEXT=typo")
	w.shell("true").Fails(contract.CauseEngine, `"typo"`, "docker context ls")
	w.env = append(w.env, "DOCKER_CONTEXT=working")
	w.shell("true").Succeeds()
}

func TestPullRequestFromATerminal(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	want := fixDate(w)
	run := func() *process { return w.run("--publish", "pull-request", "Fix the year.") }

	w.Write(files{"draft.txt": "mine\n"})
	run().Fails(contract.CausePublish, "draft.txt", "commit or stash")
	w.userDoes("git add -A; git commit -qm Mine")
	run().Fails(contract.CausePublish, "not on GitHub", "push them first")
	w.userDoes("git reset -q --hard HEAD~; git config user.name Ada; git config user.email ada@example.com")
	w.env = []string{"GITHUB_TOKEN=" + w.Repo.Token(fakegithub.Permissions{Contents: fakegithub.Read})}
	run().Fails(contract.CausePublish, "cannot push", "contents: write")
	w.env = []string{"GITHUB_TOKEN="}
	run().Fails(contract.CausePublish, "GITHUB_TOKEN")
	equal(t, "model requests", len(w.Model.Requests()), 0)
	w.WantNothingPushed()

	w.env = []string{"GITHUB_TOKEN=" + w.Repo.TokenFor("acme", fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write})}
	p := run().Succeeds()
	pull := w.OnlyPull()
	p.Logs(pull.URL)
	w.WantTree(pull.HeadCommit, "main", want)
	equal(t, "the author", w.Repo.Show(pull.HeadCommit).Author, "Ada <ada@example.com>")
	equal(t, "git status", w.Git("status", "--porcelain"), "")
}

func TestInitAndValidate(t *testing.T) {
	w := newWorld(t, files{"package.json": `{"scripts":{"test":"node --test"}}`, "package-lock.json": "{}", ".nvmrc": "24", "examples/go.mod": ""})
	const file = ".github/glovebox.yml"
	w.glovebox("validate").Exits(1).Logs("glovebox init")
	w.glovebox("init", "--agent", "codx").Exits(1).Logs("codex")

	w.glovebox("init").Succeeds().Logs("package.json (npm)", "Node 24  (from .nvmrc)", "npm test  (from package.json)",
		"examples/, because it is an example", "Wrote "+file, "Wrote .github/workflows/")
	contains(t, file, w.Read(file), "#   - npm ci", "setup: [auto]", "#   - npm test", "verify: [auto]")
	w.glovebox("validate").Succeeds().Logs("valid")

	const mistaken = "version: 1\ndefaults:\n  verfy: [npm test]\n"
	w.Write(files{file: mistaken})
	w.glovebox("validate").Exits(1).Logs("glovebox.yml:3", "verfy", "verify")
	w.glovebox("validate", file).Exits(1).Logs("glovebox.yml:3")
	w.glovebox("validate", "typo.yml").Exits(1).Logs("typo.yml")
	lacks(t, "the log", w.glovebox("init").Succeeds().Logs("Kept "+file).Text(), "Read what was written")
	equal(t, file, w.Read(file), mistaken)
}

func TestReadyTasksAreOfferedAddedAndListed(t *testing.T) {
	w := newWorld(t, files{"package.json": `{"scripts":{"test":"node --test"}}`, "package-lock.json": "{}"})
	const file = ".github/glovebox.yml"
	w.glovebox("init", "--tasks", "deps").Exits(1).Logs("choose from dependencies")
	w.glovebox("tasks").Exits(1).Logs("glovebox init")

	w.glovebox("init").Succeeds().Logs("--tasks", "flaky-test")
	w.glovebox("tasks").Succeeds().Logs("no tasks")
	w.glovebox("init", "--tasks", "docs,dependencies").Succeeds().Logs("Added dependencies, docs", "Wrote .github/workflows/glovebox-tasks.yml")

	w.Write(files{file: w.Read(file) + "  mine: {agent: codex}\n  fleet: {schedule: 0 9 1 1 *, timezone: Asia/Tokyo, topics: [go]}\n"})
	w.glovebox("tasks").Succeeds().Logs("command, claude-code", "17 5 * * 1 UTC", "Mon ", "when asked", " 1 Jan 20", "09:00 JST", "topic:go")
}

func TestReadyTasksCanBeRehearsed(t *testing.T) {
	// With no registry in reach, a lock file that is behind its manifest gives npm something to update.
	w := newWorld(t, files{
		"package.json":      `{"name":"app","version":"2.0.0","scripts":{"lint":"true","test":"test -f mended"}}`,
		"package-lock.json": `{"name":"app","version":"1.0.0","lockfileVersion":3,"packages":{"":{"name":"app","version":"1.0.0"}}}`,
		".npmrc":            "offline=true\n",
	})
	w.glovebox("init", "--tasks", "all").Succeeds()

	w.run("--task", "lint", "--network", "none").Exits(0).Logs("nothing to do")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	w.Script(step{Shell: "git diff --quiet || touch mended"}, step{Say: "Mended."})
	contains(t, "the patch", w.run("--task", "dependencies", "--network", "none").Succeeds().Patch(), `"version": "2.0.0"`, "b/mended")
	contains(t, "what the model was told", w.toldModel(), "Run `npm run lint && npm test` first")
}

func TestDoctor(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	doctor := func() *process { return w.glovebox("doctor", "--model-url", w.ModelURL) }
	doctor().Succeeds().Logs("✓ settings", "✓ engine", "✓ image", "Claude Code", "✓ key")

	w.env = []string{"ANTHROPIC_API_KEY=sk-not-the-right-key"}
	lacks(t, "the log", doctor().Exits(1).Logs("✓ image", "✗ key").Text(), "sk-not-the-right-key")
	missing := w.missingEngine()
	w.env = []string{"DOCKER_HOST=" + missing}
	doctor().Exits(1).Logs("✗ engine", missing, "start Docker", "✓ key")
	for _, request := range w.Model.Requests() {
		equal(t, "the method of a request", request.Method, "GET")
	}
}
