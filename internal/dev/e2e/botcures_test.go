package e2e

import (
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// onlyCure gives a command to the bot, and returns its one comment, which must give no advice about a workflow's inputs.
func (b *bot) onlyCure(command string) string {
	b.T.Helper()
	issue := b.w.newIssue()
	reported := len(linesOf(b.process, "run reported"))
	b.hears(issue, command)
	b.await("run reported", reported+1)
	b.w.wantOutcomes(issue, "Glovebox failed")
	comment := b.w.outcomes(issue)[0]
	lacks(b.T, "the comment", comment, "input", "api-key", "github-token", "permissions:", "app-id", "in a workflow", "in the workflow", "terminal")
	return comment
}

func TestBotNamesTheOperatorsVariableForAKey(t *testing.T) {
	w := newBotWorld(t, "")
	b := w.serve("ANTHROPIC_API_KEY=sk-test-not-the-one-that-the-model-takes")

	contains(t, "for a bad key", b.onlyCure("/agent fix the year"), "the bot operator's variable ANTHROPIC_API_KEY is valid")
	contains(t, "for a missing key", b.onlyCure("/agent --agent gemini fix the year"), "ask its operator to set GEMINI_API_KEY")
}

func TestBotNamesTheAppsMissingPermission(t *testing.T) {
	w := newBotWorld(t, "")
	w.app.Uninstall(w.installation)
	w.app.Permissions.Contents = fakegithub.Read
	w.installation = w.app.Install(w.Repo)

	contains(t, "the comment", w.serve().onlyCure("/agent run edit"), "the App has no such access", "write access to Contents")
	equal(t, "branches", len(w.Repo.Branches()), 1)
}

func TestBotSaysToPushAWorkflowByHand(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": `version: 1
defaults: {agent: command}
tasks:
  protected: {prompt: "mkdir -p .github/workflows; echo on > .github/workflows/ci.yml"}
  allowed: {prompt: "mkdir -p .github/workflows; echo on > .github/workflows/ci.yml", protect: ["!.github/workflows"]}
`}})
	b := w.serve()

	for task, refuser := range map[string]string{"protected": "GitHub would refuse it too", "allowed": "GitHub refused the push"} {
		comment := b.onlyCure("/agent run " + task)
		contains(t, task, comment, refuser, "the bot's App never uses the Workflows permission, so apply the patch and push it yourself", "+on")
		lacks(t, task, comment, "to allow it")
	}
	equal(t, "branches", len(w.Repo.Branches()), 1)
}
