package e2e

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fakecloud "github.com/glovebox/glovebox/internal/dev/fake/cloud"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

var inVertex = []string{"GOOGLE_CLOUD_PROJECT=" + fakecloud.GoogleProject, "GOOGLE_CLOUD_LOCATION=" + fakecloud.GoogleLocation}

// behindCloud replaces the model with one behind a cloud's front end, whose first credential expires after the first turn.
// It returns the variables that every program of the test needs.
func (w *world) behindCloud(name contract.Cloud, steps ...step) (*fakecloud.Server, []string) {
	w.Model = fakemodel.New("", steps...)
	cloud := fakecloud.Start(w.T, name, w.Model)
	cloud.ExpireAfter(1)
	w.ModelURL = cloud.URL
	env := slices.Concat(cloud.Env(), inVertex)
	if name == contract.Azure {
		env = append(env, cloud.TrustEnv())
	}
	return cloud, env
}

// lookForCredentials is an agent that searches its sandbox for the start of anything that a stand-in issues or takes.
func lookForCredentials() []step {
	search := secretSearch(map[string]string{
		"credential": "issued-", "request-token": fakecloud.OIDCRequestToken, "client-secret": fakecloud.AzureSecret, "canary": "HTTPS_PROXY=",
	})
	return []step{{Shell: search + " > found.txt; ls -A >> found.txt"}, {Say: "Done."}}
}

// wantRenewedAndSealed checks a run of lookForCredentials behind a cloud.
func wantRenewedAndSealed(t *testing.T, p *process, cloud *fakecloud.Server, wantCost float64) {
	t.Helper()
	result := p.Succeeds().Result()
	equal(t, "refused requests", cloud.Refusals(), 1)
	equal(t, "turns", result.Turns, 2)
	equal(t, "usage", result.TokenUsage, contract.TokenUsage{InputTokens: 200, OutputTokens: 40, CacheReadTokens: 80})
	if result.CostUSD == nil || math.Abs(*result.CostUSD-wantCost) > 1e-9 {
		t.Errorf("the cost of %s is not %g: %s", result.Model, wantCost, p.Text())
	}
	equal(t, "refused hosts", result.RefusedHosts, nil)
	equal(t, "files changed", result.FilesChanged, []string{"/work/found.txt"})
	contains(t, "the findings", p.Patch(), "canary in /proc")
	lacks(t, "the findings", p.Patch(), "credential in", "request-token in", "client-secret in", "gha-creds", "service.json")
	lacks(t, "the log", p.Text(), "issued-")
}

// What two turns cost at the list prices of the agents' default models.
const (
	opusCost   = 2 * (100*4 + 20*20 + 40*0.2) / 1e6
	astraCost  = 2 * (100*8 + 20*40 + 40*0.4) / 1e6
	geminiCost = 2 * (100*2 + 20*12 + 40*0.2) / 1e6
)

// Each pair of agent and provider signs in once with OIDC, in the Action. Both ways to do so at Google are among them.
func TestActionSignsInWithNoStoredKey(t *testing.T) {
	t.Parallel()
	azure := func(agent string) inputs {
		return inputs{"agent": agent, "client-id": fakecloud.AzureClient, "tenant-id": fakecloud.AzureTenant}
	}
	for name, c := range map[string]struct {
		cloud contract.Cloud
		given inputs
		cost  float64
	}{
		"claude-code at anthropic": {contract.Direct, inputs{
			"anthropic-federation-rule-id": fakecloud.AnthropicRule, "anthropic-organization-id": fakecloud.AnthropicOrganization,
			"anthropic-service-account-id": fakecloud.AnthropicServiceAccount, "anthropic-workspace-id": fakecloud.AnthropicWorkspace,
		}, opusCost},
		"claude-code on bedrock": {contract.Bedrock, inputs{"role-to-assume": fakecloud.AWSRole, "aws-region": fakecloud.AWSRegion}, opusCost * 1.1},
		"claude-code on vertex":  {contract.Vertex, inputs{"workload-identity-provider": fakecloud.GoogleProvider}, opusCost * 1.1},
		"claude-code on azure":   {contract.Azure, azure("claude-code"), opusCost},
		"codex on azure":         {contract.Azure, azure("codex"), astraCost},
		"gemini on vertex": {contract.Vertex, inputs{
			"agent": "gemini", "workload-identity-provider": fakecloud.GoogleProvider, "service-account": fakecloud.GoogleServiceAccount,
		}, geminiCost},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": ""})
			cloud, env := w.behindCloud(c.cloud, lookForCredentials()...)
			s := w.Step(c.given)
			maps.Copy(s.Inputs, inputs{"provider": string(c.cloud), "anthropic-api-key": "", "prompt": "Look.", "publish": "summary", "max-cost-usd": "1"})
			s.Env = append(env, cloud.OIDCEnv()...)
			wantRenewedAndSealed(t, w.action(s), cloud, c.cost)
		})
	}
}

func TestFilesOfGooglesSignInStayOutside(t *testing.T) {
	t.Parallel()
	for file, content := range map[string]func(*fakecloud.Server) string{
		"gha-creds-5f1c2e7a9b3d4c60.json": (*fakecloud.Server).GoogleActionFile,
		"service.json":                    (*fakecloud.Server).GoogleKeyFile,
	} {
		t.Run(file, func(t *testing.T) {
			w := newWorld(t, files{"a": ""})
			cloud, env := w.behindCloud(contract.Vertex, lookForCredentials()...)
			w.Write(files{file: content(cloud)})
			s := w.Step(inputs{"provider": "vertex", "prompt": "Look."})
			s.Env = append(env, "GOOGLE_APPLICATION_CREDENTIALS="+filepath.Join(w.Dir, file))

			p := w.action(s)

			wantRenewedAndSealed(t, p, cloud, opusCost*1.1)
			equal(t, "the pull request's files", strings.Count(w.OnlyPull().Body, ".json`"), 0)
			equal(t, "the file", w.Read(file), content(cloud))
		})
	}
}

func TestTerminalUsesACloudsUsualVariables(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	cloud, env := w.behindCloud(contract.Bedrock, lookForCredentials()...)
	doctor := func() *process { return w.glovebox("doctor", "--provider", "bedrock", "--model-url", w.ModelURL) }

	w.env = append(slices.Clone(env), cloud.AWSContainerEnv()...)
	wantRenewedAndSealed(t, w.run("--provider", "bedrock", "Look."), cloud, opusCost*1.1)
	doctor().Succeeds().Logs("✓ key")

	w.env = append(env, "AWS_REGION="+fakecloud.AWSRegion)
	doctor().Exits(1).Logs("✗ key", "aws sso login")
}

func TestBotUsesItsOperatorsCloud(t *testing.T) {
	w := newBotWorld(t, "")
	cloud, env := w.behindCloud(contract.Azure, step{Shell: "echo 2026 > date.txt"}, step{Say: "Done."})
	w.defaults, w.limits = "provider: azure", "models: [claude-opus-5-6], max-cost-usd: 1"
	b := w.serve(append(env, fakecloud.AzureSecretEnv()...)...)

	b.hears(w.newIssue(), "/agent fix the year")
	b.await("run reported", 1)

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"date.txt": "2026\n"}})
	equal(t, "refused requests", cloud.Refusals(), 1)
	lacks(t, "the log", b.Text(), "issued-", fakecloud.AzureSecret)
}

func TestALoopThatGeminiAbortsIsAFailure(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Shell: "echo again >> work.txt"})
	p := w.run("--agent", "gemini", "--max-turns", "20", "Work.").Fails(contract.CauseAgent, "repeating itself")
	contains(t, "the patch", p.Patch(), "+again")
}

func TestCodexSearchesOnAFullNetwork(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Tool: "exec", Input: `text(await tools.web__run({search_query: [{q: "zebras"}]}));`}, step{Say: "Done."})
	result := w.run("--agent", "codex", "--network", "full", "Search.").Succeeds().Result()
	contains(t, "what the model was told", w.toldModel(), fakemodel.SearchResult)
	equal(t, "turns", result.Turns, 2)
}

func TestOpencodeRecoversFromAPromptThatIsTooLong(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Shell: "echo made > made.txt"}, step{Say: "Done."})
	w.Model.RefuseOnce(2, step{Status: 400, Message: "prompt is too long: 1000001 tokens > 1000000 maximum"})
	p := w.run("--agent", "opencode", "Work.").Succeeds().Logs("prompt is too long")
	equal(t, "summary", p.Result().ChangesSummary, "Done.")
}

func TestCommandsGetMoreThanTwoMinutesUnlessEnvSaysOtherwise(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Shell: "echo $BASH_DEFAULT_TIMEOUT_MS $BASH_MAX_TIMEOUT_MS > limits.txt"}, step{Say: "Done."})
	contains(t, "the patch", w.run("--env", "BASH_MAX_TIMEOUT_MS=7200000", "Look.").Succeeds().Patch(), "+540000 7200000\n")
}

func TestLongCommandsMayFinish(t *testing.T) {
	if !*full {
		t.Skip("it takes over two minutes, so it needs -full")
	}
	w := newWorld(t, files{"suite.sh": "sleep 130; echo passed > tests.txt\n"})
	w.Script(step{Shell: "bash ./suite.sh"}, step{Say: "Done."})
	runs := map[string]*process{}
	for _, agent := range []string{"claude-code", "codex", "gemini", "opencode"} {
		runs[agent] = w.run("--agent", agent, "Test.")
	}
	for agent, p := range runs {
		equal(t, "the files that "+agent+" changed", p.Succeeds().Result().FilesChanged, []string{"/work/tests.txt"})
	}
}

func TestForkWithoutACloudsCredentialIsSkipped(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	fork := w.Repo.Fork("outsider")
	fork.Commit("main", change{Write: files{"a": "fork\n"}})
	pull := w.Repo.OpenPull(fakegithub.Pull{HeadRepo: fork, Head: "main", Title: "From a fork"})
	_, env := w.behindCloud(contract.Vertex)
	review := func(eventName string) *process {
		s := w.Step(inputs{"provider": "vertex", "mode": "review"})
		s.Event, s.Payload, s.Env = eventName, w.Repo.PullEvent(pull.Number, "opened", w.Repo.Owner).Payload, env
		return w.action(s)
	}

	equal(t, "status", review("pull_request").Succeeds().Logs("no credential for the model").Outputs()["status"], "skipped")
	review("pull_request_target").Fails(contract.CauseAuth, "google-github-actions/auth")
}

func TestLastingSandboxKeepsItsCloud(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	cloud, env := w.behindCloud(contract.Vertex, step{Shell: "echo by-claude > made.txt"}, step{Say: "Finished_the_job."})
	keyFile := filepath.Join(w.home, "key.json")
	must(t, os.WriteFile(keyFile, []byte(cloud.GoogleKeyFile()), 0o600))
	w.env = append(env, "GOOGLE_APPLICATION_CREDENTIALS="+keyFile)
	b := w.create("--agent", "claude-code", "--provider", "vertex")

	b.do("exec", "claude", "--print", "--allowedTools", "Bash", "--", "Make the file.").Succeeds().Logs("Finished_the_job.")

	contains(t, "the diff", b.stdout("diff"), "+by-claude")
	equal(t, "refused requests", cloud.Refusals(), 1)
}
