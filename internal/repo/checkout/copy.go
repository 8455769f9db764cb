package checkout

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// These limits keep backups to work in progress, and leave out data sets and build products.
const (
	maxBackups    = 1000
	maxBackupSize = 1 << 20
)

// Copy is the record of what one sandbox was given.
type Copy struct {
	// Withheld are the files that stayed out, by their names or for a secret in them.
	Withheld []string
	// AsCommitted are the files of which the sandbox got the committed version, since the folder's may hold a credential.
	AsCommitted []string
	// IgnoredFolders are the folders that git ignored whole.
	IgnoredFolders []string

	checkout  *Checkout
	given     map[string]stamp  // the files that came from the folder
	elsewhere map[string]string // those that came from a temporary folder, with that folder
	gitDirs   []string          // the .git entries that were passed over
	sensitive []string          // the tracked files that are credential files or hold a secret

	uncommitted map[string]bool  // tracked files that were not as committed
	ignored     map[string]bool  // files and whole folders
	backups     map[string]stamp // the files that backupDir has a copy of
	backupDir   string
}

// Location says where to find what a path held when a sandbox was given it.
type Location struct {
	// Dir is a folder that still has the file under that path. It is empty if no folder has.
	Dir string
	// InHead is true if Head has the best record of the file. With no Dir and no InHead, there was no such file.
	InHead bool
	// Lost is true if the file had uncommitted content, which Head lacks.
	Lost bool
}

// Locate finds what the sandbox was given at a path. The user may go on working during
// a run, and a patch made against their newer files would silently undo that work.
func (c *Copy) Locate(path string) Location {
	if dir, found := c.elsewhere[path]; found {
		return Location{Dir: dir}
	}
	whenGiven, found := c.given[path]
	switch {
	case !found:
		return Location{}
	case c.checkout.Locate(path).Dir != "" && whenGiven == stampOf(filepath.Join(c.checkout.Root, path)):
		return Location{Dir: c.checkout.Root}
	case whenGiven == c.backups[path]:
		return Location{Dir: c.backupDir}
	default:
		return Location{InHead: true, Lost: c.uncommitted[path] || !c.checkout.tracked[path]}
	}
}

// Locate finds what the folder has at a path now. A file that a sparse checkout hides is there as it is committed.
func (c *Checkout) Locate(path string) Location {
	if info, err := c.lstat(path); err == nil && isFileOrLink(info.Mode()) {
		return Location{Dir: c.Root}
	}
	return Location{InHead: c.hidden[path]}
}

// Has reports whether the sandbox was given a file or link at a path.
func (c *Copy) Has(path string) bool {
	_, given := c.given[path]
	return given || c.elsewhere[path] != ""
}

// Paths lists the files and links that the sandbox was given.
func (c *Copy) Paths() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(c.given)), maps.Keys(c.elsewhere))
}

// Missing lists the tracked files that the sandbox was not given: those that were deleted, hidden or withheld.
func (c *Copy) Missing() []string {
	submodules := repopath.SetOf(c.checkout.Submodules())
	for _, r := range c.checkout.nested {
		for _, entry := range r.submodules {
			submodules[r.prefix+entry.Path] = true
		}
	}
	var missing []string
	for name := range c.checkout.tracked {
		if !c.Has(name) && !submodules[name] {
			missing = append(missing, name)
		}
	}
	return missing
}

// WasIgnored reports whether git ignored a path when the copy was made.
func (c *Copy) WasIgnored(name string) bool {
	for dir := name; dir != "." && !c.checkout.tracked[name]; dir = path.Dir(dir) {
		if c.ignored[dir] {
			return true
		}
	}
	return false
}

// IgnoredFiles returns the files that the sandbox was given in each of IgnoredFolders, in order. It leaves out a folder with none.
func (c *Copy) IgnoredFiles() map[string][]string {
	folders := repopath.SetOf(c.IgnoredFolders)
	byFolder := map[string][]string{}
	for name := range c.given {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if folders[dir] {
				byFolder[dir] = append(byFolder[dir], name)
				break
			}
		}
	}
	for _, files := range byFolder {
		slices.Sort(files)
	}
	return byFolder
}

// noteStatus records what is uncommitted or ignored, and makes the backups.
func (c *Copy) noteStatus(statusOf func(*repository) (status, error)) (err error) {
	c.ignored = map[string]bool{}
	var uncommitted []string
	for _, r := range c.checkout.repositories() {
		s, err := statusOf(r)
		if err != nil {
			return err
		}
		for _, name := range s.uncommitted() {
			uncommitted = append(uncommitted, r.prefix+name)
		}
		for _, name := range s.ignored {
			name, isFolder := strings.CutSuffix(r.prefix+name, "/")
			c.ignored[name] = true
			if isFolder {
				c.IgnoredFolders = append(c.IgnoredFolders, name)
			}
		}
	}
	// The commit under work may track a file in a folder that the folder's own commit ignores whole.
	if len(c.checkout.overlays) > 0 {
		tracked := c.checkout.TrackedFolders()
		c.IgnoredFolders = slices.DeleteFunc(c.IgnoredFolders, func(name string) bool { return tracked[name] })
	}
	c.uncommitted = repopath.SetOf(uncommitted)
	if c.backupDir, err = c.checkout.tempDir("backups-*"); err != nil {
		return err
	}
	c.makeBackups(uncommitted[:min(len(uncommitted), maxBackups)])
	return nil
}

// makeBackups copies the files that have uncommitted work. If the user edits one
// again during the run, nothing else could say which version the agent had. A
// file that cannot be copied goes without, and Head stands in for it.
func (c *Copy) makeBackups(paths []string) {
	c.backups = map[string]stamp{}
	for _, name := range paths {
		info, err := c.checkout.lstat(name)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxBackupSize {
			continue
		}
		file := filepath.Join(c.checkout.Root, name)
		before := stampOf(file)
		if copyFile(file, filepath.Join(c.backupDir, name), info.Mode()) == nil {
			c.backups[name] = before
		}
	}
}

func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, content, mode|0o600))
}

func isFileOrLink(mode fs.FileMode) bool { return mode.IsRegular() || mode.Type() == fs.ModeSymlink }
