package publish

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/stall"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const addsAFile = "diff --git a/b b/b\nnew file mode 100644\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+new\n"

// pushWorld is a publisher that is ready to open a pull request from the branch "work".
type pushWorld struct {
	*testing.T
	server    *fakegithub.Server
	repo      *fakegithub.Repo
	publisher *Publisher
	change    Change
}

func newPushWorld(t *testing.T, options ...github.Option) *pushWorld {
	t.Parallel()
	w := &pushWorld{T: t}
	var err error
	w.server, err = fakegithub.Start(t)
	w.must(err)
	t.Cleanup(w.server.Close)
	w.repo = w.server.CreateRepo("acme/app", fakegithub.Files{"a": "1\n"})
	token := w.repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write})
	dir := filepath.Join(t.TempDir(), "app")
	w.repo.Checkout(dir, fakegithub.CheckoutOptions{Token: token})
	p := &Publisher{
		URL:       w.repo.URL,
		Authorise: func(context.Context) (secret.Key, error) { return secret.New(token), nil },
		Author:    Author{Name: "Test", Email: "test@example.com"},
		Grace:     4 * time.Second,
		Log:       progress.New(func(progress.Kind, string) {}),
	}
	p.Target = Target{Branch: "work", Base: "main"}
	p.Checkout, err = checkout.Open(t.Context(), dir, t.TempDir(), nil)
	w.must(err)
	p.API, err = github.New(w.server.APIURL, secret.New(token), github.Repo{Owner: "acme", Name: "app"}, append(options, github.WithWriteGrace(p.Grace))...)
	w.must(err)
	w.must(p.Prepare(t.Context()))
	set, err := changes.Restore(t.Context(), p.Checkout, []byte(addsAFile))
	w.must(err)
	w.publisher = p
	w.change = Change{Run: "run", Set: set, Title: "Add b", Message: "Add b\n", report: &report.Run{Answer: report.Answer{Description: "Adds b."}}}
	return w
}

func (w *pushWorld) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// publishAndCancelAt publishes the change, and cancels when a call is held.
func (w *pushWorld) publishAndCancelAt(hold *fakegithub.Hold, then func()) (report.Published, error) {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	go func() {
		select {
		case <-hold.Reached:
			then()
			cancel()
		case <-ctx.Done():
		}
	}()
	return w.publisher.Publish(ctx, w.change)
}

func (w *pushWorld) wantNote(out report.Published, part string) {
	w.Helper()
	if !strings.Contains(strings.Join(out.Notes, "\n"), part) {
		w.Errorf("notes = %q, want one with %q", out.Notes, part)
	}
}

func TestCancelledPushIsReadBackAndOpensNoPullRequest(t *testing.T) {
	t.Parallel()
	for _, op := range []fakegithub.Operation{fakegithub.GitPush, fakegithub.CreateRef} {
		t.Run(string(op), func(t *testing.T) {
			w := newPushWorld(t)
			w.publisher.Sign = op == fakegithub.CreateRef
			out, err := w.publishAndCancelAt(w.server.HoldAnswer(op), func() {})
			if !errors.Is(err, context.Canceled) || out.Commit != w.repo.Head("work") || out.CompareURL == "" || len(out.Notes) > 0 {
				t.Errorf("published %+v with error %v, want the branch's commit and the cancellation", out, err)
			}
			if calls := w.server.Calls(fakegithub.CreatePull); len(calls) > 0 {
				t.Errorf("a pull request was asked for after the cancellation: %v", calls)
			}
		})
	}
}

func TestNoPushStartsAfterCancellation(t *testing.T) {
	w := newPushWorld(t)
	out, err := w.publishAndCancelAt(w.server.HoldAnswer(fakegithub.GitListForPush), func() {})
	if !errors.Is(err, context.Canceled) || out.Commit != "" || len(out.Notes) > 0 || len(w.repo.Branches()) != 1 {
		t.Errorf("published %+v with error %v, and the branches are %v", out, err, w.repo.Branches())
	}
}

func TestWriteThatCannotBeReadBackSaysWhereToLook(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		write, readBack fakegithub.Operation
		where           string
	}{
		"push":         {fakegithub.GitPush, fakegithub.GitListForPush, "on the branch `work`"},
		"pull request": {fakegithub.CreatePull, fakegithub.ListPulls, "/acme/app/pulls"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPushWorld(t)
			out, err := w.publishAndCancelAt(w.server.HoldAnswer(c.write), func() { w.server.HoldRequest(c.readBack) })
			if err == nil {
				t.Error("there is no error")
			}
			w.wantNote(out, "may have taken effect")
			w.wantNote(out, c.where)
		})
	}
}

func TestSilenceEndsPublishingWithNoRetry(t *testing.T) {
	t.Parallel()
	for _, op := range []fakegithub.Operation{fakegithub.GitListForPush, fakegithub.GitPush, fakegithub.CreateTree, fakegithub.CreateRef} {
		t.Run(string(op), func(t *testing.T) {
			w := newPushWorld(t, github.WithSilenceLimit(3*time.Second))
			w.publisher.Sign = op != fakegithub.GitPush
			w.server.HoldRequest(op) // A second try would succeed.
			out, err := w.publisher.Publish(t.Context(), w.change)
			if !stall.Is(err) || out.Commit != "" || len(w.repo.Branches()) != 1 {
				t.Errorf("published %+v with error %v, want a stall and no new branch among %v", out, err, w.repo.Branches())
			}
		})
	}
}

func TestPushThatLandedBeforeTheSilenceCounts(t *testing.T) {
	w := newPushWorld(t, github.WithSilenceLimit(3*time.Second))
	w.server.HoldAnswer(fakegithub.GitPush)
	out, err := w.publisher.Publish(t.Context(), w.change)
	if err != nil || out.Commit != w.repo.Head("work") || out.PullRequest.Number != 1 {
		t.Errorf("published %+v with error %v, want the commit and its pull request", out, err)
	}
}

func TestPushWaitsOutAnOutage(t *testing.T) {
	w := newPushWorld(t)
	w.server.Inject(fakegithub.GitListForPush, fakegithub.Fault{Status: 503})
	w.server.Inject(fakegithub.GitPush, fakegithub.Fault{Status: 502})
	out, err := w.publisher.Publish(t.Context(), w.change)
	if err != nil || out.Commit != w.repo.Head("work") || len(w.server.Calls(fakegithub.GitPush)) != 2 {
		t.Errorf("published %+v with error %v, want the commit after two pushes", out, err)
	}
}

func TestPushThatFailedBeforeACancellationLeavesNoDoubt(t *testing.T) {
	w := newPushWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.server.Before(fakegithub.GitPush, cancel)
	w.server.Inject(fakegithub.GitPush, fakegithub.Fault{Status: 502})
	out, err := w.publisher.Publish(ctx, w.change)
	if !errors.Is(err, context.Canceled) || len(out.Notes) > 0 || len(w.repo.Branches()) != 1 {
		t.Errorf("published %+v with error %v, and the branches are %v", out, err, w.repo.Branches())
	}
}
