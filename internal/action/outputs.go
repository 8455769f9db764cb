package action

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/markdown"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/progress"
	"github.com/glovebox/glovebox/internal/report"
)

// maxSummaryOutput keeps the output usable as a later step's variable, which Linux limits to 128 KiB.
const maxSummaryOutput = 100 << 10

// show reports the outcome to the runner, and returns the step's exit code.
func show(runner *githubactions.Action, log *log, outcome pipeline.Outcome) int {
	for _, o := range outputs(outcome) {
		setInFile(runner, "output", o.name, o.value)
	}
	if outcome.Skipped != "" {
		addSummary(runner, report.Skipped(outcome.Skipped))
		log.line(progress.Step, "Skipped: "+outcome.Skipped)
		return 0
	}
	addSummary(runner, report.Summary(outcome.Run))
	progress.New(log.line).Step("%s", report.Conclusion(outcome.Run))
	for _, note := range report.Notes(outcome.Run) {
		log.annotate(runner.Noticef, note)
	}
	if outcome.Result.Status != contract.StatusSuccess {
		log.annotate(runner.Errorf, report.Sentence(outcome.Result.Error))
	}
	return outcome.Result.ExitCode()
}

type output struct{ name, value string }

func outputs(outcome pipeline.Outcome) []output {
	r := outcome.Result
	status, summary := string(r.Status), r.ChangesSummary
	if outcome.Skipped != "" {
		status, summary = "skipped", outcome.Skipped
	}
	files := make([]string, len(r.FilesChanged))
	for i, file := range r.FilesChanged {
		files[i] = strings.TrimPrefix(file, contract.WorkDir+"/")
	}
	filesJSON, _ := json.Marshal(files) // strings always encode
	screenshots := make([]string, len(outcome.Screenshots))
	for i, screenshot := range outcome.Screenshots {
		screenshots[i] = fromWorkspace(os.Getenv("GITHUB_WORKSPACE"), screenshot.File)
	}
	screenshotsJSON, _ := json.Marshal(screenshots)
	var verified, number, cost string
	if r.Verified != nil {
		verified = strconv.FormatBool(*r.Verified)
	}
	if r.PullRequestNumber != 0 {
		number = strconv.Itoa(r.PullRequestNumber)
	}
	if r.CostUSD != nil {
		cost = strconv.FormatFloat(*r.CostUSD, 'f', 6, 64)
	}
	return []output{
		{"status", status},
		{"summary", markdown.Cut(summary, maxSummaryOutput)},
		{"changed", strconv.FormatBool(len(files) > 0)},
		{"files-changed", string(filesJSON)},
		{"verified", verified},
		{"branch", r.Branch},
		{"commit", r.Commit},
		{"pull-request-number", number},
		{"pull-request-url", r.PullRequestURL},
		{"cost-usd", cost},
		{"tokens", strconv.FormatInt(r.TokenUsage.Counted(), 10)},
		{"structured-output", string(r.StructuredOutput)},
		{"result-file", outcome.ResultFile},
		{"patch-file", r.PatchFile},
		{"screenshots", string(screenshotsJSON)},
	}
}

// setInFile is SetOutput or SaveState with a delimiter that the agent cannot
// guess; the library's own is fixed.
func setInFile(runner *githubactions.Action, file, name, value string) {
	delimiter := "glovebox_" + rand.Text()
	writeFile(runner, file, fmt.Sprintf("%s<<%s\n%s\n%s", name, delimiter, value, delimiter))
}

func addSummary(runner *githubactions.Action, text string) { writeFile(runner, "step-summary", text) }

// writeFile does nothing where the runner has no such file; the library would panic.
func writeFile(runner *githubactions.Action, file, text string) {
	if os.Getenv("GITHUB_"+strings.ToUpper(strings.ReplaceAll(file, "-", "_"))) != "" {
		runner.IssueFileCommand(&githubactions.Command{Name: file, Message: text})
	}
}
