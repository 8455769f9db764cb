package checkout

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// bufferSize is the size up to which a file is read only once, to be searched and sent.
const bufferSize = 1 << 20

// Archive writes what the sandbox gets: the folder's files, the overlays that replace some of them, and the Histories.
func (c *Checkout) Archive(ctx context.Context, tw *tar.Writer, filter Filter) (*Copy, error) {
	a := newArchiver(writeTo(tw))
	copied, histories, err := c.copyTo(ctx, destination{send: a.add, parent: c.scratch}, filter)
	if err != nil {
		return nil, err
	}
	for _, history := range histories {
		if err := a.addHistory(history); err != nil {
			return nil, err
		}
	}
	return copied, nil
}

// ArchiveAgain writes files as the sandbox was given them. It leaves out one that the user has edited since, if no backup was kept.
func (c *Copy) ArchiveAgain(tw *tar.Writer, paths []string) error {
	a := newArchiver(writeTo(tw))
	for _, name := range paths {
		dir := c.Locate(name).Dir
		if dir == "" {
			continue
		}
		file := filepath.Join(dir, name)
		info, err := os.Lstat(file)
		if err == nil {
			_, err = a.add(name, file, info.Mode().Type(), nil) // It was searched for secrets when it was first given.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Mount says what must be covered up when a folder is mounted in the sandbox instead of being copied.
type Mount struct {
	*Copy
	// GitDirs lists every .git in the folder, and Histories what stands in for some of them.
	GitDirs   []string
	Histories []History
}

// Survey finds what Archive would keep out of the sandbox. It puts the Histories in parent.
func (c *Checkout) Survey(ctx context.Context, filter Filter, parent string) (Mount, error) {
	a := newArchiver(func(*tar.Header, io.ReadSeeker) error { return nil })
	copied, histories, err := c.copyTo(ctx, destination{send: a.add, parent: parent, mounted: true}, filter)
	if err != nil {
		return Mount{}, err
	}
	return Mount{Copy: copied, GitDirs: copied.gitDirs, Histories: histories}, nil
}

// writeFunc takes one entry of an archive. Content is nil unless that is a regular file.
type writeFunc func(h *tar.Header, content io.ReadSeeker) error

func writeTo(tw *tar.Writer) writeFunc {
	return func(h *tar.Header, content io.ReadSeeker) error {
		if err := tw.WriteHeader(h); err != nil || content == nil {
			return err
		}
		_, err := io.Copy(tw, content)
		return err
	}
}

// archiver searches files for secrets, and writes those that have none.
type archiver struct {
	write  writeFunc
	buffer []byte
}

func newArchiver(write writeFunc) archiver {
	return archiver{write: write, buffer: make([]byte, bufferSize)}
}

func (a archiver) addHistory(history History) error {
	defer os.RemoveAll(history.Dir)
	return filepath.WalkDir(history.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil {
			_, err = a.add(path.Join(history.Path, file[len(history.Dir):]), file, entry.Type(), nil)
		}
		return err
	})
}

// add writes one file, link or folder, unless it holds one of the secrets.
func (a archiver) add(name, file string, kind fs.FileMode, secrets *redact.Redactor) (added bool, err error) {
	if kind.IsRegular() {
		return a.addFile(name, file, secrets)
	}
	info, err := os.Lstat(file)
	if err != nil {
		return false, err
	}
	h := header(name, tar.TypeDir, info)
	if !kind.IsDir() {
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = os.Readlink(file); err != nil || secrets.Contains([]byte(h.Linkname)) {
			return false, err
		}
	}
	return true, a.write(h, nil)
}

func (a archiver) addFile(name, file string, secrets *redact.Redactor) (added bool, err error) {
	f, err := os.Open(file)
	if err != nil {
		return false, unreadable(name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return false, err
	}
	h := header(name, tar.TypeReg, info)
	h.Size = info.Size()
	// A log may grow meanwhile. Only the bytes that were searched are sent.
	var content io.ReadSeeker = io.NewSectionReader(f, 0, h.Size)
	var holdsSecret bool
	if h.Size <= int64(len(a.buffer)) {
		_, err = io.ReadFull(content, a.buffer[:h.Size])
		content = bytes.NewReader(a.buffer[:h.Size])
		holdsSecret = secrets.Contains(a.buffer[:h.Size])
	} else {
		holdsSecret, err = secrets.Scan(io.NewSectionReader(f, 0, h.Size))
	}
	if err != nil {
		return false, unreadable(name, err)
	}
	if holdsSecret {
		return false, nil
	}
	return true, a.write(h, content)
}

func header(name string, kind byte, info fs.FileInfo) *tar.Header {
	// Whole seconds keep the header in tar's plain, quick format.
	return &tar.Header{Name: name, Typeflag: kind, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}
}

func unreadable(name string, err error) error {
	return fmt.Errorf("copying %s into the sandbox (add it to `exclude` to leave it out): %w", name, err)
}
