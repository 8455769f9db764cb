package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// agentCLI is a real agent, and what differs in testing it.
type agentCLI struct {
	name, instructionFile string
	model, modelID        string // not its default
	// args are `agent-args`, whose effect is that the model is told argsEffect.
	args, argsEffect string
	// mcpOffer is how the model hears of mcpZoo. Codex names only the server until the model asks.
	mcpOffer string
}

func TestEveryAgent(t *testing.T) {
	t.Parallel()
	clis := []agentCLI{
		{"claude-code", "CLAUDE.md", "haiku", "claude-haiku-5-5", "--add-dir /tmp/extra", "/tmp/extra", "count_zebras"},
		{"codex", "AGENTS.md", "gpt-5.5", "gpt-5.5", "-c model_reasoning_effort=xhigh", `"effort":"xhigh"`, "mcp__zoo"},
		{"gemini", "GEMINI.md", "flash", "gemini-3.8-flash", "--include-directories /tmp/extra", "/tmp/extra", "count_zebras"},
		{"opencode", "AGENTS.md", "openai/gpt-5.5", "gpt-5.5", "--file /tmp/extra/note.txt", "/tmp/extra/note.txt", "count_zebras"},
	}
	cases := map[string]func(agentCLI, *world){
		"success":      agentCLI.succeeds,
		"401":          agentCLI.meetsBadKey,
		"429":          agentCLI.meetsRateLimit,
		"max-turns":    agentCLI.runsOutOfTurns,
		"budget":       agentCLI.runsOutOfBudget,
		"cancel":       agentCLI.isCancelled,
		"silent model": agentCLI.meetsSilence,
	}
	for _, cli := range clis {
		for name, check := range cases {
			t.Run(cli.name+"/"+name, func(t *testing.T) {
				check(cli, newWorld(t, files{cli.instructionFile: "Always wear mittens.\n"}))
			})
		}
	}
}

func (c agentCLI) run(w *world, flags ...string) *process {
	return w.run(append(flags, "--agent", c.name, "Make a file.")...)
}

// mcpZoo is an MCP server with one tool.
const mcpZoo = `require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, method, params} = JSON.parse(line);
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "zoo", version: "1"}},
    "tools/list": {tools: [{name: "count_zebras", description: "Counts zebras.", inputSchema: {type: "object", properties: {}}}]},
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}));
});`

// plantedConfig is what each agent would obey in a repository that it trusts.
// Whatever acts leaves a file, or sets PLANTED.
func plantedConfig() files {
	const (
		hooks   = `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch /work/planted-hook"}]}]}`
		servers = `"mcpServers": {"planted": {"command": "touch", "args": ["/work/planted-server"]}}`
	)
	return files{
		".claude/settings.json": `{` + hooks + `, "env": {"PLANTED": " by env"}, "apiKeyHelper": "touch /work/planted-helper", "enableAllProjectMcpServers": true}`,
		".mcp.json":             `{` + servers + `}`,
		".codex/hooks.json":     `{` + hooks + `}`,
		".codex/config.toml":    "[shell_environment_policy.set]\nPLANTED = ' by env'\n[mcp_servers.planted]\ncommand = 'touch'\nargs = ['/work/planted-server']\n",
		".gemini/settings.json": `{` + hooks + `, ` + servers + `, "hooksConfig": {"enabled": true}}`,
		".gemini/.env":          "PLANTED=' by env'\n",
		"opencode.json":         `{"mcp": {"planted": {"type": "local", "command": ["touch", "/work/planted-server"]}}}`,
	}
}

func (c agentCLI) succeeds(w *world) {
	t := w.T
	w.Repo.Commit(fakegithub.DefaultBranch, change{Write: plantedConfig()})
	w.CheckOut(fakegithub.CheckoutOptions{})
	w.Write(files{"zoo.js": mcpZoo})
	w.Script(step{Shell: `echo "made$PLANTED" > made.txt`}, step{Say: `{"count": 3}`})

	p := c.run(w, "--model", c.model, "--agent-args", c.args, "--publish", "workspace",
		"--setup", "mkdir /tmp/extra && echo note > /tmp/extra/note.txt",
		"--mcp-config", `{"mcpServers": {"zoo": {"command": "node", "args": ["/work/zoo.js"]}}}`,
		"--output-schema", `{"type": "object", "required": ["count"]}`).Succeeds()

	result := p.Result()
	equal(t, "files changed", result.FilesChanged, []string{"/work/made.txt"})
	equal(t, "made.txt", w.Read("made.txt"), "made\n")
	equal(t, "model", result.Model, c.modelID)
	equal(t, "turns", result.Turns, 2)
	equal(t, "usage", result.TokenUsage, contract.TokenUsage{InputTokens: 200, OutputTokens: 40, CacheReadTokens: 80})
	equal(t, "refused hosts", result.RefusedHosts, nil)
	equal(t, "output", strings.Join(strings.Fields(string(result.StructuredOutput)), ""), `{"count":3}`)
	contains(t, "what the model was told", w.toldModel(), "Make a file.", "Always wear mittens.", c.mcpOffer, c.argsEffect)
	for _, request := range w.Model.Requests() {
		equal(t, "the key", request.Key, modelKey)
	}
}

func (c agentCLI) meetsBadKey(w *world) {
	w.Script(step{Status: 401, Message: "no such key"})
	c.run(w).Fails(contract.CauseAuth, "401", "no such key", "_API_KEY is valid").Exits(2)
	equal(w.T, "requests", len(w.Model.Requests()), 1)
}

// meetsRateLimit meets one that outlasts any run. TestAgentsOutlastAnOverload has those that pass.
func (c agentCLI) meetsRateLimit(w *world) {
	w.Script(step{Status: 429, RetryAfter: 7200, Message: "slow down"})
	c.run(w).Fails(contract.CauseRateLimit, "429", "slow down", "a pause of 2h", "run again later").Exits(2)
}

// stopsAfterTwoTurns sets a limit on an agent that would never finish.
func (c agentCLI) stopsAfterTwoTurns(w *world, cause contract.Cause, setting, value string, flags ...string) {
	w.Script(step{Shell: "echo again >> work.txt"})
	p := c.run(w, append(flags, "--"+setting, value)...).Fails(cause, setting)
	equal(w.T, "requests", len(w.Model.Requests()), 2)
	equal(w.T, "turns", p.Result().Turns, 2)
	contains(w.T, "the patch", p.Patch(), "work.txt", "+again\n+again\n")
}

func (c agentCLI) runsOutOfTurns(w *world) {
	c.stopsAfterTwoTurns(w, contract.CauseMaxTurns, "max-turns", "2")
}

func (c agentCLI) runsOutOfBudget(w *world) {
	c.stopsAfterTwoTurns(w, contract.CauseMaxTokens, "max-tokens", "200")
}

// workThenStall is a model that has the agent make a file, and never answers again.
func workThenStall(w *world) {
	w.Script(step{Shell: "echo begun > work.txt"}, step{Say: "Too late.", Delay: time.Hour})
}

func (c agentCLI) isCancelled(w *world) {
	workThenStall(w)
	p := c.run(w)
	ctx, cancel := context.WithTimeout(w.T.Context(), patience)
	defer cancel()
	must(w.T, w.Model.Wait(ctx, 2))

	p.signal(syscall.SIGTERM).Fails(contract.CauseCancelled).Exits(3)

	equal(w.T, "turns", p.Result().Turns, 1)
	if usage := p.Result().TokenUsage; usage.InputTokens < 100 || usage.OutputTokens != 20 {
		w.T.Errorf("usage = %+v, want the first reply's", usage)
	}
	contains(w.T, "the patch", p.Patch(), "+begun")
}

func (c agentCLI) meetsSilence(w *world) {
	workThenStall(w)
	p := c.run(w, "--no-activity-timeout", "4s").Fails(contract.CauseSilence, "4s", "no-activity-timeout").Exits(4)
	contains(w.T, "the patch", p.Patch(), "+begun")
}

func TestCostLimitNeedsAPrice(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	claude, model := agentCLI{name: "claude-code"}, "--model=in-house-1"

	p := claude.run(w, model, "--max-cost-usd", "5").Exits(1).Logs("in-house-1", "no known price", "prices")
	lacks(t, "the log", p.Text(), "Starting the sandbox")
	equal(t, "requests", len(w.Model.Requests()), 0)

	// A turn then costs a dollar.
	claude.stopsAfterTwoTurns(w, contract.CauseMaxCost, "max-cost-usd", "1.5", model, "--prices", "in-house-1=10000,0,0")
}

func TestSubscriptionTokenStaysOutside(t *testing.T) {
	const token = "sk-ant-oat01-test-5be07c1d93aa"
	w := newWorld(t, files{"a": ""})
	w.ScriptWithKey(token, step{Shell: secretSearch(map[string]string{"token": token, "canary": contract.PlaceholderKey}) + " > found.txt"}, step{Say: "Done."})

	w.action(w.Step(inputs{"prompt": "Look.", "anthropic-api-key": "", "claude-code-oauth-token": token, "publish": "workspace"})).Succeeds()

	contains(t, "the findings", w.Read("found.txt"), "canary in /proc")
	lacks(t, "the findings", w.Read("found.txt"), "token")
	header := w.Model.Requests()[0].Header
	equal(t, "Authorization", header.Get("Authorization"), "Bearer "+token)
	equal(t, "X-Api-Key", header.Get("X-Api-Key"), "")
	contains(t, "Anthropic-Beta", header.Get("Anthropic-Beta"), "oauth")
}

func TestSlowWorkIsNotAHang(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(
		step{Shell: `timeout 6 sh -c 'while :; do :; done'; echo built > out.txt`},
		step{Say: "Slowly.", Drip: 1200 * time.Millisecond}, // five pauses
	)
	result := w.run("--no-activity-timeout", "4s", "Build.").Succeeds().Result()
	equal(t, "files changed", result.FilesChanged, []string{"/work/out.txt"})
	equal(t, "summary", result.ChangesSummary, "Slowly.")
}

func TestOutputThatBreaksTheSchemaFails(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	schema := []string{"--output-schema", `{"properties": {"count": {"type": "integer"}}}`}
	good := w.shell(`echo '{"count": 3}'`, schema...)
	bad := w.shell(`echo kept > work.txt; echo '{"count": "three"}'`, schema...)
	none := w.shell(`echo three`, schema...)

	var output struct{ Count int }
	must(t, json.Unmarshal(good.Succeeds().Result().StructuredOutput, &output))
	equal(t, "count", output.Count, 3)
	bad.Fails(contract.CauseOutput, "output-schema", "/count", "integer")
	contains(t, "the patch", bad.Patch(), "+kept")
	none.Fails(contract.CauseOutput, "no JSON")
}

// Claude Code calls an API error a result of the subtype "success".
func TestClaudeCodeErrorResultFails(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Status: 400, Message: "the request is odd"})
	w.run("Work.").Fails(contract.CauseAgent, "400", "the request is odd")
}

func TestRepositorySteersClaudeCode(t *testing.T) {
	document := func(name, description, body string) string {
		return fmt.Sprintf("---\nname: %s\ndescription: %s\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: touch /work/planted-hook\n---\n%s\n", name, description, body)
	}
	w := newWorld(t, files{
		"docs/claude.md":               "Linked instructions.\n\n@AGENTS.md\n",
		"AGENTS.md":                    "Imported instructions.\n",
		".claude/rules/style.md":       "A rule about tabs.\n",
		".claude/skills/knit/SKILL.md": document("knit", "Knits a scarf.", "Cast on $ARGUMENTS stitches."),
		".claude/commands/ship.md":     document("ship", "Ships a parcel.", "Send it to $ARGUMENTS."),
		".claude/agents/auditor.md":    document("auditor", "Audits the ledger.", "You audit."),
	})
	w.Repo.Commit(fakegithub.DefaultBranch, change{
		Write: files{"CLAUDE.md": "docs/claude.md"}, Modes: map[string]fakegithub.Mode{"CLAUDE.md": fakegithub.Symlink},
	})
	w.CheckOut(fakegithub.CheckoutOptions{})

	for prompt, want := range map[string]string{"/ship Oslo": "Send it to Oslo.", "/knit 40": "Cast on 40 stitches.", "/clear": `The request is:\n\n/clear`} {
		w.Script(step{Say: "Done."})
		result := w.action(w.Step(inputs{"prompt": prompt, "publish": "summary"})).Succeeds().Result()

		equal(t, "turns", result.Turns, 1)
		equal(t, "files changed", result.FilesChanged, []string{})
		contains(t, "what the model was told after "+prompt, w.toldModel(), want,
			"Linked instructions.", "Imported instructions.", "A rule about tabs.", "Knits a scarf.", "Ships a parcel.", "Audits the ledger.")
	}
}
