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
	issue := w.openIssue("Why?")
	w.answers("echo b > b", `{"description": "Because of line 3."}`)

	for _, command := range []string{"/agent ask:why", "/agent ask：为什么会失败"} {
		w.says(issue, command).succeeds()
		w.wantNothingPushed()
		contains(t, "the reply", w.lastReply(issue), "Because of line 3.")
	}
}

func TestPromptInUTF16IsDecoded(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	prompt, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("echo café 語 > b\r\n")
	must(t, err)
	w.write(files{"prompt.txt": prompt})

	contains(t, "the patch", w.runPiped(prompt, "--agent", "command").succeeds().patch(), "+café 語\n")
	contains(t, "the patch", w.run("--agent", "command", "--prompt-file", "prompt.txt").succeeds().patch(), "+café 語\n")
}

func TestTextInWindows1252IsRefused(t *testing.T) {
	const text = "Fix the menu.\r\nIt should say caf\xe9."
	const cause = "is not UTF-8 (line 2 has the byte 0xE9"
	w := newWorld(t, files{"old.txt": text})

	w.run("--prompt-file", "old.txt").fails(contract.CauseSettings, "`prompt-file` names old.txt", cause, "save it as UTF-8")
	w.runPiped(text).fails(contract.CauseSettings, "standard input", cause, "iconv")
	w.run(text).fails(contract.CauseSettings, "prompt", cause)
	w.run("--output-schema", "old.txt", "Fix it.").fails(contract.CauseSettings, "`output-schema` names old.txt", cause)
	w.write(files{"CLAUDE.md": text})
	w.run("Fix it.").fails(contract.CauseSettings, "CLAUDE.md", cause)
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestLongThreadLosesItsOldestComments(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.openIssue("Why?")
	for i := range 3100 {
		w.repo.Comment(issue, "stranger", fmt.Sprintf("Remark %d.", i))
	}
	w.script(step{Say: "Because of line 3."})

	// The command and the run's own comment count too.
	p := w.says(issue, "/agent ask why").succeeds()
	contains(t, "the reply", w.lastReply(issue), "was not given the oldest 102 comments")
	contains(t, "the summary", p.summary(), "was not given the oldest 102 comments")
	contains(t, "what the model was told", w.toldModel(), "Remark 3099.")

	w.says(issue, "/agent retry").succeeds()
	contains(t, "the reply", w.lastReply(issue), "Because of line 3.", "the oldest 104 comments")
}

func TestKeyGoesOnlyToItsOwnProvidersAddress(t *testing.T) {
	const openAIKey = "sk-test-openai-5b8e02c7d1a94f36"
	w := newWorld(t, files{configFile: "tasks: {two: {steps: [{prompt: First.}, {agent: codex, prompt: Second.}]}, other: {agent: codex}}\n"})
	issue := w.openIssue("Why?")
	askCodex := func(modelURL string) *process {
		comment := w.repo.Comment(issue, owner, "/agent ask --agent codex why")
		return w.action(w.on(comment, inputs{"openai-api-key": openAIKey, "model-url": modelURL}))
	}

	askCodex(w.ModelURL).fails(contract.CauseSettings, "serves only anthropic", "`openai=URL`")
	contains(t, "the reply", w.lastReply(issue), "`openai=URL`")
	w.run("--task", "two").fails(contract.CauseSettings, "`openai=URL`")
	w.newBox().do("create", "--task", "other", "--model-url", w.ModelURL).exits(1).logs("`openai=URL`")

	openAI := fakemodel.New(openAIKey, step{Say: "Because of line 3."})
	server := httptest.NewServer(openAI)
	t.Cleanup(server.Close)
	askCodex("anthropic=" + w.ModelURL + "\nopenai=" + server.URL).succeeds()
	contains(t, "the reply", w.lastReply(issue), "Because of line 3.")
	equal(t, "requests to Anthropic's address", len(w.Model.Requests()), 0)

	w.glovebox("doctor", "--task", "two", "--model-url", w.ModelURL).exits(1).logs(`step "step 2"`, "`openai=URL`")
}

func TestDescriptionClosesOnlyTheRunsIssue(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.openIssue("Add b.")
	w.answers("echo b > b", "{\"title\": \"Small fixes\", \"description\": \"#6 is next. This `fixes #5`.\"}")

	w.action(w.on(w.repo.Comment(issue, owner, "/agent"), inputs{"verify": "echo closes acme/app#4"})).succeeds()

	pull := w.onlyPull()
	contains(t, "the description", pull.Body, fmt.Sprintf("Closes #%d.", issue), "<code>fixes &#x23;5</code>", "closes &#x61;cme/app#4")
	lacks(t, "what a squash merge commits", pull.Body+w.repo.Show(pull.HeadCommit).Message, "fixes #5", "closes acme/app#4", "fixes\n\n#6")
}

func TestRepositoryCannotSendAKeyToTheOperatorsAddress(t *testing.T) {
	w := newBotWorld(t, "")
	w.repo.Commit("main", change{Write: files{configFile: "defaults: {agent: codex}\n"}})
	w.script(step{Say: "Because of line 3."})
	b, issue := w.serve("OPENAI_API_KEY="+modelKey), w.newIssue()

	b.hears(issue, "/agent ask why")
	b.await("run reported", 1)
	equal(t, "model requests", len(w.Model.Requests()), 0)

	b.hears(issue, "/agent ask --agent claude-code why")
	b.await("run reported", 2)
	w.wantOutcomes(issue, "operator to write `anthropic=URL` and `openai=URL`", "Because of line 3.")
}
