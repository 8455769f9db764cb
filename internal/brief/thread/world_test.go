package thread_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/brief/thread"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// world is a private repository that octo owns, and in which anyone else is a stranger.
type world struct {
	*testing.T
	server *fakegithub.Server
	repo   *fakegithub.Repo
	api    *github.Client
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	server, err := fakegithub.Start(t)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	w := &world{T: t, server: server, repo: server.CreateRepo("octo/app", fakegithub.Files{"a": "1\n"})}
	w.grant(fakegithub.Permissions{Issues: fakegithub.Read, PullRequests: fakegithub.Read})
	return w
}

func (w *world) grant(p fakegithub.Permissions) {
	var err error
	w.api, err = github.New(w.server.APIURL, secret.New(w.repo.Token(p)), github.Repo{Owner: "octo", Name: "app"},
		github.WithBackoff(time.Microsecond))
	if err != nil {
		w.Fatal(err)
	}
}

// openPull opens a stranger's pull request that adds the file f.
func (w *world) openPull(body, content string) int {
	w.repo.Commit("topic", fakegithub.Change{Write: fakegithub.Files{"f": content}})
	return w.repo.OpenPull(fakegithub.Pull{Author: "eve", Head: "topic", Body: body}).Number
}

func (w *world) try(sent fakegithub.Event) (thread.Context, error) {
	e, err := event.Parse(sent.Name, sent.Payload)
	if err != nil {
		w.Fatal(err)
	}
	return thread.Read(w.Context(), w.api, thread.Input{Event: e, Self: fakegithub.ActionsBot, ServerURL: w.server.URL})
}

func (w *world) read(sent fakegithub.Event) thread.Context {
	w.Helper()
	got, err := w.try(sent)
	if err != nil {
		w.Fatal(err)
	}
	if len(got.Text) > thread.Budget {
		w.Errorf("the text has %d bytes, over the budget", len(got.Text))
	}
	return got
}

// has checks that the parts are in text, in this order.
func (w *world) has(text string, parts ...string) {
	w.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			w.Fatalf("%q is missing or out of order in:\n%.6000s", part, text)
		}
	}
}

func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%q is in:\n%.6000s", part, text)
		}
	}
}

// framed checks which of the real frames holds part.
func (w *world) framed(text, trust, part string) {
	w.Helper()
	tag := trust + regexp.MustCompile(`ends in (-\w+)`).FindStringSubmatch(text)[1]
	for _, frame := range strings.Split(text, "<"+tag+">")[1:] {
		if inside, _, _ := strings.Cut(frame, "</"+tag+">"); strings.Contains(inside, part) {
			return
		}
	}
	w.Errorf("%q is in no %s frame of:\n%.6000s", part, trust, text)
}

func (w *world) calls(want int) {
	w.Helper()
	if got := w.server.APICalls(); len(got) != want {
		w.Errorf("API calls = %d, want %d: %v", len(got), want, got)
	}
}

func skipped(c thread.Context) string { return strings.Join(c.Skipped, "\n") }
