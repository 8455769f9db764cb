package e2e

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// fixDate is a two-turn job for a real agent.
func fixDate(w *world) change {
	w.Script(
		step{Shell: `sed -i s/2025/2026/ date.txt && printf '%s' '{"title":"Fix the year","description":"The year was **wrong**."}' > ~/.glovebox/answer.json`},
		step{Say: "Done."},
	)
	return change{Write: files{"date.txt": "2026\n"}}
}

func TestActionOpensPullRequest(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	want := fixDate(w)

	p := w.action(w.Step(inputs{"prompt": "Fix the failing date test."})).Succeeds()

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", want)
	equal(t, "parents", w.Repo.Show(pull.HeadCommit).Parents, []string{w.Head})
	equal(t, "title", pull.Title, "Fix the year")
	facts := []string{"The year was **wrong**.", "> Fix the failing date test.", "| `date.txt` | edited | +1 −1 |", "Not verified", "Claude Code 2.", "2 turns", "240 tokens"}
	contains(t, "the pull request", pull.Body, facts...)
	contains(t, "the summary", p.Summary(), append(facts, pull.URL, "App token")...)

	outputs := p.Outputs()
	if !strings.HasPrefix(outputs["cost-usd"], "0.00") || strings.Trim(outputs["cost-usd"], "0.") == "" {
		t.Errorf("cost-usd = %q, want a fraction of a cent", outputs["cost-usd"])
	}
	equal(t, "outputs", outputs, map[string]string{
		"status": "success", "summary": "The year was **wrong**.", "changed": "true", "files-changed": `["date.txt"]`, "verified": "",
		"branch": pull.Head, "commit": pull.HeadCommit, "pull-request-number": "1", "pull-request-url": pull.URL,
		"tokens": "240", "structured-output": "", "screenshots": "[]", "attempt-patches": "",
		"cost-usd": outputs["cost-usd"], "result-file": outputs["result-file"], "patch-file": outputs["patch-file"],
	})
	equal(t, "usage", p.Result().TokenUsage, contract.TokenUsage{InputTokens: 200, OutputTokens: 40, CacheReadTokens: 80})
	contains(t, "the patch", p.Patch(), "+2026")
	equal(t, "git status", w.Git("status", "--porcelain"), "")
}
