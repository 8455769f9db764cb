package changes

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/checkout"
)

// writeTo changes a folder that has the set's Base, after checking all that could stop it half-way.
func (s *Set) writeTo(ctx context.Context, root string) error {
	var written, owned []string
	leaving := map[string]bool{}
	for _, f := range s.Files {
		if f.Status == Deleted || f.Status == Renamed {
			leaving[f.Paths()[0]] = true
		}
		if f.Status != Deleted {
			written = append(written, f.Path)
			for _, path := range append(parents(f.Path), f.Path) {
				owned = append(owned, filepath.Join(root, path))
			}
		}
	}
	for _, path := range s.Paths() {
		if err := checkRoom(root, path, leaving); err != nil {
			return err
		}
	}
	g := s.git.WithIndex(stagingIndex).WithWorkTree(root)
	if _, err := g.Run(ctx, "read-tree", s.Tree); err != nil {
		return err
	}
	if err := removeFiles(root, leaving); err != nil {
		return err
	}
	if _, err := g.List(ctx, written, "checkout-index", "--force", "-z", "--stdin"); err != nil {
		return err
	}
	return checkout.HandOver(root, owned...)
}

// checkRoom refuses a path whose folder is read-only, or that has a file which
// is not leaving above or below it.
func checkRoom(root, path string, leaving map[string]bool) error {
	inTheWay := func(other string) error {
		return fmt.Errorf("%w: %q is in the way of %q; move it and try again", ErrConflict, other, path)
	}
	above := parents(path)
	for i := len(above) - 1; i >= 0; i-- { // from the top, so as to pass through no link
		if info, err := os.Lstat(filepath.Join(root, above[i])); err == nil && info.IsDir() {
			continue
		} else if err == nil && !leaving[above[i]] {
			return inTheWay(above[i])
		}
		return checkWritable(filepath.Dir(filepath.Join(root, above[i])))
	}
	file := filepath.Join(root, path)
	if info, err := os.Lstat(file); err == nil && info.IsDir() {
		err := filepath.WalkDir(file, func(below string, entry fs.DirEntry, err error) error {
			if name := path + below[len(file):]; err == nil && !entry.IsDir() && !leaving[name] {
				return inTheWay(name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return checkWritable(filepath.Dir(file))
}

func checkWritable(dir string) error {
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return fmt.Errorf("nothing was changed, as the folder %s cannot be written to: %w", dir, err)
	}
	return nil
}

// removeFiles also removes the folders that it empties, as git does.
func removeFiles(dir string, paths map[string]bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	here, _ := os.Getwd() // which stays, or the user's shell would be left in a deleted folder
	here, _ = filepath.EvalSymlinks(here)
	for path := range paths {
		if err := root.Remove(path); err != nil {
			return err
		}
		for _, parent := range parents(path) {
			if filepath.Join(dir, parent) == here || root.Remove(parent) != nil {
				break
			}
		}
	}
	return nil
}
