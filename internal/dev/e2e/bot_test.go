package e2e

import (
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestBotOpensOnePullRequestForACommand(t *testing.T) {
	t.Parallel()
	databasetest.EachURL(t, func(t *testing.T, url string) {
		w := newBotWorld(t, url)
		b, issue := w.serve(), w.newIssue()
		e := w.Repo.Comment(issue, "acme", "/agent run edit")

		guid := b.deliver(e, fakegithub.DeliverOptions{Form: true})
		b.deliver(e, fakegithub.DeliverOptions{GUID: guid})
		b.deliver(e) // a replay under a new GUID
		ended := b.await("run reported", 1)[0]

		pull := w.OnlyPull()
		w.WantTree(pull.HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
		equal(t, "its author", pull.Author, w.app.Login)
		contains(t, "its commit's author", w.Repo.Show(pull.HeadCommit).Author, w.app.Login)
		w.wantOutcomes(issue, pull.URL)
		equal(t, "the log's line", ended, logLine{Level: "INFO", Msg: "run reported", Delivery: guid, Run: ended.Run, Status: "success"})
		contains(t, "the pull request", pull.Body, ended.Run)
		equal(t, "reactions", len(w.Repo.Reactions()), 1)
		equal(t, "containers", len(containersOfRun(t, ended.Run)), 0)

		b.wantStatus("/readyz", http.StatusOK)
		b.wantStatus("/setup", http.StatusNotFound)
		_, metrics := b.get("/metrics")
		contains(t, "the metrics", metrics, `glovebox_webhooks_total{result="accepted"} 1`, `glovebox_webhooks_total{result="duplicate"} 2`,
			`glovebox_runs_ended_total{status="success"} 1`, `glovebox_runs{state="running"} 0`)
		b.signal(syscall.SIGTERM).Succeeds()
		lacks(t, "the log and the metrics", b.Text()+metrics, modelKey, w.app.WebhookSecret, "PRIVATE KEY", "ghs_")
		equal(t, "warnings and errors", b.troubles(), nil)
		info, err := os.Stat(w.dataDir)
		must(t, err)
		equal(t, "the data folder's mode", info.Mode().Perm(), 0o700)
	})
}

func TestBotFindsWhatItMissed(t *testing.T) {
	w := newBotWorld(t, "")
	issue := w.newIssue()
	miss := func(text string) { w.app.Deliver("", w.Repo.Comment(issue, "acme", text), fakegithub.DeliverOptions{}) }

	miss("/agent help")
	b := w.serve()
	b.await("answered", 1)
	b.signal(syscall.SIGTERM).Succeeds()

	miss("/agent run edit")
	w.serve().await("run reported", 1)
	w.wantOutcomes(issue, "/agent cancel", w.OnlyPull().URL)
}

func TestBotReceiverLeavesRunsToAWorkerWithAnEngine(t *testing.T) {
	w := newBotWorld(t, databasetest.Postgres(t))
	receiver, issue := w.serve("GLOVEBOX_WORKERS=0"), w.newIssue()
	receiver.hears(issue, "/agent run stall")
	receiver.await("run queued", 1)
	broken := w.serve("GLOVEBOX_DATA_DIR="+t.TempDir(), "DOCKER_HOST=unix://"+filepath.Join(w.home, "no.sock"))
	broken.await("runs wait until there is an engine", 1)

	worker := w.serve("GLOVEBOX_DATA_DIR=" + t.TempDir())
	run := worker.awaitSandbox()
	receiver.hears(issue, "/agent cancel")

	equal(t, "its status", worker.await("run ended", 1)[0].Status, "cancelled")
	equal(t, "containers", len(containersOfRun(t, run)), 0)
	equal(t, "runs elsewhere", len(linesOf(receiver.process, "run started"))+len(linesOf(broken.process, "run started")), 0)
}

func TestBotAnswersOnlyThoseWhoMayAsk(t *testing.T) {
	w := newBotWorld(t, "")
	foreign := w.GitHub.CreateRepo("other/app", files{".github/glovebox.yml": botTasks})
	w.app.Install(foreign)
	b, issue := w.serve(), w.newIssue()

	b.deliver(foreign.OpenIssue(fakegithub.Issue{Title: "Free runs", Body: "/agent run edit"}))
	b.deliver(w.Repo.Comment(issue, "stranger", "/agent run edit"))
	contains(t, "the reason", b.await("nothing to do", 1)[0].Reason, "`stranger` has the role none")
	b.hears(issue, "Just talking.")
	contains(t, "the reason", b.await("nothing to do", 2)[1].Reason, "no line of the comment starts with /agent")

	b.hears(issue, "/agent --agent nonesuch fix it")
	b.await("answered", 1)
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": "version: 1\ndefaults:\n  timeot: 5m\n"}})
	b.hears(issue, "/agent fix it")
	b.await("answered", 2)

	w.wantOutcomes(issue, "nonesuch", "glovebox.yml:3")
	b.Logs("not in GLOVEBOX_OWNERS")
	equal(t, "accepted", len(linesOf(b.process, "webhook accepted")), 4)
	equal(t, "runs", len(linesOf(b.process, "run queued")), 0)
}

func TestBotAnswersOnceGitHubIsBack(t *testing.T) {
	w := newBotWorld(t, "")
	b, issue := w.serve(), w.newIssue()
	// The role is looked up for triage, and again for the answer.
	w.GitHub.Before(fakegithub.GetRole, func() {})
	w.GitHub.Before(fakegithub.GetRole, func() {
		w.GitHub.Inject(fakegithub.CreateComment, fakegithub.Fault{Status: http.StatusBadRequest, Times: 2})
	})
	w.GitHub.Inject(fakegithub.GetContent, fakegithub.Fault{Status: http.StatusBadRequest})
	b.hears(issue, "/agent help")
	b.await("answered", 1)
	equal(t, "failed tries", len(linesOf(b.process, "triage will be tried again")), 2)
	w.wantOutcomes(issue, "/agent cancel")
}

// addSubmoduleToLookAt pushes a commit that has a repository as the submodule lib, and a task named look that prints its plans.txt.
func (w *world) addSubmoduleToLookAt(private *fakegithub.Repo) {
	w.Write(files{
		".gitmodules":          "[submodule \"lib\"]\n\tpath = lib\n\turl = " + private.URL + "\n",
		".github/glovebox.yml": "tasks:\n  look: {agent: command, prompt: 'cat lib/plans.txt || true'}\n",
	})
	w.Git("add", ".")
	w.Git("update-index", "--add", "--cacheinfo", "160000,"+private.Head("main")+",lib")
	w.Git("commit", "--message", "Add a submodule")
	w.Git("push", "origin", "HEAD:main")
}

func TestBotFetchesOnlySubmodulesThatTheAskerCanRead(t *testing.T) {
	w := newBotWorld(t, "")
	private := w.GitHub.CreateRepo("acme/private", files{"plans.txt": "the plans\n"})
	w.app.Install(private)
	w.Repo.SetPerson("writer", fakegithub.Person{Role: "write"})
	w.addSubmoduleToLookAt(private)
	b, issue := w.serve(), w.newIssue()

	b.hears(issue, "/agent run look")
	b.deliver(w.Repo.Comment(issue, "writer", "/agent run look"))
	b.await("run reported", 2)

	w.wantOutcomes(issue, "the plans", "submodule")
	lacks(t, "the writer's outcome", w.outcomes(issue)[1], "the plans")
}

func TestBotLayersTheOwnersSettings(t *testing.T) {
	w := newBotWorld(t, "")
	shared := w.GitHub.CreateRepo("acme/.github", files{".github/glovebox.yml": "version: 1\ndefaults: {trigger: /robot, title: By the owner}\n"})
	w.app.Install(shared)
	b := w.serve()
	b.hears(w.newIssue(), "/robot run edit")
	b.await("run reported", 1)
	equal(t, "the title", w.OnlyPull().Title, "By the owner")
}

func TestBotKeepsAThreadsOrderAndSharesItsWorkers(t *testing.T) {
	w := newBotWorld(t, "")
	w.limits = "runs-per-repository: 1"
	quiet := w.GitHub.CreateRepo("acme/quiet", files{".github/glovebox.yml": botTasks})
	w.app.Install(quiet)
	b, issue, other := w.serve(), w.newIssue(), w.newIssue()

	// The first command's triage ends after the second's.
	arrive, release := w.holdAt(fakegithub.GetRole)
	first := b.hears(issue, "/agent run edit")
	arrive()
	second := b.hears(issue, "/agent run edit")
	b.await("run queued", 1)
	stalled := b.hears(other, "/agent run stall")
	b.awaitSandbox()
	release()
	b.await("run queued", 3)

	// Its own repository is full, and there is a worker to spare for another.
	elsewhere := b.deliver(quiet.OpenIssue(fakegithub.Issue{Title: "Notes", Body: "/agent run edit"}))
	b.await("run reported", 1)
	b.hears(other, "/agent cancel")
	b.await("run reported", 4)

	var order []string
	for _, line := range linesOf(b.process, "run started", "run ended") {
		order = append(order, line.Delivery)
	}
	equal(t, "starts and ends", order, []string{stalled, elsewhere, elsewhere, stalled, first, first, second, second})
}

func TestBotCancelsARunAndThoseBehindIt(t *testing.T) {
	w := newBotWorld(t, "")
	b, issue := w.serve("GLOVEBOX_WORKERS=1"), w.newIssue()
	b.hears(issue, "/agent run stall")
	run := b.awaitSandbox()
	b.hears(issue, "/agent run edit")
	b.await("run queued", 2)

	b.hears(issue, "/agent cancel")
	b.await("answered", 1)
	b.await("run reported", 2)

	outcomes := w.outcomes(issue) // the answer and the second run's report are written side by side
	equal(t, "comments", len(outcomes), 3)
	contains(t, "the comments", strings.Join(outcomes, "\n"), "Cancelling 2 runs", "cancelled the run before it began")
	equal(t, "runs that say who cancelled them", strings.Count(strings.Join(outcomes, "\n"), "`acme` cancelled the run"), 2)
	w.WantNothingPushed()
	equal(t, "containers", len(containersOfRun(t, run)), 0)
}

func TestBotCheckRunButtons(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.SetPerson("reader", fakegithub.Person{Role: "read"})
	w.Repo.SetPerson("writer", fakegithub.Person{Role: "write"})
	b, pull := w.serve(), w.newPull()
	b.hears(pull, "/agent run stall")
	b.awaitSandbox()
	check := w.Repo.CheckRuns()[0]
	equal(t, "the check run", []string{check.Status, check.Commit}, []string{"in_progress", w.Repo.Head("topic")})

	b.deliver(w.Repo.Press(check.ID, "Cancel", "reader"))
	contains(t, "the reason", b.await("nothing to do", 1)[0].Reason, "`reader` has the role read")
	b.deliver(w.Repo.Press(check.ID, "Cancel", "writer"))
	b.await("run reported", 1)
	equal(t, "its conclusion", w.Repo.CheckRuns()[0].Conclusion, "cancelled")

	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": strings.Replace(botTasks, "sleep 3600", "echo done > done.txt", 1)}})
	b.deliver(w.Repo.Press(check.ID, "Re-run", "reader"))
	b.await("nothing to do", 2)
	b.deliver(w.Repo.Press(check.ID, "Re-run", "writer"))
	b.await("run reported", 2)

	equal(t, "the new file", w.Repo.Files("topic")["done.txt"], "done\n")
	contains(t, "the commit", w.Repo.Show("topic").Message, "Co-authored-by: writer")
	equal(t, "the second check run", w.Repo.CheckRuns()[1].Conclusion, "success")
	w.wantOutcomes(pull, "`writer` cancelled the run", "pushed")
}

func TestBotHoldsRunsToTheOperatorsLimits(t *testing.T) {
	w := newBotWorld(t, "")
	w.limits = "agents: [claude-code], daily-repository-usd: 0.0001"
	w.Script(step{Say: "All is well."})
	b, issue := w.serve(), w.newIssue()

	for _, command := range []string{"/agent run edit", "/agent how is it?", "/agent and now?"} {
		b.hears(issue, command)
	}
	b.await("run reported", 3)

	outcomes := w.outcomes(issue)
	equal(t, "outcomes", len(outcomes), 3)
	contains(t, "the first", outcomes[0], "operator", "command")
	contains(t, "the second", outcomes[1], "1 turn")
	contains(t, "the third", outcomes[2], "daily")
	equal(t, "requests to the model", len(w.Model.Requests()), 1)
	w.WantNothingPushed()
}

func TestBotServesOnlySetupUntilItHasAnApp(t *testing.T) {
	w := newBotWorld(t, "")
	noApp := []string{"GLOVEBOX_APP_ID=", "GLOVEBOX_PRIVATE_KEY_FILE=", "GLOVEBOX_WEBHOOK_SECRET="}
	b, issue := w.serve(noApp...), w.newIssue()
	link := b.await("there is no GitHub App yet: open this link to create one", 1)[0].URL

	b.wantStatus("/healthz", http.StatusOK)
	b.wantStatus("/readyz", http.StatusNotFound)
	b.wantStatus("/metrics", http.StatusNotFound)
	equal(t, "a webhook's answer", w.app.Deliver(b.url+"/webhook", w.Repo.Comment(issue, "acme", "Hello"), fakegithub.DeliverOptions{}).Status, http.StatusNotFound)

	clickThrough(t, link)
	b.await("ready", 1)
	w.app = w.GitHub.Apps()[1]
	w.Repo = w.GitHub.CreateRepo("acme/new", files{"a": "a\n"})
	w.app.Install(w.Repo)
	issue = w.newIssue()
	b.hears(issue, "/agent help")
	b.await("answered", 1)
	b.signal(syscall.SIGTERM).Succeeds()
	lacks(t, "the log", b.Text(), w.app.WebhookSecret, w.app.ClientSecret, "PRIVATE KEY")

	b = w.serve(noApp...)
	b.hears(issue, "/agent help")
	b.await("answered", 1)
	w.wantOutcomes(issue, "/agent cancel", "/agent cancel")
}

// clickThrough opens a page, and submits each page's form as a browser would until one has none.
func clickThrough(t *testing.T, address string) {
	t.Helper()
	form := regexp.MustCompile(`action="(.*)">\s*<input type="hidden" name="(\w+)" value="(.*)">`)
	resp, err := http.Get(address) //nolint:bodyclose // the loop does
	for {
		must(t, err)
		page, readErr := io.ReadAll(resp.Body)
		must(t, errors.Join(readErr, resp.Body.Close()))
		equal(t, "the status of "+resp.Request.URL.Path, resp.StatusCode, http.StatusOK)
		m := form.FindStringSubmatch(string(page))
		if m == nil {
			return
		}
		action, parseErr := resp.Request.URL.Parse(html.UnescapeString(m[1]))
		must(t, parseErr)
		resp, err = http.PostForm(action.String(), url.Values{m[2]: {html.UnescapeString(m[3])}})
	}
}

func TestBotNamesEachWrongVariable(t *testing.T) {
	w := newBotWorld(t, "")
	p := w.launch("GLOVEBOX_OWNERS= ", "GLOVEBOX_WEBHOOK_SECRET=", "GLOVEBOX_WORKERS=-1", "GLOVEBOX_DATABASE_URL=mysql://root:hunter2hunter2@db", "GLOVEBOX_LISTEN=8080")
	p.Exits(1).Logs("GLOVEBOX_OWNERS is not set", "GLOVEBOX_WEBHOOK_SECRET is not set", "GLOVEBOX_WORKERS is", "must start with postgres://", "write it as :8080")
	equal(t, "lines", strings.Count(p.Text(), "\n"), 5)
	lacks(t, "the log", p.Text(), "hunter2")
}

func TestBotGivesAPublicRepositoryNoPrivateSubmodule(t *testing.T) {
	w := newBotWorld(t, "")
	private := w.GitHub.CreateRepo("acme/private", files{"plans.txt": "the plans\n"})
	w.app.Install(private)
	w.Repo.Configure(fakegithub.Settings{Public: true})
	linked := link("lib", private.URL, private.Head("main"))
	linked.Write[".github/glovebox.yml"] = "tasks:\n  look: {agent: command, prompt: 'cat lib/plans.txt || true'}\n"
	w.Repo.Commit("main", linked)
	b, issue := w.serve(), w.newIssue()

	b.hears(issue, "/agent run look")
	b.await("run reported", 1)

	w.wantOutcomes(issue, "The submodule `lib` was not fetched")
	lacks(t, "the outcome", w.outcomes(issue)[0], "the plans")
}
