package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
)

// listed is one entry of `sandbox list --json`.
type listed struct {
	Name    string            `json:"name"`
	State   string            `json:"state"`
	Created time.Time         `json:"created"`
	Policy  *workspace.Policy `json:"policy,omitempty"`
	Error   string            `json:"error,omitempty"` // why there is no policy
}

func listCommand(s screen) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the sandboxes on the engine", Args: cobra.NoArgs,
		Example: "  glovebox sandbox list\n  glovebox sandbox list --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := engine.Connect(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			all, err := sandbox.List(cmd.Context(), e)
			if err != nil {
				return err
			}
			entries := make([]listed, len(all))
			for i, l := range all {
				entries[i] = describe(l)
			}
			if !asJSON {
				return s.table(entries)
			}
			encoder := json.NewEncoder(s.out)
			encoder.SetIndent("", "  ")
			return encoder.Encode(entries)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array, with each sandbox's whole policy")
	return cmd
}

func describe(l sandbox.Lasting) listed {
	entry := listed{Name: l.Name, State: "stopped", Created: l.Created.UTC()}
	if l.Running {
		entry.State = "running"
	}
	if policy, err := workspace.ParsePolicy(l.Policy); err != nil {
		entry.Error = err.Error()
	} else {
		entry.Policy = &policy
	}
	return entry
}

func (s screen) table(entries []listed) error {
	if len(entries) == 0 {
		s.err.say(plain, "There are no sandboxes. To make one: glovebox sandbox create")
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "NAME\tSTATE\tAGE\tIMAGE\tFILESYSTEM\tNETWORK\tFOLDER")
	for _, e := range entries {
		p := cmp.Or(e.Policy, &workspace.Policy{Image: "?", Filesystem: "?", Network: "?", Folder: "(" + e.Error + ")"})
		fmt.Fprintf(table, "\n%s\t%s\t%s\t%s\t%s\t%s\t%s", e.Name, e.State, strings.ToLower(units.HumanDuration(time.Since(e.Created))),
			cmp.Or(p.Image, "runner"), p.Filesystem, p.Network, oneLine(p.Folder))
	}
	err := table.Flush()
	s.out.say(plain, "%s", text.String())
	return err
}
