package toolchain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/project"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/repo/toolchain/workflow"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// tools lists what the projects need. Only the versions come from work.
func (r *repository) tools(work *repository) []Tool {
	own := r.claims()
	fromWork := work.claims()
	r.listUnknownVersions(own)
	var needed []Tool
	for _, tool := range tools.All() {
		i := slices.IndexFunc(r.projects, func(p project.Project) bool { return slices.Contains(p.Tools, tool.Name) })
		if i < 0 {
			continue
		}
		claim, found := decide(tool.Name, fromWork)
		if !found {
			claim, found = decide(tool.Name, own)
		}
		if !found {
			claim = project.Claim{Request: tools.Request{Name: tool.Name}, Source: r.projects[i].Manifest}
		}
		needed = append(needed, Tool{Request: claim.Request, Source: claim.Source})
	}
	return needed
}

// listUnknownVersions lists as skipped each version that a file gives and that cannot be understood.
func (r *repository) listUnknownVersions(claims []project.Claim) {
	for _, claim := range claims {
		if tool, known := tools.Find(claim.Name); known && claim.Version == "" && !version.LeavesOpen(claim.Text) {
			r.files.Skip("the version of "+tool.Title+" in "+claim.Source,
				fmt.Sprintf("%.60q is not a version that Glovebox can install; `tools` can name one", claim.Text))
		}
	}
}

// claims lists all that the repository says about versions.
func (r *repository) claims() []project.Claim {
	var claims []project.Claim
	for _, p := range r.projects {
		claims = append(claims, p.Claims(r.files)...)
	}
	for _, p := range r.projects {
		claims = append(claims, r.claimsOfCI(p)...)
	}
	return append(claims, r.devcontainer.claims()...)
}

// claimsOfCI returns the versions in the job that tests a project. Without such a job, it takes the first one
// that works on the project, or else the first one that installs its language.
func (r *repository) claimsOfCI(p project.Project) []project.Claim {
	job := r.jobFor(p)
	for _, other := range r.jobs {
		if job == nil && slices.ContainsFunc(other.commands, func(c ciCommand) bool { return r.ownerOf(c) == p.Manifest }) {
			job = other
		}
	}
	for _, other := range r.jobs {
		if job == nil && slices.ContainsFunc(other.Setups(), func(s workflow.Setup) bool { return s.Tool == p.Language() }) {
			job = other
		}
	}
	if job == nil {
		return nil
	}
	var claims []project.Claim
	for _, setup := range slices.Backward(job.Setups()) { // A later step replaces an earlier one's version.
		switch {
		case strings.Contains(setup.Version, shell.Unknown):
		case setup.Version != "":
			claims = append(claims, project.NewClaim(job.File, setup.Tool, setup.Version, project.CI))
		case r.files.Has(shell.Join(".", setup.File)):
			claim := project.PinnedIn(r.files, shell.Join(".", setup.File), setup.Tool)
			claim.Strength = project.CI
			claims = append(claims, claim)
		case !strings.Contains(setup.File, shell.Unknown):
			r.files.Skip(fmt.Sprintf("the version file %.60q in %s", setup.File, job.File), "it is not in the repository")
		}
	}
	requests, _ := version.OfImage(job.Container)
	for _, request := range requests {
		claims = append(claims, project.Claim{Request: request, Source: job.File, Strength: project.CI})
	}
	return claims
}

// decide returns the strongest claim about a tool, unless that falls short of a minimum.
func decide(tool string, claims []project.Claim) (best project.Claim, found bool) {
	var floor project.Claim
	for _, claim := range claims {
		if claim.Name != tool || claim.Version == "" {
			continue
		}
		if claim.Minimum && (floor.Version == "" || version.Before(floor.Version, claim.Version)) {
			floor = claim
		}
		isMoreExact := claim.Strength == best.Strength && best.Minimum && !claim.Minimum
		if !found || claim.Strength > best.Strength || isMoreExact {
			best = claim
			found = true
		}
	}
	// Go refuses to build a module that asks for a later version, whatever is pinned.
	mayBeOverruled := best.Strength < project.Pin || tool == tools.Go
	floorApplies := floor.Version != "" && (best.Minimum || floor.Strength == project.Bound)
	if mayBeOverruled && floorApplies && version.Before(best.Version, floor.Version) {
		return floor, true
	}
	return best, found
}
