package e2e

import (
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const silentServer = "was silent for 20s: check the server's status"

// awaitClosed waits for a channel of a [fakegithub.Hold].
func awaitClosed(t *testing.T, what string, closed <-chan struct{}) {
	t.Helper()
	select {
	case <-closed:
	case <-time.After(patience):
		t.Fatalf("still waiting until %s", what)
	}
}

func TestSilentFetchFreesTheBotsWorker(t *testing.T) {
	w := newBotWorld(t, "")
	b := w.serve("GLOVEBOX_WORKERS=1")
	stalled, next := w.newIssue(), w.newIssue()
	hold := w.GitHub.HoldRequest(fakegithub.GitFetch)
	b.hears(stalled, "/agent run edit")
	awaitClosed(t, "the bot fetches", hold.Reached)
	b.hears(next, "/agent run edit")

	awaitClosed(t, "no git process holds the connection", hold.Abandoned)
	b.await("run reported", 2)

	equal(t, "attempts", len(linesOf(b.process, "run started")), 2)
	w.wantOutcomes(stalled, silentServer)
	w.wantOutcomes(next, w.OnlyPull().URL)
}

func TestSilentPushEndsTheRunAndKeepsThePatch(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.GitHub.HoldRequest(fakegithub.GitPush) // A second try would succeed.

	p := w.scriptStep("echo 'paid for' > work", inputs{"publish": "pull-request", "sign-commits": "false"})

	p.Fails(contract.CausePublish, silentServer)
	contains(t, "the patch", p.Patch(), "+paid for")
	contains(t, "the summary", p.Summary(), "may have taken effect")
	w.WantNothingPushed()
}
