package e2e

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestTheRightOneOfThreeMakersAttemptsIsTaken(t *testing.T) {
	w := newWorld(t, files{"double.sh": "echo $1\n", "tests/zero_test.sh": "sh double.sh 0\n", ".gitignore": "built\n"})
	var urls []string
	for provider, script := range map[string]string{
		"anthropic": `echo 'echo 0' > double.sh; echo 'sh double.sh 1 | grep -x 2' > tests/one_test.sh`,
		"gemini":    `echo 'echo 4' > double.sh; echo 'sh double.sh 2 | grep -x 4' > tests/two_test.sh`,
		"openai":    `printf '# Doubles.\nexpr $1 + $1 || true\n' > double.sh; echo 'sh double.sh 5 | grep -x 10' > tests/five_test.sh`,
	} {
		// Each agent has what `setup` built, and nothing that another agent wrote.
		w.Script(step{Shell: "test -e built && mkdir built/mine ~/mine && { " + script + "; }"}, step{Say: "Done."})
		urls = append(urls, provider+"="+w.ModelURL)
	}
	w.ModelURL = strings.Join(urls, ",")

	p := w.run("--attempts", "claude-code,gemini,codex", "--setup", "mkdir built", "--verify", `for t in tests/*.sh; do sh "$t"; done`,
		"--repair", "0", "--publish", "workspace", "Double it.").Succeeds()

	contains(t, "the script", w.Read("double.sh"), "# Doubles.")
	equal(t, "the weak test", w.Read("tests/two_test.sh"), "(absent)")
	result := p.Result()
	var results []contract.AttemptResult
	for _, attempt := range result.Attempts {
		results = append(results, attempt.Result)
	}
	equal(t, "the results", results, []contract.AttemptResult{contract.AttemptFailsChecks, contract.AttemptVerified, contract.AttemptVerified})
	equal(t, "the agent", result.AgentType, "codex")
	contains(t, "the weak patch", p.Open(result.Attempts[1].PatchFile), "+echo 4")
	p.Logs("[2 gemini] Running Gemini CLI", "Taking attempt 3: it does best on the other attempts' tests", result.Attempts[0].PatchFile)
	equal(t, "attempts that did not run `setup` again", strings.Count(p.Text(), "Set-up is in the snapshot"), 2)
}

func TestBotKeepsItsAttemptsThroughApproval(t *testing.T) {
	w := newPagesWorld(t, "", "defaults: {approval: required}")
	w.env = []string{shortLease}
	w.Script(step{Shell: "cat /proc/sys/kernel/random/uuid > roll.txt"}, step{Say: "Rolled."})
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent --attempts 2 roll the dice")
	page, reader := "/runs/"+b.await("run held for approval", 1)[0].Run, w.visitor("reader")
	reader.wants("GET "+page, http.StatusOK, "It is the first of equals", page+"/attempts/attempt-2.patch")
	first := reader.wants("GET "+page+"/attempts/attempt-1.patch", http.StatusOK, "roll.txt").Body
	second := reader.wants("GET "+page+"/attempts/attempt-2.patch", http.StatusOK, "roll.txt").Body
	lacks(t, "the second patch", second, addedLine(first))
	reader.wants("GET "+page+"/attempts/record.json", http.StatusNotFound)
	lacks(t, "the comment", w.Repo.Comments(issue)[1].Body, "roll.txt", "Rolled.")
	paid := len(w.Model.Requests())

	b.kill()
	b = w.serve()
	b.deliver(w.Repo.Comment(issue, "writer", "/agent approve"))
	b.await("run reported", 1)

	pull := w.OnlyPull()
	equal(t, "what was pushed", addedLine(w.Repo.Diff(fakegithub.DefaultBranch, pull.HeadCommit)), addedLine(first))
	contains(t, "the pull request", pull.Body, "2 attempts", page+"/attempts/attempt-2.patch")
	equal(t, "requests to the model", len(w.Model.Requests()), paid)
	reader.wants("GET "+page+"/attempts/attempt-2.patch", http.StatusOK, addedLine(second))
}

func TestBotKilledAmidItsAttemptsPublishesTheBestSoFar(t *testing.T) {
	w := newPagesWorld(t, "", "defaults: {attempts: [codex, claude-code], verify: 'grep 2026 date.txt'}")
	w.env = []string{shortLease, "OPENAI_API_KEY=" + modelKey}
	w.Script(step{Shell: "sleep 3600"})
	hanging := w.ModelURL
	w.Script(step{Shell: "echo 2026 > date.txt"}, step{Say: "Done."})
	w.ModelURL = "openai=" + hanging + ",anthropic=" + w.ModelURL
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent fix the year")
	pollUntil(t, "the second attempt to end", func() bool {
		comments := w.Repo.Comments(issue)
		return strings.Contains(comments[len(comments)-1].Body, "Verified")
	})
	b.kill()
	paid := len(w.Model.Requests())

	run := w.serve().await("run reported", 1)[0]

	equal(t, "its status", run.Status, "success")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"date.txt": "2026\n"}})
	contains(t, "the pull request", w.OnlyPull().Body, "Not finished", "the best so far")
	equal(t, "requests to the model", len(w.Model.Requests()), paid)
	w.visitor("reader").wants("GET /runs/"+run.Run+"/attempts/attempt-2.patch", http.StatusOK, "+2026")
}
