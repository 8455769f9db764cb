package e2e

// This file gives the members of package harness the unexported names by which the tests call them.
// Go promotes only exported names from another package.

import (
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

var bothWays = harness.BothWays

type worldAliases struct {
	t      *testing.T
	github *fakegithub.Server
	repo   *fakegithub.Repo
	head   string // Only a pagesWorld sets it.
}

func (w *world) setAliases() { w.worldAliases = worldAliases{t: w.T, github: w.GitHub, repo: w.Repo} }

type processAliases struct {
	t    *testing.T
	done chan struct{}
}

func (p *process) setAliases() { p.processAliases = processAliases{t: p.T, done: p.Done} }

func (w *world) script(steps ...step) {
	w.T.Helper()
	w.Script(steps...)
}

func (w *world) answers(shell, answer string) {
	w.T.Helper()
	w.Answers(shell, answer)
}

func (w *world) checkOut(o fakegithub.CheckoutOptions) {
	w.T.Helper()
	w.CheckOut(o)
}

func (w *world) write(content files) {
	w.T.Helper()
	w.Write(content)
}

func (w *world) read(name string) string {
	w.T.Helper()
	return w.Read(name)
}

func (w *world) git(args ...string) string {
	w.T.Helper()
	return w.Git(args...)
}

func (w *world) step(given inputs) *fakerunner.Step {
	w.T.Helper()
	return w.Step(given)
}

func (w *world) scripted(script string, more inputs) *fakerunner.Step {
	w.T.Helper()
	return w.Scripted(script, more)
}

func (w *world) on(e fakegithub.Event, given inputs) *fakerunner.Step {
	w.T.Helper()
	return w.On(e, given)
}

func (w *world) says(number int, text string) *process {
	w.T.Helper()
	return w.Says(number, text)
}

func (w *world) onPullRequest(pull fakegithub.Pull, given inputs) *process {
	w.T.Helper()
	return w.OnPullRequest(pull, given)
}

func (w *world) openIssue(body string) int {
	w.T.Helper()
	return w.OpenIssue(body)
}

func (w *world) openPull(c change) fakegithub.Pull {
	w.T.Helper()
	return w.OpenPull(c)
}

func (w *world) onlyPull() fakegithub.Pull {
	w.T.Helper()
	return w.OnlyPull()
}

func (w *world) wantTree(revision, base string, want change) {
	w.T.Helper()
	w.WantTree(revision, base, want)
}

func (w *world) wantNothingPushed() {
	w.T.Helper()
	w.WantNothingPushed()
}

func (w *world) lastReply(number int) string {
	w.T.Helper()
	return w.LastReply(number)
}

func (p *process) text() string {
	p.T.Helper()
	return p.Text()
}

func (p *process) until(text string) *process {
	p.T.Helper()
	return p.Until(text)
}

func (p *process) logs(parts ...string) *process {
	p.T.Helper()
	return p.Logs(parts...)
}

func (p *process) exits(code int) *process {
	p.T.Helper()
	return p.Exits(code)
}

func (p *process) succeeds() *process {
	p.T.Helper()
	return p.Succeeds()
}

func (p *process) fails(cause contract.Cause, parts ...string) *process {
	p.T.Helper()
	return p.Fails(cause, parts...)
}

func (p *process) result() contract.Result {
	p.T.Helper()
	return p.Result()
}

func (p *process) patch() string {
	p.T.Helper()
	return p.Patch()
}

func (p *process) open(file string) string {
	p.T.Helper()
	return p.Open(file)
}

func (p *process) outputs() map[string]string {
	p.T.Helper()
	return p.Outputs()
}

func (p *process) summary() string {
	p.T.Helper()
	return p.Summary()
}

func (w *pagesWorld) wantNothingPushed() {
	w.T.Helper()
	w.Head = w.head
	w.WantNothingPushed()
}
