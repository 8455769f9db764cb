package terminal

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/toolchain"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/terminal/starter"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func tasksCommand(s screen) *cobra.Command {
	return &cobra.Command{
		Use:   "tasks",
		Short: "List this repository's tasks, and when each is next due",
		Long: "List the tasks in " + settings.FilePath + `, and when each is next due, in its own time zone.
The bot starts a task up to 15 minutes after that. The Action goes by its workflow's schedule.`,
		Example: "  glovebox tasks\n  glovebox run --task docs",
		Args:    atMostArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return inCheckout(cmd.Context(), func(c *checkout.Checkout) error {
				file, err := settings.Load(c.Folder())
				if err != nil {
					return err
				}
				return s.listTasks(file, time.Now())
			})
		},
	}
}

func (s screen) listTasks(file *settings.File, now time.Time) error {
	tasks, err := resolveTasks(file)
	if err != nil {
		return err
	}
	if len(tasks) == 0 {
		s.out.say(plain, "There are no tasks. `glovebox init --tasks NAME,NAME` adds ready ones:\n%s", readyTasks())
		return nil
	}
	rows := [][]string{{"TASK", "AGENT", "SCHEDULE", "NEXT", "REPOSITORIES"}}
	for i, plan := range file.Plans() {
		next := "-"
		if due := plan.Schedule.Next(now); !due.IsZero() {
			next = due.Format("Mon 2 Jan 2006 15:04 MST")
		}
		rows = append(rows, []string{plan.Task, agentsOf(tasks[i]), startsOf(plan), next, repositoriesOf(plan)})
	}
	if !slices.ContainsFunc(file.Plans(), settings.Plan.Shared) {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	s.out.say(plain, "%s", formatTable(rows))
	return nil
}

// startsOf says what starts a task.
func startsOf(plan settings.Plan) string {
	var starts []string
	if !plan.Schedule.IsZero() {
		starts = append(starts, plan.Schedule.Cron()+" "+plan.Schedule.Zone().String())
	}
	for _, event := range plan.Events {
		starts = append(starts, "each "+event)
	}
	return cmp.Or(strings.Join(starts, ", "), "when asked")
}

func agentsOf(task settings.Settings) string {
	var agents []string
	for _, step := range distinctSteps(task) {
		agents = append(agents, step.Agent)
	}
	return strings.Join(agents, ", ")
}

func repositoriesOf(plan settings.Plan) string {
	if !plan.Shared() {
		return "this one"
	}
	entries := slices.Clone(plan.Repositories)
	for _, topic := range plan.Topics {
		entries = append(entries, "topic:"+topic)
	}
	return strings.Join(entries, ", ")
}

func readyTasks() string {
	var rows [][]string
	for _, t := range starter.Tasks() {
		rows = append(rows, []string{"  " + t.Name, t.Purpose})
	}
	return formatTable(rows)
}

// addTasks puts tasks into the settings that exist or else into the new ones, which are first among
// files. It returns the files that are left to write.
func (s screen) addTasks(c *checkout.Checkout, detected toolchain.Description, files []contract.File, tasks []starter.Task) ([]contract.File, error) {
	current, kept := files[0], findYAML(c, settings.FilePath)
	if kept != "" {
		content, err := fs.ReadFile(c.Folder(), kept)
		if err != nil {
			return nil, err
		}
		current = contract.File{Path: kept, Content: content}
	}
	more, err := starter.AddTasks(detected, current, tasks)
	if err != nil {
		return nil, err
	}
	switch {
	case kept == "":
		files[0].Content = more.Settings
		return append(files, more.Workflow), nil
	case len(more.Added) == 0:
		s.out.say(yellow, "Kept %s, which has tasks of those names", kept)
	case more.Settings == nil:
		s.out.say(yellow, `Kept %s, since its layout leaves no room at the end. Put this under its "tasks:" key:`, kept)
		s.out.say(plain, "%s", more.Entries)
	default:
		if err := os.WriteFile(filepath.Join(c.Root, kept), more.Settings, 0o644); err != nil {
			return nil, err
		}
		s.out.say(green, "Added %s to %s", strings.Join(more.Added, ", "), kept)
	}
	if workflow := findYAML(c, more.Workflow.Path); workflow != "" && len(more.Added) > 0 {
		s.out.say(yellow, "%s exists, and starts a new task only if that workflow has its schedule. "+
			"Add the schedule there, or delete the workflow and run this command again.", workflow)
	}
	// Whoever has settings and no general workflow has chosen so. Only the workflows that the flags ask for are left.
	asked := slices.DeleteFunc(files, func(file contract.File) bool { return file.Path != starter.FollowWorkflowPath })
	return append(asked, more.Workflow), nil
}
