package fakegithub_test

import (
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/event"
)

func TestPayloadsSayWhoDidWhatAndWhen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.OpenPull(fakegithub.Pull{Head: "topic"})
	w.repo.SetPerson("Copilot", fakegithub.Person{Bot: true})
	check := func(sent fakegithub.Event, name, login, text string) event.Event {
		t.Helper()
		e, err := event.Parse(sent.Name, sent.Payload)
		w.must(err)
		w.equal(name, []any{e.Name + "." + e.Action, e.Actor, e.At, e.Source.Text, e.Thread.Number, e.Thread.IsPull, e.DefaultBranch},
			[]any{name, event.Actor{Login: login, ID: fakegithub.UserID(login), Bot: login == "Copilot"}, w.server.Now(), text, sent.Number, sent.Number == 1, "main"})
		return e
	}
	check(w.repo.OpenIssue(fakegithub.Issue{Author: "ann", Body: "a"}), "issues.opened", "ann", "a")
	check(w.repo.EditIssue(2, "", "b"), "issues.edited", "ann", "b")
	w.equal("label", check(w.repo.Label(2, "bo", "agent"), "issues.labeled", "bo", "b").Label, "agent")
	check(w.repo.Label(1, "bo", "agent"), "pull_request.labeled", "bo", "")
	check(w.repo.PullEvent(1, "synchronize", "bo"), "pull_request.synchronize", "bo", "")
	comment := check(w.repo.Comment(1, "Copilot", "c"), "issue_comment.created", "Copilot", "c")
	check(w.repo.EditComment(comment.Source.ID, "d"), "issue_comment.edited", "Copilot", "d")
	check(w.repo.Review(1, "bo", "e"), "pull_request_review.submitted", "bo", "e")
	root := check(w.repo.InlineComment(1, "bo", fakegithub.Inline{Path: "b.txt", Line: 1, Body: "f"}), "pull_request_review_comment.created", "bo", "f")
	reply := check(w.repo.Reply(root.Source.ID, "ann", "g"), "pull_request_review_comment.created", "ann", "g")
	w.equal("thread", reply.Source.ReplyTo, root.Source.ID)
	check(w.repo.AddRun(fakegithub.Run{Pull: 1, Actor: "bo"}), "workflow_run.completed", "bo", "")
}

func TestMaintainerPushesToAFork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	open, shut := w.repo.Fork("ann"), w.repo.Fork("bo")
	w.repo.OpenPull(fakegithub.Pull{Head: "topic", HeadRepo: open, MaintainerCanModify: true})
	w.repo.OpenPull(fakegithub.Pull{Head: "topic", HeadRepo: shut})
	ws := w.checkout(fakegithub.CheckoutOptions{Branch: "topic", Full: true})
	id := ws.commit("c.txt", "c\n")

	_, err := ws.try("push", shut.URL, "HEAD:topic")
	w.wantError(err, "Permission to bo/app.git denied")
	_, err = ws.try("push", open.URL, "HEAD:main")
	w.wantError(err, "permission denied")
	ws.git("push", open.URL, "HEAD:topic")
	w.equal("head", w.repo.Pulls()[0].HeadCommit, id)
}

func TestUnsignedPushIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Configure(fakegithub.Settings{RequireSignatures: []string{"main"}})
	ws := w.checkout(fakegithub.CheckoutOptions{})
	ws.commit("c.txt", "c\n")
	w.must(ws.push("HEAD:refs/heads/free"))
	w.wantError(ws.push("HEAD:main"), "GH013")
}
