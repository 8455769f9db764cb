package brief

import (
	"cmp"
	"fmt"

	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// earlierWorkText tells a fresh conversation what a continued one already knows.
const earlierWorkText = `You were given this request, and your changes for it are in the working tree:

<request>
%s
</request>

You described them as follows:

<description>
%s
</description>

`

const failedCheckText = `Your changes were checked in a fresh copy of the repository that holds only the files git would commit, so no ignored
file, installed package or running process of yours. This check failed: %s

<output>
%s
</output>
%s
Mend the cause. Do not weaken, skip or delete a check to make it pass. Any process that you left running has been stopped,
and the answer file has been removed. When you are done, write that file again, for the whole change.`

const failedBeforeText = `
This check fails without your changes too, so you may not be its cause. This is your only round to repair it. Compare the
two outputs, mend what your changes broke, and leave alone what has nothing to do with the request. Without your changes:

<output>
%s
</output>
`

// Repair returns the task for another round, after a check failed on the agent's work. The task
// continues the agent's last conversation if it can. Its Prompt is complete in itself, for when it cannot.
func (b *Brief) Repair(earlier report.Answer, failed report.Check) contract.Task {
	earlierWork := fmt.Sprintf(earlierWorkText, b.Task.Prompt, cmp.Or(earlier.Description, "(no description)"))
	var failedBefore string
	if failed.FailedBefore {
		failedBefore = fmt.Sprintf(failedBeforeText, failed.OutputBefore)
	}
	failedCheck := fmt.Sprintf(failedCheckText, failed.Command, failed.Output, failedBefore)

	task := b.Task
	task.Prompt = earlierWork + failedCheck
	if agent, _ := agents.Find(task.Agent.Name); agent.CanResume {
		task.Resume = true
		task.ResumePrompt = failedCheck
	}
	return task
}
