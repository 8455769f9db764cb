package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"

	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/report/results"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
)

// openJournal goes on from what earlier attempts have left for the run's page.
func (a *attempt) openJournal(ctx context.Context) (err error) {
	if a.record, err = journal.LoadRecord(ctx, a.store, a.Run); err != nil {
		return err
	}
	a.journal, err = journal.Open(ctx, a.store, a.Run)
	return err
}

func (a *attempt) write(kind progress.Kind, line string) {
	a.journal.Write(kind, line)
	logWarning(a.log, kind, line)
}

// showPolicy puts the settings on the page while the run is still under way.
func (a *attempt) showPolicy(ctx context.Context, s settings.Settings) {
	if a.ApprovedBy != "" {
		return // the page keeps those that the agent worked under
	}
	a.record.Policy = s.Entries()
	if err := journal.SaveRecord(ctx, a.store, a.Run, a.record); err != nil {
		a.log.Warn("writing to the database", "error", err) // closeJournal makes up for it
	}
}

// closeJournal stores all that the page shows, before the run ends or anybody is asked to approve it.
func (a *attempt) closeJournal(ctx context.Context) error {
	o := a.shown
	r := &a.record
	r.ReviewURL = o.ReviewURL
	r.Evidence = cmp.Or(o.Evidence, r.Evidence)
	// The page's banner already says who has approved the run.
	notes := slices.DeleteFunc(report.Notes(o.Run), func(note string) bool { return note == a.approvalNote() })
	if len(notes) > 0 {
		r.Notes = notes
	}
	if a.ApprovedBy == "" && o.Result.Status != "" { // what was approved stays as it was shown
		r.Commit = cmp.Or(o.Start, r.Commit)
		r.Prompt = o.Request
		r.Image = o.Image
		r.Answer = o.Answer
		r.Printed = o.Answer.Printed
		r.Allowed = o.Allowed
		r.Refused = o.Refused
		if r.Policy == nil {
			r.Policy = o.Policy
		}
		if err := cmp.Or(a.keepPatch(ctx), a.keepAttemptPatches(ctx, o.Result.Attempts)); err != nil {
			return err
		}
		if len(o.Screenshots) > 0 { // Work that was restored has none here, and keeps those of its checkpoint.
			if err := a.keepScreenshots(ctx, o.Screenshots); err != nil {
				return err
			}
		}
	}
	return a.persist(ctx, func() error { return cmp.Or(journal.SaveRecord(ctx, a.store, a.Run, *r), a.journal.Close(ctx)) })
}

// keepPatch copies the run's patch into the database, from the pipeline's files. Those hold no secret.
func (a *attempt) keepPatch(ctx context.Context) (err error) {
	if a.resumed && a.shown.Result.PatchFile == "" { // It has ended before it got to the stored work, whose patch stays.
		return nil
	}
	var patch, masked []byte
	file := filepath.Join(a.resultsDir(), a.ID, results.PatchName)
	if a.shown.Result.PatchFile != "" {
		patch, err = os.ReadFile(file)
	}
	if shown := a.shown.PatchToShow; err == nil && shown != "" && shown != file {
		masked, err = os.ReadFile(shown)
	}
	if err != nil && a.shown.Held {
		return err // nobody could see what they approve
	}
	if err != nil {
		a.log.Warn("the patch is left out", "error", err)
	}
	return a.storePatch(ctx, patch, masked)
}

// keepPatchSoFar puts a checkpoint's change among the run's downloads, since the checkpoint is dropped when the run ends,
// and a later attempt may end it without getting to that work. The checkpoint's own patch may quote a secret, so it is not used.
func (a *attempt) keepPatchSoFar(ctx context.Context, job pipeline.Job, c pipeline.Candidate) (err error) {
	if err := job.SavePatch(ctx, c); err != nil {
		return err
	}
	var patch []byte
	if len(c.Changes.Paths()) > 0 {
		if patch, err = os.ReadFile(filepath.Join(a.resultsDir(), a.ID, results.PatchName)); err != nil {
			return err
		}
	}
	return a.storePatch(ctx, patch, nil)
}

// storePatch writes the run's patch to the database, unless this attempt has written the same already.
func (a *attempt) storePatch(ctx context.Context, patch, masked []byte) error {
	digest := sha256.Sum256(patch)
	if masked == nil && a.storedPatches[journal.PatchArtifact] == digest {
		return nil
	}
	delete(a.storedPatches, journal.PatchArtifact) // A write that fails may leave a part of either patch.
	if err := a.persist(ctx, func() error { return journal.SavePatch(ctx, a.store, a.Run, patch, masked) }); err != nil {
		return err
	}
	a.storedPatches[journal.PatchArtifact] = digest
	return nil
}
