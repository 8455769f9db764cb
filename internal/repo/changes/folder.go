package changes

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// permissions are the bits that chmod(2) sets.
const permissions = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// folderWriter copies files from source, a temporary folder, into the user's folder at root.
type folderWriter struct {
	root   *os.Root
	source string
}

// write removes the paths in leaving, and then writes each file that the change does not delete.
func (w folderWriter) write(files []File, leaving map[string]bool) error {
	// A file that is renamed keeps its permissions and its owner.
	before := make([]fs.FileInfo, len(files))
	for i, f := range files {
		if info, err := w.root.Lstat(f.oldName()); err == nil && f.Status != Added && info.Mode().IsRegular() {
			before[i] = info
		}
	}
	for name := range leaving {
		if err := w.root.Remove(name); err != nil {
			return err
		}
	}
	for i, f := range files {
		if f.Status == Deleted {
			continue
		}
		if err := w.writeOne(f, before[i]); err != nil {
			return err
		}
	}
	w.removeEmptied(leaving)
	return nil
}

// writeOne writes a file or link. Before describes the regular file that it replaces, and is nil if there was none.
func (w folderWriter) writeOne(f File, before fs.FileInfo) error {
	source := filepath.Join(w.source, f.Path)
	if target, err := os.Readlink(source); err == nil {
		return w.create(f.Path, func() error { return w.root.Symlink(target, f.Path) })
	}
	if before == nil {
		mode := fs.FileMode(0o666) // The user's umask narrows it, as it does for git.
		if f.Mode == git.ModeExecutable {
			mode = 0o777
		}
		return w.create(f.Path, func() error { return w.copyIn(f.Path, os.O_CREATE|os.O_EXCL, mode) })
	}
	if err := w.replaceContent(f, before); err != nil {
		return err
	}
	mode := withExecutableBit(before.Mode()&permissions, f)
	now, err := w.root.Lstat(f.Path)
	if err != nil || now.Mode()&permissions == mode {
		return err
	}
	return w.root.Chmod(f.Path, mode)
}

// replaceContent writes into the same file if it can, which keeps all else about it, down to its extended attributes.
func (w folderWriter) replaceContent(f File, before fs.FileInfo) error {
	stat := before.Sys().(*syscall.Stat_t)
	// Through a second hard link, that would change a file which is no part of the change.
	if f.Status == Modified && stat.Nlink == 1 {
		if f.blob == f.oldBlob {
			return nil
		}
		if err := w.copyIn(f.Path, 0, 0); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ETXTBSY) {
			return err
		}
	}
	if err := w.create(f.Path, func() error { return w.copyIn(f.Path, os.O_CREATE|os.O_EXCL, 0o600) }); err != nil {
		return err
	}
	if err := w.root.Lchown(f.Path, int(stat.Uid), int(stat.Gid)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil // Only root can give a file away.
}

// withExecutableBit returns mode with the executable bit set or cleared, if the change to f does that.
func withExecutableBit(mode fs.FileMode, f File) fs.FileMode {
	switch {
	case (f.Mode == git.ModeExecutable) == (f.OldMode == git.ModeExecutable):
		return mode
	case f.Mode == git.ModeExecutable: // Whoever may read it may run it.
		return mode | 0o100 | (mode&0o044)>>2
	default:
		return mode &^ 0o111
	}
}

func (w folderWriter) copyIn(name string, flags int, mode fs.FileMode) error {
	source, err := os.Open(filepath.Join(w.source, name))
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := w.root.OpenFile(name, os.O_WRONLY|flags, mode)
	if err != nil {
		return err
	}
	size, err := io.Copy(target, source)
	if err == nil {
		err = target.Truncate(size)
	}
	return errors.Join(err, target.Close())
}

// create clears the way for a path and calls write. New files and folders get the owner of the folder above them.
func (w folderWriter) create(name string, write func() error) error {
	made := []string{filepath.Join(w.root.Name(), name)}
	existing := path.Dir(name)
	for ; existing != "."; existing = path.Dir(existing) {
		if _, err := w.root.Lstat(existing); err == nil {
			break
		}
		made = append(made, filepath.Join(w.root.Name(), existing))
	}
	// Whatever has the name is the file's old version, or a folder that checkRoom found to be empty of files.
	if err := errors.Join(w.root.MkdirAll(path.Dir(name), 0o777), w.root.RemoveAll(name)); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return checkout.HandOver(filepath.Join(w.root.Name(), existing), made...)
}

// removeEmptied removes the folders that have lost their last file, as git does.
func (w folderWriter) removeEmptied(removed map[string]bool) {
	here, _ := os.Getwd() // This one stays, or the user's shell would be left in a deleted folder.
	here, _ = filepath.EvalSymlinks(here)
	for name := range removed {
		if !w.onlyFoldersAbove(name) {
			continue
		}
		for _, parent := range repopath.Parents(name) {
			if filepath.Join(w.root.Name(), parent) == here || w.root.Remove(parent) != nil {
				break
			}
		}
	}
}

// onlyFoldersAbove is false if a file or link has taken the place of a folder that a path was in.
func (w folderWriter) onlyFoldersAbove(name string) bool {
	for _, parent := range repopath.Parents(name) {
		if info, err := w.root.Lstat(parent); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}
