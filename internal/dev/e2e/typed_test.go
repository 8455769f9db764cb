package e2e

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"golang.org/x/text/encoding/unicode"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestPunctuationDoesNotMakeAQuestionPush(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.OpenIssue("Why?")
	w.Answers("echo b > b", `{"description": "Because of line 3."}`)

	for _, command := range []string{"/agent ask:why", "/agent ask：为什么会失败"} {
		w.Says(issue, command).Succeeds()
		w.WantNothingPushed()
		contains(t, "the reply", w.LastReply(issue), "Because of line 3.")
	}
}

func TestPromptInUTF16IsDecoded(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	prompt, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("echo café 語 > b\r\n")
	must(t, err)
	w.Write(files{"prompt.txt": prompt})

	contains(t, "the patch", w.runPiped(prompt, "--agent", "command").Succeeds().Patch(), "+café 語\n")
	contains(t, "the patch", w.run("--agent", "command", "--prompt-file", "prompt.txt").Succeeds().Patch(), "+café 語\n")
}

func TestTextInWindows1252IsRefused(t *testing.T) {
	const text = "Fix the menu.\r\nIt should say caf\xe9."
	const cause = "is not UTF-8 (line 2 has the byte 0xE9"
	w := newWorld(t, files{"old.txt": text})

	w.run("--prompt-file", "old.txt").Fails(contract.CauseSettings, "`prompt-file` names old.txt", cause, "save it as UTF-8")
	w.runPiped(text).Fails(contract.CauseSettings, "standard input", cause, "iconv")
	w.run(text).Fails(contract.CauseSettings, "prompt", cause)
	w.run("--output-schema", "old.txt", "Fix it.").Fails(contract.CauseSettings, "`output-schema` names old.txt", cause)
	w.Write(files{"CLAUDE.md": text})
	w.run("Fix it.").Fails(contract.CauseSettings, "CLAUDE.md", cause)
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestLongThreadLosesItsOldestComments(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.OpenIssue("Why?")
	for i := range 3100 {
		w.Repo.Comment(issue, "stranger", fmt.Sprintf("Remark %d.", i))
	}
	w.Script(step{Say: "Because of line 3."})

	// The command and the run's own comment count too.
	p := w.Says(issue, "/agent ask why").Succeeds()
	contains(t, "the reply", w.LastReply(issue), "was not given the oldest 102 comments")
	contains(t, "the summary", p.Summary(), "was not given the oldest 102 comments")
	contains(t, "what the model was told", w.toldModel(), "Remark 3099.")

	w.Says(issue, "/agent retry").Succeeds()
	contains(t, "the reply", w.LastReply(issue), "Because of line 3.", "the oldest 104 comments")
}

func TestKeyGoesOnlyToItsOwnProvidersAddress(t *testing.T) {
	const openAIKey = "sk-test-openai-5b8e02c7d1a94f36"
	w := newWorld(t, files{configFile: "tasks: {two: {steps: [{prompt: First.}, {agent: codex, prompt: Second.}]}, other: {agent: codex}}\n"})
	issue := w.OpenIssue("Why?")
	askCodex := func(modelURL string) *process {
		comment := w.Repo.Comment(issue, owner, "/agent ask --agent codex why")
		return w.action(w.On(comment, inputs{"openai-api-key": openAIKey, "model-url": modelURL}))
	}

	askCodex(w.ModelURL).Fails(contract.CauseSettings, "serves only anthropic", "`openai=URL`")
	contains(t, "the reply", w.LastReply(issue), "`openai=URL`")
	w.run("--task", "two").Fails(contract.CauseSettings, "`openai=URL`")
	w.newBox().do("create", "--task", "other", "--model-url", w.ModelURL).Exits(1).Logs("`openai=URL`")

	openAI := fakemodel.New(openAIKey, step{Say: "Because of line 3."})
	server := httptest.NewServer(openAI)
	t.Cleanup(server.Close)
	askCodex("anthropic=" + w.ModelURL + "\nopenai=" + server.URL).Succeeds()
	contains(t, "the reply", w.LastReply(issue), "Because of line 3.")
	equal(t, "requests to Anthropic's address", len(w.Model.Requests()), 0)

	w.glovebox("doctor", "--task", "two", "--model-url", w.ModelURL).Exits(1).Logs(`step "step 2"`, "`openai=URL`")
}

func TestDescriptionClosesOnlyTheRunsIssue(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.OpenIssue("Add b.")
	w.Answers("echo b > b", "{\"title\": \"Small fixes\", \"description\": \"#6 is next. This `fixes #5`.\"}")

	w.action(w.On(w.Repo.Comment(issue, owner, "/agent"), inputs{"verify": "echo closes acme/app#4"})).Succeeds()

	pull := w.OnlyPull()
	contains(t, "the description", pull.Body, fmt.Sprintf("Closes #%d.", issue), "<code>fixes &#x23;5</code>", "closes &#x61;cme/app#4")
	lacks(t, "what a squash merge commits", pull.Body+w.Repo.Show(pull.HeadCommit).Message, "fixes #5", "closes acme/app#4", "fixes\n\n#6")
}

func TestRepositoryCannotSendAKeyToTheOperatorsAddress(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{configFile: "defaults: {agent: codex}\n"}})
	w.Script(step{Say: "Because of line 3."})
	b, issue := w.serve("OPENAI_API_KEY="+modelKey), w.newIssue()

	b.hears(issue, "/agent ask why")
	b.await("run reported", 1)
	equal(t, "model requests", len(w.Model.Requests()), 0)

	b.hears(issue, "/agent ask --agent claude-code why")
	b.await("run reported", 2)
	w.wantOutcomes(issue, "operator to write `anthropic=URL` and `openai=URL`", "Because of line 3.")
}
