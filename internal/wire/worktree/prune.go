package worktree

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// Clear deletes all that is in dir.
func Clear(dir string) error {
	root, err := openRoot(dir, toWrite)
	if err != nil {
		return err
	}
	defer root.close()
	return root.clear()
}

// KeepOnly deletes all that is in dir but the folders whose paths match one of the patterns of path.Match.
// It follows no link, and keeps none in such a folder's place.
func KeepOnly(dir string, patterns []string) error {
	root, err := openRoot(dir, toWrite)
	if err != nil {
		return err
	}
	defer root.close()
	return root.keepOnly(patterns)
}

func (f folder) keepOnly(patterns []string) error {
	return f.walk("", func(e entry) error {
		whole, below := matchFirstElement(patterns, e.name)
		var err error
		switch {
		case !e.isFolder(), !whole && len(below) == 0:
			err = f.remove(e.name)
		case !whole:
			err = e.keepOnly(below)
		}
		if err != nil {
			return fmt.Errorf("clearing %q: %w", e.name, err)
		}
		return fs.SkipDir
	})
}

func (e entry) keepOnly(patterns []string) error {
	f, err := e.parent.enter(e.name, toWrite)
	if err != nil {
		return err
	}
	defer f.close()
	return f.keepOnly(patterns)
}

// matchFirstElement reports whether a pattern ends with name, and returns the rest of those that go on below it.
func matchFirstElement(patterns []string, name string) (whole bool, below []string) {
	for _, pattern := range patterns {
		first, rest, goesOn := strings.Cut(pattern, "/")
		matches, _ := path.Match(first, name) // A malformed pattern matches nothing.
		switch {
		case matches && goesOn:
			below = append(below, rest)
		case matches:
			whole = true
		}
	}
	return whole, below
}

// ClearWritten deletes from an overlay the files that its upper folder has, and leaves the others alone.
func ClearWritten(dir, upperDir string) error {
	root, err := openRoot(dir, toWrite)
	if err != nil {
		return err
	}
	defer root.close()
	upper, err := openRoot(upperDir, toRead)
	if err != nil {
		return err
	}
	defer upper.close()
	c := cursor{root: root, need: toWrite}
	defer c.close()
	return upper.walk("", func(e entry) error {
		if !e.isFileOrLink() {
			return nil
		}
		parent, name, err := c.parent(e.path)
		if err != nil {
			return err
		}
		return parent.remove(name)
	})
}
