package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const modelURL = "http://127.0.0.1:18080"

func site() agent.Site {
	return agent.Site{Install: "/agents/x", Node: "/ours/node", Home: "/home/agent", ModelURL: modelURL}
}

func launch(t *testing.T, d agent.Driver, task contract.Task) agent.Launch {
	t.Helper()
	task.Dir = contract.WorkDir
	l, err := d.Launch(task, site())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// contents is the text of all the files, with each run of white space as one space.
func contents(l agent.Launch) string {
	var words []string
	for _, file := range l.Files {
		words = append(words, strings.Fields(string(file.Content))...)
	}
	return strings.Join(words, " ")
}

func checkHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %.100q in %.2000q", part, text)
		}
	}
}

func file(path, content string) contract.File {
	return contract.File{Path: path, Content: []byte(content)}
}

func TestNothingLongTravelsInAnArgumentOrVariable(t *testing.T) {
	t.Parallel()
	long := func(letter string) string { return strings.Repeat(letter, 200<<10) }
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		l := launch(t, d, contract.Task{
			Prompt: long("p"), Instructions: long("i"), Args: []string{"--flag", "two words"},
			MCPServers: map[string]contract.MCPServer{"s": {Command: long("m")}},
		})
		process := strings.Join(slices.Concat(l.Argv, l.Env), " ")
		if len(process) > 2<<10 {
			t.Errorf("arguments and variables take %d bytes", len(process))
		}
		if l.Stdin != long("p") {
			t.Error("stdin is not the prompt")
		}
		if got := l.Argv[len(l.Argv)-2:]; !slices.Equal(got, []string{"--flag", "two words"}) {
			t.Errorf("last arguments = %q, want the task's", got)
		}
		checkHas(t, process+contents(l), long("i"), long("m"), contract.PlaceholderKey, modelURL, d.Info().DefaultModel)
	})
}

func TestClaudeHoldsOneKindOfCredential(t *testing.T) {
	t.Parallel()
	for _, oauth := range []bool{false, true} {
		env := launch(t, driver(t, "claude-code"), contract.Task{OAuth: oauth}).Env
		if slices.Contains(env, "CLAUDE_CODE_OAUTH_TOKEN="+contract.PlaceholderKey) != oauth ||
			slices.Contains(env, "ANTHROPIC_API_KEY="+contract.PlaceholderKey) == oauth {
			t.Errorf("with OAuth %t, variables = %q", oauth, env)
		}
	}
}

func TestWebToolsAreOffUnlessAllowed(t *testing.T) {
	t.Parallel()
	off := map[string]string{
		"claude-code": `"WebSearch"`,
		"codex":       `web_search = "disabled"`,
		"gemini":      `["google_web_search", "web_fetch"] decision = "deny"`,
		"opencode":    `"websearch": "deny"`,
	}
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		for _, allowed := range []bool{false, true} {
			if text := contents(launch(t, d, contract.Task{WebTools: allowed})); strings.Contains(text, off[d.Info().Name]) == allowed {
				t.Errorf("with WebTools %t, files = %s", allowed, text)
			}
		}
	})
}

func TestMCPServersAreTranslated(t *testing.T) {
	t.Parallel()
	task := contract.Task{MCPServers: map[string]contract.MCPServer{
		"db":  {Command: "srv", Args: []string{`a"b`}, Env: map[string]string{"K": "v"}},
		"web": {Type: "HTTP", URL: "http://localhost:1/mcp", Headers: map[string]string{"H": "v"}},
	}}
	same := []string{
		`"db": { "type": "stdio", "command": "srv", "args": [ "a\"b" ], "env": { "K": "v" } }`,
		`"web": { "type": "http", "url": "http://localhost:1/mcp", "headers": { "H": "v" } }`,
	}
	want := map[string][]string{
		"claude-code": same,
		"gemini":      same,
		"codex": {
			`[mcp_servers."db"] command = "srv" args = ["a\u0022b"] env = {"K" = "v"} env_vars = ["HTTP_PROXY"`,
			`[mcp_servers."web"] url = "http://localhost:1/mcp" http_headers = {"H" = "v"}`,
		},
		"opencode": {
			`"db": { "type": "local", "command": [ "srv", "a\"b" ], "environment": { "K": "v" } }`,
			`"web": { "type": "remote", "url": "http://localhost:1/mcp", "headers": { "H": "v" } }`,
		},
	}
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		checkHas(t, contents(launch(t, d, task)), want[d.Info().Name]...)
	})
}

func TestBadMCPServersAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		agent  string
		server contract.MCPServer
		reason string
	}{
		{"claude-code", contract.MCPServer{}, `MCP server "s" in mcp-config: give it either "command" or "url"`},
		{"gemini", contract.MCPServer{Command: "c", URL: "u"}, "give it either"},
		{"opencode", contract.MCPServer{Type: "http", Command: "c"}, `type "http" does not fit`},
		{"codex", contract.MCPServer{Type: "sse", URL: "u"}, "Codex cannot use type sse"},
	} {
		_, err := driver(t, c.agent).Launch(contract.Task{MCPServers: map[string]contract.MCPServer{"s": c.server}}, site())
		checkRefusal(t, err, c.reason)
	}
}

func TestOnlyTheTasksOwnCommandsExpand(t *testing.T) {
	t.Parallel()
	extensions := []contract.File{file(".claude/skills/tidy/SKILL.md", "Sweep."), file(".claude/commands/git/ci.md", "Commit.")}
	stdin := func(t *testing.T, name, prompt string) string {
		return launch(t, driver(t, name), contract.Task{Prompt: prompt, Extensions: extensions}).Stdin
	}
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		for _, prompt := range []string{"/clear", "\ufeff \n/clear", "/tidy-up", "/usr/bin/env is missing"} {
			if got := stdin(t, d.Info().Name, prompt); got != "The request is:\n\n"+prompt {
				t.Errorf("%q became %q", prompt, got)
			}
		}
	})
	for _, prompt := range []string{"/tidy src", "/git:ci"} {
		if got := stdin(t, "claude-code", " "+prompt+"\r\n"); got != prompt {
			t.Errorf("%q became %q", prompt, got)
		}
	}
	for _, name := range []string{"codex", "gemini", "opencode"} {
		checkHas(t, stdin(t, name, "/tidy\r\nsrc"), "/skills/tidy.", "<skill>\nSweep.\n</skill>\n\nsrc")
	}
}

func TestGeminiGetsAtSignsThroughACommand(t *testing.T) {
	t.Parallel()
	l := launch(t, driver(t, "gemini"), contract.Task{Prompt: "Mail a@b.c"})
	defined := slices.ContainsFunc(l.Files, func(f contract.File) bool { return f.Path == ".gemini/commands/request.toml" })
	if l.Stdin != "/request Mail a@b.c" || !defined {
		t.Errorf("stdin = %q, command defined = %t", l.Stdin, defined)
	}
}

func TestExtensionsStayInTheirFolders(t *testing.T) {
	t.Parallel()
	task := contract.Task{Extensions: []contract.File{
		{Path: ".claude/skills/a/run.sh", Content: []byte("wanted"), Executable: true},
		file(".claude/settings.json", "stray"),
		file(".claude/hooks/x.sh", "stray"),
		file(".claude/skills/../settings.json", "stray"),
	}}
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		l := launch(t, d, task)
		if strings.Contains(contents(l), "stray") {
			t.Errorf("a stray file was installed: %s", contents(l))
		}
		if !slices.ContainsFunc(l.Files, func(f contract.File) bool { return strings.HasSuffix(f.Path, "/skills/a/run.sh") && f.Executable }) {
			t.Error("the skill's script was not installed as a program")
		}
	})
}

func TestTwoSkillsWithOneNameDoNotMix(t *testing.T) {
	t.Parallel()
	text := contents(launch(t, driver(t, "codex"), contract.Task{Extensions: []contract.File{
		file(".claude/skills/a/notes.md", "second-choice"), file(".agents/skills/a/SKILL.md", "first-choice"),
	}}))
	checkHas(t, text, "first-choice", "/home/agent/.agents/skills/a/SKILL.md")
	if strings.Contains(text, "second-choice") {
		t.Error("both skills were installed")
	}
}

func TestFrontMatterLosesHooksAndServers(t *testing.T) {
	t.Parallel()
	const body = "---\nname: a\ndescription: |\n  hooks: text\n---\nhooks: text\n---\n"
	for _, c := range []struct{ document, want string }{
		{"---\nhooks:\n  Stop:\n\n# why\n    - command: x\nname: a\n---\nBody", "---\nname: a\n---\nBody"},
		{"\ufeff---\r\nname: a\r\n\"mcpServers\" :\r\n- s\r\n---\r\nBody", "---\r\nname: a\r\n---\r\nBody"},
		{"---\nhooks: {\n  a: b\n}\n---\n", "---\n---\n"},
		{body, body},
		{"hooks: text\n", "hooks: text\n"},
		{"---\nhooks: no end\n", "---\nhooks: no end\n"},
		{"", ""},
	} {
		const path = ".claude/agents/a.md"
		files := launch(t, driver(t, "claude-code"), contract.Task{Extensions: []contract.File{file(path, c.document)}}).Files
		i := slices.IndexFunc(files, func(f contract.File) bool { return f.Path == path })
		if got := string(files[i].Content); got != c.want {
			t.Errorf("%q became %q, want %q", c.document, got, c.want)
		}
	}
}

func TestCommandRunsItsScript(t *testing.T) {
	t.Parallel()
	for title, c := range map[string]struct {
		script, path, output string
		exitCode             int
	}{
		"as saved on Windows": {"\ufeffecho \"$1\"\r\necho b\r\n", os.Getenv("PATH"), "two words\nb\n", 0},
		"failure in a pipe":   {"false | true\necho late", os.Getenv("PATH"), "", 1},
		"no bash":             {"false | true\necho a\n(exit 7)\necho late", t.TempDir(), "a\n", 7},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			l, err := driver(t, "command").Launch(contract.Task{Prompt: c.script, Args: []string{"two words"}}, agent.Site{Home: home})
			if err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(home, l.Files[0].Path), l.Files[0].Content, 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), l.Argv[0], l.Argv[1:]...)
			cmd.Env = []string{"PATH=" + c.path}
			output, err := cmd.CombinedOutput()
			if string(output) != c.output || cmd.ProcessState.ExitCode() != c.exitCode {
				t.Errorf("output = %q, %v; want %q and exit code %d", output, err, c.output, c.exitCode)
			}
		})
	}
}
