package pages

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/signin"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// maxRequestLength is that of a comment on GitHub.
const maxRequestLength = 65_536

type runPage struct {
	frame
	entry
	journal.Record
	// MayAct is true if the viewer may approve, discard and cancel.
	MayAct bool
	Retry  retryOffer
	// InPlaceOfNewRun is true if the viewer asked for a run and was sent here, since this one is still open.
	InPlaceOfNewRun bool

	Request  string
	Result   contract.Result
	Stage    string
	Verdict  verdict
	Timeline timeline
	Changes  changes
	Log      logWindow
}

// retryOffer says whether the viewer can try an ended run again. At most one of its fields is set.
type retryOffer struct {
	Offered bool
	// LacksRole is the role that the run's `permission` asked for, if the viewer's is lower.
	LacksRole github.Role
	// OpenRun is the ID of a run of the same task that has not ended.
	OpenRun string
}

// stage changes whenever a run's page has to be loaded again.
func stage(run store.Run) string {
	if isStopping(run) {
		return "stopping"
	}
	return statusOf(run).Key
}

// showRun reads the run before what it has left. So a page that offers an approval has the diff that was held.
func (s *site) showRun(r request, summary store.Summary) error {
	ctx := r.Context()
	run, err := s.Store.FindRun(ctx, summary.Repo, summary.ID)
	if err != nil {
		return err
	}
	run.Repo = summary.Repo
	if stage(run) != stage(summary.Run) { // It has just moved on, so the summary's times are those of the stage before.
		if summary, err = s.Store.Summary(ctx, run.ID); err != nil {
			return err
		}
	}
	summary.Run = run
	access, _ := r.viewer.Access(run.Repo.ID)
	page := runPage{entry: newEntry(summary), MayAct: access.MayWrite(), Result: run.Result(), Stage: stage(run)}
	page.frame = frame{page.Headline, r.viewer}
	page.InPlaceOfNewRun = r.URL.Query().Has(alreadyOpenQuery) && run.State != store.Ended
	page.Request = redact.Printable(clip(page.Source.Text, maxRequestLength))
	if page.Record, err = journal.LoadRecord(ctx, s.Store, run); err != nil {
		return err
	}
	if page.Retry, err = s.retryOffer(ctx, run, access, page.Setting("permission")); err != nil {
		return err
	}
	if page.Verdict, err = s.verdict(ctx, run, page.Result.PullRequestNumber); err != nil {
		return err
	}
	if page.Timeline, err = s.timeline(ctx, summary); err != nil {
		return err
	}
	if page.ShowsWork() { // Until then, a worker may replace the patch as it is read.
		if page.Changes, err = s.changes(ctx, run, 0); err != nil {
			return err
		}
	}
	if page.Log, err = s.logTail(ctx, run); err != nil {
		return err
	}
	return s.send(r.w, http.StatusOK, "run", page)
}

// retryOffer offers nothing for a follow-up, since whatever called for that gets only one run.
func (s *site) retryOffer(ctx context.Context, run store.Run, access signin.Access, permission string) (retryOffer, error) {
	if run.State != store.Ended || !access.MayWrite() || run.IsFollowUp() {
		return retryOffer{}, nil
	}
	if needed, _ := github.ParseRole(permission); access.Role < needed {
		return retryOffer{LacksRole: needed}, nil
	}
	if run.Thread != 0 {
		return retryOffer{Offered: true}, nil
	}
	last, err := s.lastRun(ctx, run.Repo, run.Task)
	if last != nil && last.State != store.Ended {
		return retryOffer{OpenRun: last.ID}, nil
	}
	return retryOffer{Offered: true}, err
}

// Setting returns the value that a setting had in the run, or "" if that was not recorded.
func (p runPage) Setting(name string) string {
	for _, setting := range p.Policy {
		if setting.Name == name {
			return setting.Value
		}
	}
	return ""
}

// ShowsWork is false while an agent may still replace what an earlier worker has stored.
func (p runPage) ShowsWork() bool { return p.State != store.Running || p.ApprovedBy != "" }

// Agent names the agent and its version, or is empty if none has run.
func (p runPage) Agent() string {
	return report.AgentName(contract.AgentRelease{Name: p.Result.AgentType, Version: p.Result.AgentVersion})
}

// Tools are the releases that the run's sandboxes had, in the order of their names.
func (p runPage) Tools() (releases []tools.Release) {
	for _, name := range slices.Sorted(maps.Keys(p.Result.Tools)) {
		releases = append(releases, tools.Release{Name: name, Version: p.Result.Tools[name]})
	}
	return releases
}

// Hosts are those that the sandbox asked for, the refused ones first.
func (p runPage) Hosts() []egress.Decision { return slices.Concat(p.Refused, p.Allowed) }

type attemptRow struct {
	report.AttemptRow
	Chosen bool
	Error  string
}

// Attempts has a row for each of the run's `attempts`, if it had several.
func (p runPage) Attempts() (rows []attemptRow) {
	for _, attempt := range p.Result.Attempts {
		rows = append(rows, attemptRow{AttemptRow: report.DescribeAttempt(attempt), Chosen: attempt.Chosen, Error: attempt.Error})
	}
	return rows
}
