package checkout

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// overlay replaces some paths of the user's folder. The sandbox gets each from dir, or not at all if dir lacks it.
type overlay struct {
	dir string // empty if it only removes
	// paths are relative to the checkout's root. One that ends in a slash covers a whole folder.
	paths []string
	// exempt is true if the files go in even though `exclude` matches them.
	exempt bool
}

// newOverlay replaces some of a repository's paths with what a tree has there.
func (c *Checkout) newOverlay(ctx context.Context, r *repository, tree string, paths []string) (o overlay, err error) {
	if o.dir, err = c.tempDir("tree-*"); err != nil {
		return o, err
	}
	for _, name := range paths {
		o.paths = append(o.paths, r.prefix+name)
	}
	return o, r.extract(ctx, tree, paths, filepath.Join(o.dir, r.prefix))
}

// Extract checks out those of paths that a tree has into a new folder, as the
// user's git would: with its line endings, and with the content of a Git LFS
// file if that is here. No other filter is run. The caller removes the folder.
func (c *Checkout) Extract(ctx context.Context, tree string, paths []string) (dir string, err error) {
	o, err := c.newOverlay(ctx, c.repo, tree, paths)
	return o.dir, err
}

func (r *repository) extract(ctx context.Context, tree string, paths []string, dir string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	g, err := r.git.WithWorkTree(dir).NewIndex(ctx, tree)
	if err != nil {
		return err
	}
	defer g.RemoveIndex()
	present, err := g.List(ctx, nil, "ls-files", "-z")
	if err != nil {
		return err
	}
	wanted := repopath.SetOf(paths)
	present = slices.DeleteFunc(present, func(name string) bool { return !wanted[name] })
	filters, err := g.Filters(ctx, present)
	if err != nil {
		return err
	}
	if _, err := g.List(ctx, present, "checkout-index", "-z", "--stdin"); err != nil {
		return err
	}
	for name, filter := range filters {
		if filter != lfs.Filter {
			continue
		}
		if err := r.smudge(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// smudge replaces a file that is a Git LFS pointer with its object, if that is here.
func (r *repository) smudge(file string) error {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return err
	}
	pointer, isPointer, err := lfs.ReadPointerFile(file)
	if !isPointer {
		return err
	}
	if _, found := r.lfs.Find(pointer); !found {
		return nil
	}
	return r.lfs.CopyTo(pointer, file)
}

// WithChange returns a view of the checkout in which the changed paths are as they are in tree.
// The caller must call remove when it no longer needs the view.
func (c *Checkout) WithChange(ctx context.Context, tree string, changed []string) (view *Checkout, remove func(), err error) {
	o, err := c.newOverlay(ctx, c.repo, tree, changed)
	if err != nil {
		return nil, nil, err
	}
	o.exempt = true
	return c.viewWith(nil, o), func() { removeOverlays(o) }, nil
}

// AsCommitted returns a view of the checkout that holds a tree's files, and besides those
// only ignored ones. The caller must call remove when it no longer needs the view.
func (c *Checkout) AsCommitted(ctx context.Context, tree string) (view *Checkout, remove func(), err error) {
	var overlays []overlay
	for _, r := range c.repositories() {
		s, err := c.status(ctx, r)
		if err != nil {
			return nil, nil, err
		}
		// An untracked folder that is now one of our submodules has been dealt with by an earlier overlay.
		paths := slices.DeleteFunc(s.uncommitted(), func(name string) bool { return c.submoduleAt(path.Clean(r.prefix+name)) != nil })
		o, err := c.newOverlay(ctx, r, treeOf(r.head), paths)
		if err != nil {
			return nil, nil, err
		}
		overlays = append(overlays, o)
	}
	changed, err := c.Git.Differences(ctx, c.HeadTree(), tree)
	if err != nil {
		return nil, nil, err
	}
	o, err := c.newOverlay(ctx, c.repo, tree, git.Paths(changed))
	if err != nil {
		return nil, nil, err
	}
	o.exempt = true
	// What Complete has put in place is committed, so it goes over what is undone here.
	view = c.viewWith(overlays, o)
	view.committedOnly = true
	return view, func() { removeOverlays(append(overlays, o)...) }, nil
}

// viewWith returns a view with some overlays below the checkout's own, and one on top.
func (c *Checkout) viewWith(below []overlay, top overlay) *Checkout {
	view := *c
	view.overlays = append(slices.Concat(below, c.overlays), top)
	return &view
}

func removeOverlays(overlays ...overlay) {
	for _, o := range overlays {
		_ = os.RemoveAll(o.dir) // Whatever is left goes with the scratch folder.
	}
}

// replacements says which paths some overlays replace.
type replacements struct {
	files   map[string]bool
	folders map[string]bool
	// parents are the folders above those. They may have become empty, so they are made only as needed.
	parents map[string]bool
}

func replacedBy(overlays []overlay) replacements {
	r := replacements{files: map[string]bool{}, folders: map[string]bool{}, parents: map[string]bool{}}
	for _, o := range overlays {
		for _, name := range o.paths {
			if folder, isFolder := strings.CutSuffix(name, "/"); isFolder {
				r.folders[folder] = true
			} else {
				r.files[name] = true
			}
			addParents(r.parents, path.Clean(name))
		}
	}
	return r
}
