package worktree

import (
	"errors"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// cursor opens paths under a root. It keeps the folders on the way to its last
// position open, so that visiting paths in order opens each folder once.
type cursor struct {
	root   folder
	need   uint32 // toRead or toWrite
	create bool   // make missing folders, in place of whatever has their names
	// names and folders describe the open folders on the way to the last position, from the top down.
	names   []string
	folders []folder
}

// parent opens the folder that holds a relative path, and returns it with the
// path's last element. The folder is good until the cursor next moves.
func (c *cursor) parent(relative string) (folder, string, error) {
	relative = path.Clean(relative)
	if !filepath.IsLocal(relative) || relative == "." {
		return folder{}, "", errors.New("the path is not inside the folder")
	}
	elements := strings.Split(relative, "/")
	way := elements[:len(elements)-1]
	name := elements[len(elements)-1]

	shared := 0
	for shared < min(len(way), len(c.names)) && way[shared] == c.names[shared] {
		shared++
	}
	c.ascendTo(shared)
	for _, step := range way[shared:] {
		if err := c.descend(step); err != nil {
			return folder{}, "", err
		}
	}
	return c.here(), name, nil
}

// lookUp returns the entry at a relative path. Its parent is good until the cursor next moves.
func (c *cursor) lookUp(relative string) (entry, error) {
	parent, name, err := c.parent(relative)
	if err != nil {
		return entry{}, err
	}
	stat, err := parent.stat(name)
	return entry{parent: parent, name: name, path: relative, stat: stat}, err
}

func (c *cursor) here() folder {
	if len(c.folders) == 0 {
		return c.root
	}
	return c.folders[len(c.folders)-1]
}

func (c *cursor) descend(name string) error {
	here := c.here()
	next, err := here.enter(name, c.need)
	if c.create && isAbsent(err) {
		if err = here.replace(name, func() error { return unix.Mkdirat(here.fd, name, 0o755) }); err == nil {
			next, err = here.enter(name, c.need)
		}
	}
	if err != nil {
		return err
	}
	c.names = append(c.names, name)
	c.folders = append(c.folders, next)
	return nil
}

// close closes the folders that the cursor has opened. The root stays open.
func (c *cursor) close() { c.ascendTo(0) }

// ascendTo closes all but the first depth folders below the root.
func (c *cursor) ascendTo(depth int) {
	for _, f := range c.folders[depth:] {
		f.close()
	}
	c.names = c.names[:depth]
	c.folders = c.folders[:depth]
}
