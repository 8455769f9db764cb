package fakebackend

import (
	"cmp"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// findTools reports each tool with a numeric version as installed, in its first release: 24.0.0 for 24.
// So no tool is ever installed, and scripts run this machine's own programs.
func findTools(request contract.FindTools, _ *pipe.Stream) (contract.FoundTools, error) {
	var found contract.FoundTools
	for _, wanted := range request.Requests {
		version := cmp.Or(wanted.Version, wanted.Preferred())
		if !tools.IsVersion(version) {
			continue
		}
		version += strings.Repeat(".0", max(0, 2-strings.Count(version, ".")))
		found.Tools = append(found.Tools, contract.Tool{Release: tools.Release{Name: wanted.Name, Version: version}})
	}
	return found, nil
}
