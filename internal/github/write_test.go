package github_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/stall"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// writeCase is a write to a repository in which pull request 1 is open.
type writeCase struct {
	op, readBack fakegithub.Operation
	send         func(context.Context, *world) error
	exists       func(*world) bool
}

var writeCases = map[string]writeCase{
	"move a branch": {
		op: fakegithub.UpdateRef, readBack: fakegithub.GetRef,
		send: func(ctx context.Context, w *world) error {
			return w.client.MoveBranch(ctx, "main", w.repo.Head(branch), false)
		},
		exists: func(w *world) bool { return w.repo.Head("main") == w.repo.Head(branch) },
	},
	"open a pull request": {
		op: fakegithub.CreatePull, readBack: fakegithub.ListPulls,
		send: func(ctx context.Context, w *world) error {
			pull, err := w.client.OpenPullRequest(ctx, proposal)
			if err == nil && (pull.Number != 2 || pull.Existed) {
				return fmt.Errorf("the pull request is given as %+v", pull)
			}
			return err
		},
		exists: func(w *world) bool { return len(w.repo.Pulls()) == 2 },
	},
	"rewrite a pull request": {
		op: fakegithub.UpdatePull, readBack: fakegithub.GetPull,
		send:   func(ctx context.Context, w *world) error { return w.client.RewritePull(ctx, 1, "New", "New.\n") },
		exists: func(w *world) bool { return w.repo.Pulls()[0].Title == "New" },
	},
	"close a pull request": {
		op: fakegithub.UpdatePull, readBack: fakegithub.GetPull,
		send:   func(ctx context.Context, w *world) error { return w.client.ClosePull(ctx, 1, "Closed.") },
		exists: func(w *world) bool { return w.repo.Pulls()[0].Closed },
	},
	"post a review": {
		op: fakegithub.CreateReview, readBack: fakegithub.ListReviews,
		send: func(ctx context.Context, w *world) error {
			url, err := w.client.Review(ctx, 1, github.NewReview{Commit: w.repo.Head("topic"), Body: "Review"})
			if err == nil && url != w.repo.Reviews(1)[0].URL {
				return fmt.Errorf("the review is given as %q", url)
			}
			return err
		},
		exists: func(w *world) bool { return len(w.repo.Reviews(1)) == 1 },
	},
}

// forEachWrite runs a test for each kind of write, with a client that has these options.
func forEachWrite(t *testing.T, test func(*testing.T, *world, writeCase), options ...github.Option) {
	t.Parallel()
	for name, c := range writeCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, canWrite)
			w.repo.Commit("topic", fakegithub.Change{Write: fakegithub.Files{"b": "1"}})
			w.repo.OpenPull(fakegithub.Pull{Head: "topic"})
			var err error
			w.client, err = github.New(w.server.APIURL, secret.New(w.token), w.client.Repo(), options...)
			noError(t, err)
			test(t, w, c)
		})
	}
}

// cancelledAt returns a context that ends when a call is held.
func cancelledAt(t *testing.T, hold *fakegithub.Hold) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		select {
		case <-hold.Reached:
		case <-ctx.Done():
		}
	}()
	return ctx
}

var withGrace = github.WithWriteGrace(3 * time.Second)

func TestCancelledWriteWaitsForALateAnswer(t *testing.T) {
	forEachWrite(t, func(t *testing.T, w *world, c writeCase) {
		hold := w.server.HoldRequest(c.op)
		ctx := cancelledAt(t, hold)
		context.AfterFunc(ctx, hold.Release)
		noError(t, c.send(ctx, w))
		same(t, "it exists", c.exists(w), true)
		same(t, "read-backs", len(w.server.Calls(c.readBack)), 0)
	}, github.WithWriteGrace(time.Minute))
}

func TestCancelledWriteIsReadBack(t *testing.T) {
	forEachWrite(t, func(t *testing.T, w *world, c writeCase) {
		noError(t, c.send(cancelledAt(t, w.server.HoldAnswer(c.op)), w))
		same(t, "it exists", c.exists(w), true)
		same(t, "writes", len(w.server.Calls(c.op)), 1)
	}, withGrace)
}

func TestCancelledWriteThatCannotBeReadBackIsUnconfirmed(t *testing.T) {
	forEachWrite(t, func(t *testing.T, w *world, c writeCase) {
		w.server.HoldRequest(c.readBack)
		refusal(t, c.send(cancelledAt(t, w.server.HoldAnswer(c.op)), w), github.ErrUnconfirmed, "may have taken effect")
		same(t, "it exists", c.exists(w), true)
	}, github.WithWriteGrace(time.Second))
}

func TestNoWriteStartsAfterCancellation(t *testing.T) {
	forEachWrite(t, func(t *testing.T, w *world, c writeCase) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		w.server.Before(c.op, cancel)
		w.server.Inject(c.op, outage)
		for _, when := range []string{"during a failed attempt", "beforehand"} {
			if err := c.send(ctx, w); !errors.Is(err, context.Canceled) || errors.Is(err, github.ErrUnconfirmed) {
				t.Errorf("cancelled %s: error = %v, want only the cancellation", when, err)
			}
		}
		same(t, "writes", len(w.server.Calls(c.op)), 1)
		same(t, "it exists", c.exists(w), false)
	}, github.WithWriteGrace(time.Minute))
}

func TestSilentWriteIsNotSentAgain(t *testing.T) {
	forEachWrite(t, func(t *testing.T, w *world, c writeCase) {
		w.server.HoldRequest(c.op)
		refusal(t, c.send(t.Context(), w), github.ErrUnconfirmed, "was silent for 2s")
		same(t, "it exists", c.exists(w), false)

		w.server.HoldAnswer(c.op)
		noError(t, c.send(t.Context(), w))
		same(t, "writes", len(w.server.Calls(c.op)), 1)
	}, github.WithSilenceLimit(2*time.Second))
}

func TestSilenceEndsAReadOrADownload(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/repos/octo/app/actions/jobs/1/logs":
			http.Redirect(w, r, "http://"+r.Host+"/log", http.StatusFound)
		case "/whole":
			fmt.Fprint(w, "all of it")
		default:
			fmt.Fprint(w, "{")
			_ = http.NewResponseController(w).Flush() // The client may have left.
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	client, err := github.New(server.URL, secret.Key{}, github.Repo{Owner: "octo", Name: "app"}, github.WithSilenceLimit(time.Second))
	noError(t, err)
	drain := func(body io.ReadCloser, err error) error {
		if err != nil {
			return err
		}
		defer body.Close()
		_, err = io.Copy(io.Discard, body)
		return err
	}
	noError(t, drain(client.Download(t.Context(), server.URL+"/whole")))
	_, readErr := client.DefaultBranch(t.Context())
	for what, err := range map[string]error{
		"request": readErr,
		"image":   drain(client.Download(t.Context(), server.URL+"/image")),
		"log":     drain(client.JobLog(t.Context(), github.Job{ID: 1})),
	} {
		if !stall.Is(err) {
			t.Errorf("%s: error = %v, want a stall", what, err)
		}
	}
}
