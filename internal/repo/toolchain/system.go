package toolchain

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/repo/toolchain/workflow"
	"github.com/glovebox/glovebox/internal/settings"
)

// whereToAddPackages ends each piece of advice about a package. It must hold for every back end, since `glovebox init`
// cannot know which one the runs will use, and Kubernetes refuses `packages`.
const whereToAddPackages = "to `packages` or, on Kubernetes, to your `image`"

// unwantedPackage is a browser, a container engine, a toolchain that the catalogue has, a compiler
// for another processor, or a package that only Ubuntu has.
var unwantedPackage = regexp.MustCompile(`^(chromium.*|google-chrome.*|firefox.*|docker.*|podman|nodejs|npm|yarn|golang.*|rustc|cargo|openjdk-.*|` +
	`dotnet-.*|(python|php|ruby)\d\.\d.*|(gcc|g\+\+|clang|llvm)-\d+.*|(gcc|g\+\+|binutils)-.*-linux-.*|crossbuild-essential-.*|` +
	`linux-.*|language-pack-.*|ubuntu-.*|.*t64)$`)

// packages lists what the chosen jobs and the development container install with apt.
func (r *repository) packages() []Package {
	var wanted []Package
	commands := r.devcontainerCommands()
	for _, job := range r.chosenJobs() {
		commands = append(commands, r.beforeOtherSources(job.commands)...)
		for _, step := range job.Steps {
			if strings.Contains(step.Action, "apt") {
				wanted = appendPackages(wanted, strings.Fields(step.With["packages"]), step.File)
			}
		}
	}
	for _, c := range commands {
		wanted = appendPackages(wanted, c.Packages, c.source)
	}
	for _, id := range slices.Sorted(maps.Keys(r.devcontainer.Features)) {
		if strings.Contains(id, "/apt") {
			wanted = appendPackages(wanted, strings.Split(r.devcontainer.Features[id].Packages, ","), r.devcontainer.file)
		}
	}
	var packages []Package
	seen := map[string]bool{}
	for _, p := range wanted {
		name, err := settings.ParsePackage(p.Name)
		switch {
		case err != nil:
			what := fmt.Sprintf("the package %.60q in %s", strings.ReplaceAll(p.Name, shell.Unknown, "…"), p.Source)
			r.files.Skip(what, "it is not the name of a Debian package; add the one that is meant "+whereToAddPackages)
		case seen[name], name == "sudo": // Nothing in a sandbox runs as root.
		case unwantedPackage.MatchString(name):
			r.files.Skip("the package "+name+" in "+p.Source, "it is a browser, a toolchain or Ubuntu's own; if the project needs it, add it "+whereToAddPackages)
		default:
			packages = append(packages, Package{Name: name, Source: p.Source})
		}
		seen[name] = true
	}
	return packages
}

// beforeOtherSources returns the commands up to the first that gives apt another source, whose packages Debian may lack.
func (r *repository) beforeOtherSources(commands []ciCommand) []ciCommand {
	i := slices.IndexFunc(commands, func(c ciCommand) bool {
		return strings.Contains(c.Text, "sources.list") || strings.Contains(c.Text, "add-apt-repository")
	})
	if i < 0 {
		return commands
	}
	for _, c := range commands[i:] {
		if len(c.Packages) > 0 {
			r.files.Skip(c.label(), "its packages may come from a source that CI adds; add Debian's own "+whereToAddPackages)
		}
	}
	return commands[:i]
}

func appendPackages(packages []Package, words []string, source string) []Package {
	for word := range strings.FieldsSeq(strings.Join(words, " ")) {
		name, _, _ := strings.Cut(word, "=") // The version would be Ubuntu's.
		packages = append(packages, Package{Name: name, Source: source})
	}
	return packages
}

// image returns the image in which the tests run, unless it only stands for a toolchain.
func (r *repository) image() Image {
	image := Image{Name: r.devcontainer.Image, Source: r.devcontainer.file}
	if jobs := r.chosenJobs(); len(jobs) > 0 {
		image = Image{Name: jobs[0].Container, Source: jobs[0].File}
	}
	if _, isToolchain := version.OfImage(image.Name); isToolchain || image.Name == "" {
		return Image{}
	}
	if _, err := reference.ParseNormalizedNamed(image.Name); err != nil || strings.Contains(image.Name, shell.Unknown) {
		r.files.Skip("the image in "+image.Source, "its name cannot be worked out")
		return Image{}
	}
	return image
}

// checkSubmodules lists the submodules that CI checks out and that are empty in the tree under work.
func (r *repository) checkSubmodules(work fs.FS) {
	fetchesSubmodules := func(step workflow.Step) bool {
		asked := strings.ToLower(strings.TrimSpace(step.With["submodules"]))
		byAction := step.Action == "actions/checkout" && (asked == "true" || asked == "recursive")
		return byAction || strings.Contains(step.Run, "git submodule update")
	}
	if !slices.ContainsFunc(r.chosenJobs(), func(job *ciJob) bool { return slices.ContainsFunc(job.Steps, fetchesSubmodules) }) {
		return
	}
	var empty []string
	for _, line := range r.files.Lines(".gitmodules") {
		key, dir, _ := strings.Cut(line, "=")
		if !strings.EqualFold(strings.TrimSpace(key), "path") {
			continue
		}
		dir = strings.Trim(dir, " \t\"")
		if entries, _ := fs.ReadDir(work, dir); len(entries) == 0 { // A folder that cannot be read is not checked out either.
			empty = append(empty, dir)
		}
	}
	// Only the terminal shows what was skipped. A workflow and the bot fetch submodules by themselves.
	const cure = "run `git submodule update --init --recursive`"
	switch {
	case len(empty) == 1:
		r.files.Skip("the submodule "+empty[0], "it is empty, and CI checks it out: "+cure)
	case len(empty) > 1:
		r.files.Skip(fmt.Sprintf("the submodule %s and %d more", empty[0], len(empty)-1), "they are empty, and CI checks them out: "+cure)
	}
}
