// Package project finds a repository's projects. For each ecosystem it knows the manifests, the versions and
// registries that they name, and the commands that are customary.
package project

import (
	"cmp"
	"path"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/inspect"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
)

// Project is a folder with a manifest, together with the members of its workspace.
type Project struct {
	Manifest string
	// Kind is what it is built with, such as "pnpm".
	Kind string
	// Tools are the catalogue's names of what it needs. The first is its language's toolchain.
	Tools []string
	// Members are the folders of its workspace.
	Members []string

	ecosystem ecosystem
}

// ecosystem is what is known about one language's projects.
type ecosystem struct {
	// name is the entry of `allow-hosts` that stands for its registry.
	name string
	// manifests lists the files that may make a project, and of two in one folder the one that counts first.
	manifests func(*index.Index) []string
	// read returns a manifest's project, or false if the manifest is malformed.
	read func(files *index.Index, manifest string) (Project, bool)
	// includes, if set, reports whether a project also builds the one at a manifest below it.
	includes func(files *index.Index, root Project, manifest string) bool
	// sources, if set, are endings of which a project must have a file to be more than a list of helper programs.
	sources    []string
	recipe     func(Context) Recipe
	claims     func(*index.Index, Project) []Claim
	registries func(*index.Index, Project) []Registry
}

// ecosystems lists them in the order in which they are built. Node is first, since the others embed front ends.
func ecosystems() []ecosystem {
	return []ecosystem{node(), python(), golang(), rust(), java(), ruby(), php(), dotnet()}
}

// Dir is the project's folder.
func (p Project) Dir() string { return path.Dir(p.Manifest) }

// Language is the catalogue's name for the project's toolchain.
func (p Project) Language() string { return p.Tools[0] }

// Ecosystem is the entry of `allow-hosts` that stands for the project's registry.
func (p Project) Ecosystem() string { return p.ecosystem.name }

// Recipe has the customary commands for a project. Each starts in the project's folder.
type Recipe struct {
	// Prepare must run before any installation, whether that is Install or CI's.
	Prepare []string
	Install []string
	// Configure must run after the installation, and after CI's commands that copy files.
	Configure []string
	Build     []string
	Verify    []string
	// InstallEnv is for the commands that install, and RunEnv for those that are taken from CI.
	InstallEnv shell.Env
	RunEnv     shell.Env

	Update []string
	Lint   []string
	// Test runs the tests again even if nothing has changed.
	Test []string
}

// testWith makes a command that caches no results both a check and the test.
func (r *Recipe) testWith(command string) {
	r.Verify = append(r.Verify, command)
	r.Test = append(r.Test, command)
}

// Context is what a recipe is made from.
type Context struct {
	Project
	files     *index.Index
	inspector *inspect.Inspector
}

// Recipe works out the project's customary commands.
func (p Project) Recipe(files *index.Index, inspector *inspect.Inspector) Recipe {
	return p.ecosystem.recipe(Context{Project: p, files: files, inspector: inspector})
}

// has reports whether the project's folder has one of the files.
func (c Context) has(names ...string) bool { return c.files.First(c.Dir(), names...) != "" }

// text returns a file of the project's folder.
func (c Context) text(name string) string { return c.files.Text(path.Join(c.Dir(), name)) }

// ifHas returns the command if the project has the file.
func (c Context) ifHas(name, command string) []string {
	if !c.has(name) {
		return nil
	}
	return []string{command}
}

// fits reports whether a command can pass in a sandbox, and lists it as skipped if not.
func (c Context) fits(command string) bool {
	objection := c.inspector.Command(c.Dir(), command).Objection
	if objection != "" {
		c.files.Skip("`"+command+"` in "+c.Manifest, objection)
	}
	return objection == ""
}

// Claims lists what version files and the project's own files say. Of two that are equally strong, the first counts.
func (p Project) Claims(files *index.Index) []Claim {
	return append(versionFileClaims(files, p.Dir()), p.ecosystem.claims(files, p)...)
}

// Registry is an address that a project downloads packages from.
type Registry struct {
	URL    string
	Source string
}

// Registries lists the addresses that the project's files name.
func (p Project) Registries(files *index.Index) []Registry {
	if p.ecosystem.registries == nil {
		return nil
	}
	return p.ecosystem.registries(files, p)
}

// named returns a function that lists the files with one of the names.
func named(names ...string) func(*index.Index) []string {
	return func(files *index.Index) []string {
		var found []string
		for _, name := range names {
			found = append(found, files.Named(name)...)
		}
		return found
	}
}

func byDepth(a, b string) int {
	return cmp.Or(cmp.Compare(len(index.Upward(a)), len(index.Upward(b))), cmp.Compare(path.Dir(a), path.Dir(b)))
}
