package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// chartTasks has an agent that waits in mid-run until the test lets it go on.
const chartTasks = `version: 1
tasks:
  edit:
    agent: command
    prompt: touch /tmp/waiting; until [ -e /tmp/go-on ]; do sleep 0.1; done; echo edited >> notes.txt
    verify: grep -x edited notes.txt && ls /sys/class/net
`

// hasOutcome reports whether the App has a comment on an issue that no longer shows progress.
func (w *botWorld) hasOutcome(issue int) bool {
	return slices.ContainsFunc(w.Repo.Comments(issue), func(c fakegithub.Comment) bool {
		return c.Author == w.app.Login && !strings.Contains(c.Body, `"working":true`)
	})
}

// awaitAgent returns the sandbox in which the agent of an issue's run is waiting, other than these.
func (r *helmRelease) awaitAgent(w *botWorld, issue int, earlier ...string) (pod string) {
	r.t.Helper()
	pollUntil(r.t, "an agent is waiting", func() bool {
		if w.hasOutcome(issue) {
			r.t.Fatalf("the run has ended: %s", w.outcomes(issue))
		}
		return slices.ContainsFunc(r.sandboxPods(), func(candidate string) bool {
			pod = candidate
			_, err := r.tryKubectl(r.sandboxes, "exec", pod, "--container", "sandbox", "--", "test", "-e", "/tmp/waiting")
			return err == nil && !slices.Contains(earlier, pod)
		})
	})
	return pod
}

func (r *helmRelease) letAgentFinish(pod string) {
	r.t.Helper()
	// The pod may be gone before kubectl has its answer. If the file is missing, the wait for the outcome says so.
	_, _ = r.tryKubectl(r.sandboxes, "exec", pod, "--container", "sandbox", "--", "touch", "/tmp/go-on")
}

func TestChartTurnsWebhooksIntoPullRequests(t *testing.T) {
	w := &botWorld{world: newWorld(t, files{".github/glovebox.yml": chartTasks})}
	w.app = w.GitHub.CreateApp("glovebox", fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Checks: fakegithub.Write, Actions: fakegithub.Read,
	})
	w.app.Install(w.Repo)
	r := newHelmRelease(t, chartImage(t))
	r.connect(w)
	r.kubectl(r.namespace, "label", "namespace", r.namespace, "pod-security.kubernetes.io/enforce=restricted")
	values := []string{"--set", "githubURL=" + w.GitHub.URL, "--set", "env.GLOVEBOX_LEASE=10s", "--set", "config.defaults.max-tokens=2000000"}
	r.upgrade(values...)
	webhook := r.serviceURL() + "/webhook"
	ask := func() int {
		issue := w.newIssue()
		delivery := w.app.Deliver(webhook, w.Repo.Comment(issue, "acme", "/agent run edit"), fakegithub.DeliverOptions{})
		equal(t, "the webhook's answer", delivery.Status, http.StatusAccepted)
		return issue
	}
	wantVerifiedPull := func(issue, count int) {
		t.Helper()
		pollUntil(t, "the run has an outcome", func() bool { return w.hasOutcome(issue) })
		pollUntil(t, "no sandbox is left", func() bool { return len(r.sandboxPods()) == 0 })
		pulls := w.Repo.Pulls()
		if len(pulls) != count {
			t.Fatalf("there are %d pull requests, want %d; the App says %q", len(pulls), count, w.outcomes(issue))
		}
		pull := slices.MaxFunc(pulls, func(a, b fakegithub.Pull) int { return a.Number - b.Number })
		w.wantOutcomes(issue, pull.URL)
		w.WantTree(pull.HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
		contains(t, "the pull request", pull.Body, "**Passed**", "edited\nlo\n")
	}

	// A worker whose pod is deleted in the usual way finishes its run, in the same sandbox.
	drained := ask()
	sandbox := r.awaitAgent(w, drained)
	r.kubectl(r.namespace, "delete", "pods", "--selector", workerPods, "--wait=false")
	pollUntil(t, "the worker drains", func() bool { return strings.Contains(r.logs(workerPods), "draining") })
	r.letAgentFinish(sandbox)
	wantVerifiedPull(drained, 1)

	// One that gets no time is killed, and its successor begins the run again.
	killed := ask()
	sandbox = r.awaitAgent(w, killed)
	r.kubectl(r.namespace, "delete", "pods", "--selector", workerPods, "--grace-period", "1")
	r.letAgentFinish(r.awaitAgent(w, killed, sandbox))
	wantVerifiedPull(killed, 2)
	contains(t, "the worker's log", r.logs(workerPods), `"attempt":2`)
	lacks(t, "the receiver's log", r.logs(receiverPods), "run started")

	_, err := r.tryUpgrade(append(values, "--set", "image=glovebox.test/next:2")...)
	wantRefusal(t, err, "two releases must not share the database")
	r.upgrade(append(values, "--set", noPods)...)
	r.kubectl(r.namespace, "wait", "--for", "delete", "pods", "--all", "--timeout", "2m")
	r.upgrade(append(values, "--set", "image=glovebox.test/next:2", "--dry-run=server")...)
}
