package changes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// index is a temporary git index. The git CLI stores files in it, so that .gitattributes
// and the user's settings apply just as they would to `git add`.
type index struct {
	git.Git
	checkout *checkout.Checkout
}

// newIndex starts an index from a tree. The caller must call RemoveIndex.
func newIndex(ctx context.Context, c *checkout.Checkout, tree string) (index, error) {
	g, err := c.Git.NewIndex(ctx, tree)
	return index{Git: g, checkout: c}, err
}

func (x index) remove(ctx context.Context, paths []string) error {
	removals := make([]git.Entry, len(paths))
	for i, path := range paths {
		removals[i] = git.Removal(path)
	}
	return x.SetEntries(ctx, removals)
}

// pointerFunc returns the Git LFS pointer to a file's content.
type pointerFunc func(file string) (lfs.Pointer, error)

// keepObject is the pointerFunc for new content, which a patch or an upload will need.
func (x index) keepObject(file string) (lfs.Pointer, error) {
	f, err := os.Open(file)
	if err != nil {
		return lfs.Pointer{}, err
	}
	defer f.Close()
	return x.checkout.LFS.Add(f)
}

// add stores files of dir, those under Git LFS as pointers. It returns each file's filter, if it has one.
func (x index) add(ctx context.Context, dir string, paths []string, pointerTo pointerFunc) (filters map[string]string, err error) {
	if filters, err = x.WithWorkTree(dir).Filters(ctx, paths); err != nil {
		return nil, err
	}
	var plain, inLFS []string
	for _, path := range paths {
		if filters[path] == lfs.Filter && x.checkout.LFS != nil && needsPointer(filepath.Join(dir, path)) {
			inLFS = append(inLFS, path)
		} else {
			plain = append(plain, path)
		}
	}
	if err := x.addAsTheyAre(ctx, dir, plain); err != nil || len(inLFS) == 0 {
		return filters, err
	}
	pointers, err := os.MkdirTemp(x.checkout.Scratch(), "pointers-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(pointers)
	for _, path := range inLFS {
		if err := writePointer(filepath.Join(dir, path), filepath.Join(pointers, path), pointerTo); err != nil {
			return nil, err
		}
	}
	return filters, x.addAsTheyAre(ctx, pointers, inLFS)
}

func (x index) addAsTheyAre(ctx context.Context, dir string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := x.WithWorkTree(dir).List(ctx, paths, "update-index", "--add", "--replace", "-z", "--stdin")
	return err
}

// needsPointer is false for what Git LFS stores as it is: a link, an empty file, or a pointer.
func needsPointer(file string) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	_, isPointer, _ := lfs.ReadPointerFile(file) // If it cannot be read, making its pointer says so.
	return !isPointer
}

func writePointer(file, pointerFile string, pointerTo pointerFunc) error {
	info, err := os.Lstat(file)
	if err != nil {
		return err
	}
	pointer, err := pointerTo(file)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(pointerFile), 0o700), os.WriteFile(pointerFile, []byte(pointer.String()), info.Mode()|0o600))
}

// addLocated stores each of paths from the place that locate gives, and removes those that do not exist.
// The index must have started from Head.
func (x index) addLocated(ctx context.Context, paths []string, locate func(string) checkout.Location) error {
	var absent []string
	byDir := map[string][]string{}
	for _, path := range paths {
		switch location := locate(path); {
		case location.Dir != "":
			byDir[location.Dir] = append(byDir[location.Dir], path)
		case !location.InHead:
			absent = append(absent, path)
		}
	}
	// On disk a submodule is a folder of files, and a patch must not seem to delete it.
	for _, submodule := range x.checkout.Submodules() {
		if slices.ContainsFunc(paths, func(path string) bool { return repopath.Within(path, submodule) }) {
			absent = append(absent, submodule)
		}
	}
	if err := x.remove(ctx, absent); err != nil {
		return err
	}
	for dir, paths := range byDir {
		if _, err := x.add(ctx, dir, paths, lfs.PointerTo); err != nil {
			return err
		}
	}
	return nil
}

// locatedTree returns Head's tree with each of paths as locate finds it.
func locatedTree(ctx context.Context, c *checkout.Checkout, paths []string, locate func(string) checkout.Location) (string, error) {
	x, err := newIndex(ctx, c, c.HeadTree())
	if err != nil {
		return "", err
	}
	defer x.RemoveIndex()
	if err := x.addLocated(ctx, paths, locate); err != nil {
		return "", err
	}
	return x.WriteTree(ctx)
}

// folderTree returns Head's tree with each of paths, and the .gitattributes files above them, as the folder has them now.
func folderTree(ctx context.Context, c *checkout.Checkout, paths []string) (string, error) {
	attributes := slices.DeleteFunc(attributeFiles(paths), func(path string) bool { return c.Locate(path).Dir == "" })
	deleted := slices.DeleteFunc(inTheWayOf(paths, c.Tracked()), func(path string) bool { return c.Locate(path).Dir != "" })
	return locatedTree(ctx, c, slices.Concat(paths, attributes, deleted), c.Locate)
}

// restage checks some files out of tree, stores them again as `git add` would, and returns the tree onto with them in it.
// A file's blob changes if it was stored without Git LFS, or before a rule about line endings was made.
func restage(ctx context.Context, c *checkout.Checkout, tree string, files []git.Entry, onto string) (string, error) {
	x, err := newIndex(ctx, c, onto)
	if err != nil {
		return "", err
	}
	defer x.RemoveIndex()
	var paths []string
	var others []git.Entry
	for _, file := range files {
		if file.Mode.IsFile() {
			paths = append(paths, file.Path)
		} else {
			others = append(others, file)
		}
	}
	dir, err := c.Extract(ctx, tree, slices.Concat(paths, attributeFiles(paths)))
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := x.SetEntries(ctx, others); err != nil {
		return "", err
	}
	if _, err := x.add(ctx, dir, paths, x.keepObject); err != nil {
		return "", err
	}
	return x.WriteTree(ctx)
}
