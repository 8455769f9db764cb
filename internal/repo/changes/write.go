package changes

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// writeToFolder changes the checkout's folder, which has the set's Base, after checking all that could
// stop it half-way. Of a file that is there, it changes the content and the executable bit and nothing else.
func (s *Set) writeToFolder(ctx context.Context) error {
	c := s.checkout
	var written []string
	leaving := map[string]bool{}
	for _, f := range s.Files {
		if f.Status == Deleted || f.Status == Renamed {
			leaving[f.oldName()] = true
		}
		if f.Status != Deleted {
			written = append(written, f.Path)
		}
	}
	for _, path := range s.Paths() {
		if leaving[path] && c.Hides(path) {
			return fmt.Errorf("%w: the sparse checkout hides %q, so it cannot be deleted here; bring its folder in with `git sparse-checkout add`", ErrConflict, path)
		}
		if err := checkRoom(c.Root, path, leaving); err != nil {
			return err
		}
	}
	source, err := c.Extract(ctx, s.Tree, written)
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	if err := s.keepLineEndings(ctx, source); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	return folderWriter{root: root, source: source}.write(s.Files, leaving)
}

// checkRoom refuses a path that cannot be written: its folder is read-only, or a file that is not leaving
// has the name of a folder above it, or the path is a folder that holds such a file.
func checkRoom(root, path string, leaving map[string]bool) error {
	inTheWay := func(other string) error {
		return fmt.Errorf("%w: %q is in the way of %q; move it and try again", ErrConflict, other, path)
	}
	for _, parent := range slices.Backward(repopath.Parents(path)) { // Starting at the top means passing through no link.
		info, err := os.Lstat(filepath.Join(root, parent))
		if err == nil && info.IsDir() {
			continue
		}
		if err == nil && !leaving[parent] {
			return inTheWay(parent)
		}
		return checkWritable(filepath.Dir(filepath.Join(root, parent)))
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
