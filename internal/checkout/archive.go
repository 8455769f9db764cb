package checkout

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// History is a fresh git directory for the sandbox, which no trusted git opens again.
type History struct {
	Path string // where it belongs: .git, or a submodule's
	Dir  string // where it is on this machine
}

// Histories exports the repository and each submodule that is checked out, each to a new folder in parent.
func (c *Checkout) Histories(ctx context.Context, parent string) ([]History, error) {
	if c.repo == nil {
		return nil, nil
	}
	var histories []History
	for _, repo := range append([]*repository{c.repo}, c.nested...) {
		dir, err := os.MkdirTemp(parent, "history-*")
		if err == nil {
			err = errors.Join(os.Chmod(dir, 0o755), repo.export(ctx, dir))
		}
		if err != nil {
			return nil, err
		}
		histories = append(histories, History{Path: repo.prefix + ".git", Dir: dir})
	}
	return histories, nil
}

// Archive writes what the sandbox gets: the folder's files and the Histories.
// It returns the files that the filter kept out by name or for a secret.
func (c *Checkout) Archive(ctx context.Context, tw *tar.Writer, filter Filter) (withheld []string, err error) {
	sieve, err := c.sieve(ctx, filter)
	if err != nil {
		return nil, err
	}
	var histories []History
	var group errgroup.Group
	group.Go(func() (err error) { histories, err = c.Histories(ctx, c.scratch); return err })
	if c.spares == nil {
		group.Go(func() error { c.spares = c.makeSpares(ctx); return nil })
	}

	a := newArchiver(tw)
	include := func(name, file string, entry fs.DirEntry) error { return a.add(name, file, entry, sieve) }
	err = sieve.walk(ctx, c.Root, func(name, file string, entry fs.DirEntry) error {
		if c.moved[name] && !entry.IsDir() {
			return nil
		}
		return include(name, file, entry)
	})
	if err == nil && c.moved != nil {
		err = sieve.walk(ctx, c.overlayDir, include)
	}
	if err := errors.Join(err, group.Wait()); err != nil {
		return nil, err
	}
	for _, history := range histories {
		if err := a.addHistory(history); err != nil {
			return nil, err
		}
	}
	return sieve.withheld, nil
}

type archiver struct {
	tw     *tar.Writer
	buffer []byte
}

func newArchiver(tw *tar.Writer) archiver {
	return archiver{tw: tw, buffer: make([]byte, maxScannedFile)}
}

func (a archiver) addHistory(history History) error {
	defer os.RemoveAll(history.Dir)
	return filepath.WalkDir(history.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return a.add(path.Join(history.Path, file[len(history.Dir):]), file, entry, nil)
	})
}

// add writes one entry, unless a sieve is given and finds a secret in it.
func (a archiver) add(name, file string, entry fs.DirEntry, s *sieve) error {
	if entry.Type().IsRegular() {
		return a.addFile(name, file, s)
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	h := header(name, tar.TypeDir, info)
	if !entry.IsDir() {
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = os.Readlink(file); err != nil {
			return err
		}
	}
	return a.tw.WriteHeader(h)
}

func (a archiver) addFile(name, file string, s *sieve) error {
	f, err := os.Open(file)
	if err != nil {
		return unreadable(name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	h := header(name, tar.TypeReg, info)
	h.Size = info.Size()
	start := a.buffer[:min(h.Size, int64(len(a.buffer)))]
	if _, err := io.ReadFull(f, start); err != nil {
		return unreadable(name, err)
	}
	if s != nil && s.scans(name, h.Size) && s.holdsSecret(name, start) {
		return nil
	}
	if err := a.tw.WriteHeader(h); err != nil {
		return err
	}
	if _, err := a.tw.Write(start); err != nil || int64(len(start)) == h.Size {
		return err
	}
	_, err = io.CopyBuffer(a.tw, io.LimitReader(f, h.Size-int64(len(start))), a.buffer)
	return err
}

func header(name string, kind byte, info fs.FileInfo) *tar.Header {
	// Whole seconds keep the header in tar's plain, quick format.
	return &tar.Header{Name: name, Typeflag: kind, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}
}

func unreadable(name string, err error) error {
	return fmt.Errorf("copying %s into the sandbox (add it to `exclude` to leave it out): %w", name, err)
}
