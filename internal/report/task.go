package report

import (
	"fmt"

	"github.com/glovebox/glovebox/internal/text/markdown"
)

// taskRules tells a reviewer what the task will make of what they do.
func (d *document) taskRules(r Run) {
	if r.Task == "" {
		return
	}
	d.details("This pull request is kept fresh", fmt.Sprintf("Each run of the task %s makes it anew from the base branch, "+
		"and closes it if nothing needs changing any more. If you commit to its branch, later runs only add to that. "+
		"If you close it unmerged, the same change is not proposed again.", markdown.Code(r.Task)))
}

// Withdrawal is the comment that closes a task's pull request.
func Withdrawal(r Run) string {
	var d document
	d.add(fmt.Sprintf("**This is no longer needed.** The task %s ran again on the base branch, and found nothing to change.", markdown.Code(r.Task)))
	if !r.Withheld {
		d.answer(r, 8<<10)
	}
	return d.finish(r, maxComment)
}

// Paused is the title and the text of the issue that pauses a task. The run is the last that failed.
func Paused(r Run, task string, failures int) (title, body string) {
	var d document
	d.add(fmt.Sprintf("The scheduled task %s has failed %d times in a row, so Glovebox has paused it. The last run ended like this:", markdown.Code(task), failures))
	d.failure(r)
	d.add("The task stays paused while this issue is open. Mend the cause, then close the issue, or start the task by hand: a run that succeeds closes it.")
	return "Glovebox has paused the task " + task, d.finish(r, maxComment)
}
