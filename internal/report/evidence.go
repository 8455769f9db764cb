package report

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/text/markdown"
)

// Evidence is what was run, on what, and with what result.
type Evidence struct {
	Tree   string  `json:"tree"`
	Checks []Check `json:"checks"` // up to the first that failed
	// StaleSubmodules were at other commits than Tree records, so the checks say nothing certain about it.
	StaleSubmodules []string `json:"stale_submodules,omitempty"`
}

// Verified reports whether every check has passed on exactly Tree.
func (e *Evidence) Verified() bool {
	return e != nil && e.Failed() == nil && len(e.StaleSubmodules) == 0
}

// Check is one command's result.
type Check struct {
	Command  string        `json:"command"`
	ExitCode int           `json:"exit_code"`
	Duration time.Duration `json:"nanoseconds"`
	Output   string        `json:"output"` // its end
	// FailedBefore says that the command fails without the change, too.
	FailedBefore bool `json:"failed_before,omitempty"`
	// OutputBefore is the end of its output from that time.
	OutputBefore string `json:"output_before,omitempty"`
}

// Failed returns the check that failed, or nil.
func (e *Evidence) Failed() *Check {
	if e == nil || len(e.Checks) == 0 || e.Checks[len(e.Checks)-1].ExitCode == 0 {
		return nil
	}
	return &e.Checks[len(e.Checks)-1]
}

// TouchedTests lists the existing test files that a set edits, renames or
// deletes: the easy way to make a check pass.
func TouchedTests(set *changes.Set) []changes.File {
	name := regexp.MustCompile(`(^|[._-])(?i:tests?|specs?)[._-]|[a-z](Tests?|Spec)\.\w+$|^conftest\.py$`)
	folders := []string{"test", "tests", "spec", "specs", "__tests__", "__snapshots__", "testdata", "e2e"}
	return slices.DeleteFunc(slices.Clone(set.Files), func(f changes.File) bool {
		dir, base := path.Split(f.Paths()[0])
		inFolder := slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(part string) bool { return slices.Contains(folders, part) })
		return f.Status == changes.Added || !inFolder && !name.MatchString(base)
	})
}

// failedCheck comes first in a pull request, so that nobody merges it unawares.
func (d *document) failedCheck(r Run) {
	if failed := r.Evidence.Failed(); failed != nil {
		text := fmt.Sprintf("**This change fails verification:** %s exits with %d.", command(*failed), failed.ExitCode)
		if failed.FailedBefore {
			text += " It failed before the change, too."
		}
		d.alert("CAUTION", text)
	}
}

func (d *document) verification(r Run) {
	if r.Changes == nil || len(r.Changes.Files) == 0 && r.Evidence == nil {
		return
	}
	d.add("### Verification")
	if r.Evidence == nil {
		d.add("**Not verified.** Glovebox ran no `verify` command on this change, so any claim above that it works is the agent's own.")
	} else {
		d.evidence(r.Evidence)
	}
	if tests := TouchedTests(r.Changes); len(tests) > 0 {
		var named []string
		for _, f := range tests[:min(len(tests), 10)] {
			named = append(named, fmt.Sprintf("%s (%s)", markdown.Code(f.Paths()[0]), Kind(f)))
		}
		if len(tests) > len(named) {
			named = append(named, fmt.Sprintf("and %d more", len(tests)-len(named)))
		}
		d.alert("IMPORTANT", markdown.Cut("The change touches existing tests: "+strings.Join(named, ", ")+".", 2<<10))
	}
}

func (d *document) evidence(e *Evidence) {
	verdict := "**Passed**"
	if e.Failed() != nil {
		verdict = "**Failed**"
	} else if !e.Verified() {
		verdict = "The commands passed"
		d.add("**Not verified.** " + markdown.Cut(prose(StaleSubmodules(e)), 2<<10))
	}
	rows := []string{"| Command | Exit code | Time |", "|---|---|--:|"}
	for _, check := range e.Checks {
		code := fmt.Sprint(check.ExitCode)
		if check.FailedBefore {
			code += ", and it failed before the change too"
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", command(check), code, Duration(check.Duration)))
	}
	d.add(fmt.Sprintf("%s in a fresh sandbox, on the tree `%s`.", verdict, e.Tree), strings.Join(rows, "\n"))
	for i, check := range e.Checks {
		// The end of the output is the part that matters, so that is what is kept.
		if output := check.Output[max(0, len(check.Output)-(10<<10)/len(e.Checks)):]; output != "" {
			d.details(fmt.Sprintf("The end of the output of command %d", i+1), markdown.Block("text", strings.ToValidUTF8(output, "")))
		}
	}
}

func command(check Check) string { return markdown.Code(fmt.Sprintf("%.200s", check.Command)) }

// StaleSubmodules says in plain text why checks that have passed do not verify the change.
func StaleSubmodules(e *Evidence) string {
	return fmt.Sprintf("The checks ran with a submodule at another commit than the change records: `%s`.", strings.Join(e.StaleSubmodules, "`, `"))
}
