package workflow

import (
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// Setup is a step's request for a tool, by a version or by the file that holds one.
type Setup struct {
	Tool    string
	Version string
	File    string
}

// setupInput is an input by which an action is told a tool's version. Its name with "-file" added names a file.
type setupInput struct{ action, input, tool string }

var setupInputs = []setupInput{
	{"setup-node", "node-version", tools.Node},
	{"volta-cli/action", "node-version", tools.Node},
	{"pnpm/action-setup", "version", tools.PNPM},
	{"pnpm/setup", "version", tools.PNPM},
	{"setup-bun", "bun-version", tools.Bun},
	{"setup-python", "python-version", tools.Python},
	{"setup-uv", "python-version", tools.Python},
	{"setup-uv", "version", tools.UV},
	{"setup-pdm", "python-version", tools.Python},
	{"install-poetry", "version", tools.Poetry},
	{"actions-poetry", "poetry-version", tools.Poetry},
	{"setup-go", "go-version", tools.Go},
	{"rust-toolchain", "toolchain", tools.Rust},
	{"actions-rs/toolchain", "toolchain", tools.Rust},
	{"setup-java", "java-version", tools.Java},
	{"setup-graalvm", "java-version", tools.Java},
	{"setup-maven", "maven-version", tools.Maven},
	{"setup-gradle", "gradle-version", tools.Gradle},
	{"setup-ruby", "ruby-version", tools.Ruby},
	{"setup-ruby-pkgs", "ruby-version", tools.Ruby},
	{"setup-php", "php-version", tools.PHP},
	{"setup-dotnet", "dotnet-version", tools.DotNet},
}

// Setups lists the tools that the job's steps install.
func (j Job) Setups() []Setup {
	var all []Setup
	for _, step := range j.Steps {
		all = append(all, step.setups()...)
	}
	return all
}

func (s Step) setups() []Setup {
	var all []Setup
	for _, known := range setupInputs {
		if !strings.HasSuffix(s.Action, known.action) {
			continue
		}
		setup := Setup{Tool: known.tool, Version: newestLine(known.tool, s.With[known.input]), File: s.With[known.input+"-file"]}
		if s.Action == "dtolnay/rust-toolchain" && setup.Version == "" && len(s.Ref) < len("nightly-2000-01-01+") {
			setup.Version = s.Ref // Its branches are named after the toolchains.
		}
		if setup.Version != "" || setup.File != "" {
			all = append(all, setup)
		}
	}
	if tool, release, found := strings.Cut(s.With["runtime"], "@"); found && s.Action == "pnpm/setup" {
		all = append(all, Setup{Tool: tool, Version: release})
	}
	if s.Action == "jdx/mise-action" || s.Action == "asdf-vm/actions/install" {
		for line := range strings.Lines(s.With["tool_versions"] + "\n" + strings.NewReplacer(" ", "\n", "@", " ").Replace(s.With["install_args"])) {
			if words := strings.Fields(line); len(words) > 1 {
				all = append(all, Setup{Tool: tools.CanonicalName(words[0]), Version: words[1]})
			}
		}
	}
	return all
}

// newestLine chooses among the several versions that some actions install at once. The last is their default,
// except that .NET runs the newest SDK.
func newestLine(tool, text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if tool == tools.DotNet {
		return slices.MaxFunc(lines, version.Compare)
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// preference ranks one entry of a job's matrix against the others, for slices.Compare.
func (j Job) preference(entry combination) []int {
	rank := []int{1, 1}
	if j.MayFail {
		rank[0] = 0
	}
	if entry.isForOtherPlatform() {
		rank[1] = 0
	}
	for _, setup := range j.Setups() {
		rank = append(rank, padded(version.Preference(setup.Tool, setup.Version))...)
	}
	requests, _ := version.OfImage(j.Container)
	for _, request := range requests {
		rank = append(rank, padded(version.Preference(request.Name, request.Version))...)
	}
	return rank
}

// padded gives each tool's rank the same length, so that those of several tools line up.
func padded(rank []int) []int { return append(rank, 0, 0, 0)[:4] }
