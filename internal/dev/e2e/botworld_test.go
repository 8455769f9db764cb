package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/sandbox/docker"
)

// botTasks are cheap runs: `/agent run edit` changes a file, and `/agent run stall` never ends.
const botTasks = `version: 1
tasks:
  edit: {agent: command, prompt: "echo edited >> notes.txt"}
  stall: {agent: command, prompt: "sleep 3600"}
`

// shortLease is for a test in which a worker dies. It still allows for a few slow seconds on a busy machine.
const shortLease = "GLOVEBOX_LEASE=5s"

// buildBot is left to the first test that needs it, since SQLite is slow to compile.
var buildBot = sync.OnceValues(func() ([]byte, error) {
	const plainSQLite = "-gcflags=modernc.org/sqlite/lib=-race=false" // The Makefile says why.
	return exec.Command("go", "build", "-race", plainSQLite, "-o", filepath.Join(binDir, "glovebox-bot"), "../../../cmd/glovebox-bot").CombinedOutput()
})

// botWorld is a world with an App, which is installed on its repository.
type botWorld struct {
	*world
	app          *fakegithub.App
	installation int64
	dataDir      string
	databaseURL  string
	// For the operator's file, each as the inside of a YAML mapping.
	defaults, limits string
}

func newBotWorld(t *testing.T, databaseURL string) *botWorld {
	t.Helper()
	w := &botWorld{world: newWorld(t, files{".github/glovebox.yml": botTasks, "date.txt": "2025\n"}), databaseURL: databaseURL}
	if out, err := buildBot(); err != nil {
		t.Fatalf("building the bot: %v\n%s", err, out)
	}
	w.dataDir = filepath.Join(w.home, "data")
	w.app = w.GitHub.CreateApp("glovebox", fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Checks: fakegithub.Write, Actions: fakegithub.Read,
	})
	w.installation = w.app.Install(w.Repo)
	return w
}

// bot is a running glovebox-bot.
type bot struct {
	*process
	w   *botWorld
	url string
}

// launch starts `glovebox-bot serve`, with these variables over the world's.
func (w *botWorld) launch(env ...string) *process {
	w.T.Helper()
	return start(w.T, w.botCommand(env...))
}

// botCommand is the command that launch starts.
func (w *botWorld) botCommand(env ...string) *exec.Cmd {
	w.T.Helper()
	dir := w.T.TempDir()
	key, config := filepath.Join(dir, "key.pem"), filepath.Join(dir, "operator.yml")
	must(w.T, os.WriteFile(key, w.app.PrivateKey, 0o600))
	must(w.T, os.WriteFile(config, []byte("defaults: {model-url: '"+w.ModelURL+"', "+w.defaults+"}\nlimits: {"+w.limits+"}\n"), 0o600))
	cmd := exec.Command(filepath.Join(binDir, "glovebox-bot"), "serve")
	cmd.Env = slices.Concat(machineEnv(), []string{
		"HOME=" + w.home, "TMPDIR=" + w.tempDir(), "ANTHROPIC_API_KEY=" + modelKey, "GLOVEBOX_CONFIG=" + config,
		"GLOVEBOX_APP_ID=" + strconv.FormatInt(w.app.ID, 10), "GLOVEBOX_PRIVATE_KEY_FILE=" + key, "GLOVEBOX_WEBHOOK_SECRET=" + w.app.WebhookSecret,
		"GLOVEBOX_OWNERS=octocat, ACME", "GLOVEBOX_LISTEN=127.0.0.1:0", "GLOVEBOX_GITHUB_URL=" + w.GitHub.URL,
		"GLOVEBOX_DATA_DIR=" + w.dataDir, "GLOVEBOX_DATABASE_URL=" + w.databaseURL,
		"GLOVEBOX_RETRY_DELAY=50ms", "GLOVEBOX_POLL_INTERVAL=200ms",
	}, w.env, env)
	return cmd
}

// serve launches a bot and waits until it listens.
func (w *botWorld) serve(env ...string) *bot {
	w.T.Helper()
	b := &bot{process: w.launch(env...), w: w}
	b.url = "http://" + b.await("listening", 1)[0].Address
	return b
}

// logLine has the fields of the bot's log that tests read.
type logLine struct{ Level, Msg, Address, URL, Delivery, Run, Status, Reason, Component string }

// linesOf returns the lines with any of these messages. Every line must be JSON.
func linesOf(p *process, messages ...string) (found []logLine) {
	p.T.Helper()
	for text := range strings.Lines(p.Text()) {
		var line logLine
		if err := json.Unmarshal([]byte(text), &line); err != nil && strings.HasSuffix(text, "\n") {
			p.T.Fatalf("the log has a line that is not JSON: %s", text)
		}
		if slices.Contains(messages, line.Msg) {
			found = append(found, line)
		}
	}
	return found
}

// troubles returns the warnings and errors in the log. It leaves out the queue's, which come whenever the machine's disk stalls.
func (b *bot) troubles() (messages []string) {
	for text := range strings.Lines(b.Text()) {
		var line logLine
		if json.Unmarshal([]byte(text), &line) == nil && line.Level != "INFO" && line.Component != "queue" {
			messages = append(messages, text)
		}
	}
	return messages
}

// await waits until a message has been logged n times.
func (b *bot) await(message string, n int) []logLine {
	b.T.Helper()
	for timeout := time.After(patience); len(linesOf(b.process, message)) < n; {
		select {
		case <-b.Log.Changed():
		case <-b.Done:
			if len(linesOf(b.process, message)) < n {
				b.T.Fatalf("it ended without logging %q %d times", message, n)
			}
		case <-timeout:
			b.T.Fatalf("it has not logged %q %d times", message, n)
		}
	}
	return linesOf(b.process, message)
}

// deliver sends an event, which must be answered with 202, and returns its GUID.
func (b *bot) deliver(e fakegithub.Event, options ...fakegithub.DeliverOptions) string {
	b.T.Helper()
	d := b.w.app.Deliver(b.url+"/webhook", e, append(options, fakegithub.DeliverOptions{})[0])
	equal(b.T, "the webhook's answer", d.Status, http.StatusAccepted)
	return d.GUID
}

// hears delivers a comment by the repository's owner.
func (b *bot) hears(thread int, text string) string {
	b.T.Helper()
	return b.deliver(b.w.Repo.Comment(thread, "acme", text))
}

func (b *bot) get(path string) (status int, body string) {
	b.T.Helper()
	resp, err := http.Get(b.url + path)
	must(b.T, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(b.T, err)
	return resp.StatusCode, string(data)
}

func (b *bot) wantStatus(path string, want int) {
	b.T.Helper()
	status, _ := b.get(path)
	equal(b.T, "GET "+path, status, want)
}

func (b *bot) kill() {
	b.signal(os.Kill)
	<-b.Done
}

func (w *botWorld) newIssue() int {
	return w.OpenIssue("")
}

func (w *botWorld) newPull() int {
	w.Repo.Commit("topic", change{Write: files{"topic.txt": "new\n"}})
	return w.Repo.OpenPull(fakegithub.Pull{Title: "A topic", Head: "topic"}).Number
}

// outcomes returns the App's comments on a thread, each of which must be finished.
func (w *botWorld) outcomes(thread int) (texts []string) {
	w.T.Helper()
	for _, comment := range w.Repo.Comments(thread) {
		if m, ok := marker.Read(comment.Body); ok && comment.Author == w.app.Login {
			equal(w.T, "still working: "+comment.Body, m.Working, false)
			texts = append(texts, comment.Body)
		}
	}
	return texts
}

// wantOutcomes checks that the App has one comment on a thread for each of these parts, in this order.
func (w *botWorld) wantOutcomes(thread int, parts ...string) {
	w.T.Helper()
	texts := w.outcomes(thread)
	if len(texts) != len(parts) {
		w.T.Fatalf("the App has %d comments, want %d: %q", len(texts), len(parts), texts)
	}
	for i, part := range parts {
		contains(w.T, "comment "+strconv.Itoa(i), texts[i], part)
	}
}

// containersOfRun lists a run's containers that pass these further filters.
func containersOfRun(t *testing.T, run string, filters ...string) []string {
	t.Helper()
	out, err := exec.Command("docker", append([]string{"ps", "--all", "--quiet", "--filter", "label=" + docker.RunLabel + "=" + run}, filters...)...).Output()
	must(t, err)
	return strings.Fields(string(out))
}

// pollUntil is for what sends no word when it changes.
func pollUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// awaitSandbox waits for the first attempt that this bot begins to have a running container, and returns its run's ID.
func (b *bot) awaitSandbox() string {
	b.T.Helper()
	run := b.await("run started", 1)[0].Run
	pollUntil(b.T, "the run has a container", func() bool { return len(containersOfRun(b.T, run, "--filter", "status=running")) > 0 })
	return run
}

// holdAt stops the next call to op until release is called, or the test ends.
func (w *botWorld) holdAt(op fakegithub.Operation) (arrive, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	w.GitHub.Before(op, func() {
		close(arrived)
		select {
		case <-released:
		case <-w.T.Context().Done():
		}
	})
	return func() {
		w.T.Helper()
		select {
		case <-arrived:
		case <-time.After(patience):
			w.T.Fatalf("there has been no call to %s", op)
		}
	}, func() { close(released) }
}
