package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// newTokenSite returns an entry of registry-credentials, and a script that says whether the sandbox could use it.
func newTokenSite(t *testing.T) (entry, script string) {
	site := newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+registryToken {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return site.URL + "=" + registryToken, "curl -sf " + site.URL + " && echo let-$((1+1))-in || echo kept-$((1+1))-out"
}

func TestAForksCodeGetsNoRegistryCredential(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	entry, script := newTokenSite(t)
	fork := w.Repo.Fork("outsider")
	fork.Commit("main", change{Write: files{"a": "fork\n"}})
	w.Repo.Commit("topic", change{Write: files{"a": "own\n"}})
	runOn := func(pull fakegithub.Pull) *process {
		asked := w.Repo.Comment(w.Repo.OpenPull(pull).Number, owner, "/agent")
		return w.action(w.On(asked, inputs{"agent": "command", "prompt": script, "registry-credentials": entry})).Succeeds()
	}

	forked := runOn(fakegithub.Pull{HeadRepo: fork, Head: "main", Title: "From a fork"})
	contains(t, "the summary", forked.Summary(), "kept-2-out", "could not use `registry-credentials`")
	runOn(fakegithub.Pull{Head: "topic", Title: "Our own"}).Logs("let-2-in", "::add-mask::"+registryToken)
}

func TestBotGivesARegistryCredentialOnlyToAPrivateRepository(t *testing.T) {
	w := newBotWorld(t, "")
	entry, script := newTokenSite(t)
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": "tasks: {look: {agent: command, prompt: '" + script + "'}}"}})
	config := filepath.Join(t.TempDir(), "operator.yml")
	must(t, os.WriteFile(config, []byte("registry-credentials: {packages: {repositories: ['acme/*']}}"), 0o600))
	b := w.serve("GLOVEBOX_CONFIG="+config, "GLOVEBOX_REGISTRY_CREDENTIALS="+entry)
	issue := w.newIssue()

	b.hears(issue, "/agent run look")
	b.await("run reported", 1)
	w.Repo.Configure(fakegithub.Settings{Public: true})
	b.hears(issue, "/agent run look")
	b.await("run reported", 2)

	w.wantOutcomes(issue, "let-2-in", "kept-2-out")
}
