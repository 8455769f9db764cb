package checkout

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// sendFunc gives the sandbox a file, link or folder of this machine under a name, unless it holds one of the secrets.
type sendFunc func(name, file string, kind fs.FileMode, secrets *redact.Redactor) (sent bool, err error)

// destination is where a copy goes.
type destination struct {
	send sendFunc
	// parent is the folder to export the Histories to.
	parent string
	// mounted is true if the sandbox gets the folder itself.
	mounted bool
	// keep, if set, is asked before one of the folder's files is read. It reports whether the sandbox has that very file already.
	keep func(name string, now stamp) bool
	// held describes the histories that the sandbox has already, by History.Path.
	held map[string]historyExtent
}

// copier decides, file by file, what one sandbox gets.
type copier struct {
	*Copy
	destination
	exclusions *exclusions
	// skipped has the ignored files and folders, if those stay out.
	skipped map[string]bool
}

// copyTo sends the files. Meanwhile it exports the Histories, and makes the backups.
func (c *Checkout) copyTo(ctx context.Context, to destination, filter Filter) (*Copy, []History, error) {
	exclusions, err := c.newExclusions(filter)
	if err != nil {
		return nil, nil, err
	}
	statuses := map[*repository]func() (status, error){}
	for _, r := range c.repositories() {
		statuses[r] = sync.OnceValues(func() (status, error) { return c.status(ctx, r) })
	}
	statusOf := func(r *repository) (status, error) { return statuses[r]() }
	k := &copier{Copy: &Copy{checkout: c, given: map[string]stamp{}, elsewhere: map[string]string{}}, exclusions: exclusions, destination: to}

	var histories []History
	var group errgroup.Group
	group.Go(func() (err error) {
		e := exporter{Checkout: c, exclusions: exclusions, status: statusOf, mounted: to.mounted, held: to.held}
		histories, err = e.histories(ctx, to.parent)
		return err
	})
	noteStatus := sync.OnceValue(func() error { return k.noteStatus(statusOf) })
	group.Go(noteStatus)
	// Only a copy without ignored files must wait for the status. The group reports its error.
	if filter.Ignored && noteStatus() == nil {
		k.skipped = k.ignored
	}
	if err := errors.Join(k.copyFiles(ctx), group.Wait()); err != nil {
		return nil, nil, err
	}
	return k.Copy, histories, nil
}

func (k *copier) copyFiles(ctx context.Context) error {
	overlays := k.checkout.overlays
	if err := k.walk(ctx, k.checkout.Root, replacedBy(overlays), k.visitOwn); err != nil {
		return err
	}
	if err := k.sendSensitive(ctx); err != nil {
		return err
	}
	for i, o := range overlays {
		if o.dir == "" {
			continue
		}
		err := k.walk(ctx, o.dir, replacedBy(overlays[i+1:]), func(name, file string, kind fs.FileMode) error {
			if !o.exempt && k.withholds(name, kind) {
				return nil
			}
			if !kind.IsDir() {
				k.elsewhere[name] = o.dir
			}
			_, err := k.send(name, file, kind, nil) // It is committed, or has passed the guard.
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walk visits the folders, files and links under root that are not replaced, with each
// one's name in the checkout and its path on this machine. It passes over what
// vanishes meanwhile, as an editor's or a build's temporary files do.
func (k *copier) walk(ctx context.Context, root string, replaced replacements, visit func(name, file string, kind fs.FileMode) error) error {
	return filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file[len(root):], "/")
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil && k.exclusions.excludesFolder(name): // Only the listing of a folder can fail here.
			return nil
		case err != nil:
			return unreadable(name, err)
		case name == "":
			return nil
		case entry.Name() == ".git": // That of a stray clone stays out too, since its configuration may hold a token.
			k.gitDirs = append(k.gitDirs, name)
		case entry.IsDir() && replaced.folders[name]: // An overlay has this whole folder.
		case root == k.checkout.Root && k.skipped[name] && !k.exclusions.tracked[name]: // Git ignores it.
		case entry.IsDir() && replaced.parents[name]: // The folder is entered, but is made only if a file in it is sent.
			return nil
		case entry.IsDir():
			return visit(name, file, entry.Type())
		case isFileOrLink(entry.Type()) && !replaced.files[name]:
			if err := visit(name, file, entry.Type()); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// withholds reports whether a path stays out because of its name. The walk goes
// on into such a folder, since a later "!" pattern may let a file in it through.
func (k *copier) withholds(name string, kind fs.FileMode) bool {
	isNamedAfterSecret := !k.exclusions.tracked[name] && k.exclusions.secrets.Contains([]byte(name))
	if !k.exclusions.excludes(name) && !isNamedAfterSecret {
		return false
	}
	if !kind.IsDir() {
		k.Withheld = append(k.Withheld, name)
	}
	return true
}

// visitOwn sends one of the user's own files, if it may go in as it is. If not, a tracked file is left to sendSensitive.
func (k *copier) visitOwn(name, file string, kind fs.FileMode) error {
	if k.withholds(name, kind) {
		return nil
	}
	if kind.IsDir() {
		_, err := k.send(name, file, kind, nil)
		return err
	}
	if !k.exclusions.tracked[name] || !k.exclusions.isCredential(name) {
		if sent, err := k.sendOwn(name, kind, k.exclusions.secrets); sent || err != nil {
			return err
		}
	}
	if k.exclusions.tracked[name] {
		k.sensitive = append(k.sensitive, name)
	} else {
		k.Withheld = append(k.Withheld, name)
	}
	return nil
}

// sendOwn sends a file of the user's folder, unless it holds one of the secrets or the sandbox has it already.
func (k *copier) sendOwn(name string, kind fs.FileMode, secrets *redact.Redactor) (sent bool, err error) {
	file := filepath.Join(k.checkout.Root, name)
	before := stampOf(file)
	if k.keep != nil && k.keep(name, before) {
		k.given[name] = before
		return true, nil
	}
	if sent, err = k.send(name, file, kind, secrets); sent {
		k.given[name] = before
	}
	return sent, err
}

// sendSensitive sends the tracked files that may hold a credential, and reveals no more of them than the history does.
func (k *copier) sendSensitive(ctx context.Context) error {
	for r, paths := range k.checkout.byRepository(k.sensitive) {
		committed, err := k.checkout.newOverlay(ctx, r, treeOf(r.head), paths)
		if err != nil {
			return err
		}
		for _, name := range committed.paths {
			if err := k.sendOwnOrCommitted(name, committed.dir); err != nil {
				return err
			}
		}
	}
	slices.Sort(k.Withheld)
	slices.Sort(k.AsCommitted)
	return nil
}

// sendOwnOrCommitted sends the user's version of a sensitive file if that adds no credential, and otherwise the committed one.
func (k *copier) sendOwnOrCommitted(name, committedDir string) error {
	own := filepath.Join(k.checkout.Root, name)
	committed := filepath.Join(committedDir, name)
	info, err := os.Lstat(committed)
	if err != nil || !isFileOrLink(info.Mode()) {
		k.Withheld = append(k.Withheld, name)
		return nil //nolint:nilerr // It has been staged, and never committed.
	}
	if ownInfo, err := os.Lstat(own); err == nil && (!k.exclusions.isCredential(name) || sameContent(own, committed)) {
		newSecrets, err := secretsNotIn(committed, info, k.exclusions.secrets)
		if err != nil {
			return err
		}
		if sent, err := k.sendOwn(name, ownInfo.Mode().Type(), newSecrets); sent || err != nil {
			return err
		}
	}
	k.AsCommitted = append(k.AsCommitted, name)
	k.elsewhere[name] = committedDir
	_, err = k.send(name, committed, info.Mode().Type(), nil)
	return err
}

func secretsNotIn(file string, info fs.FileInfo, secrets *redact.Redactor) (*redact.Redactor, error) {
	if !info.Mode().IsRegular() {
		return secrets, nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return secrets.Except(f)
}

// sameContent compares two files or links. It is false if either cannot be read.
func sameContent(a, b string) bool {
	first, err := readFileOrLink(a)
	second, otherErr := readFileOrLink(b)
	return err == nil && otherErr == nil && bytes.Equal(first, second)
}

func readFileOrLink(file string) ([]byte, error) {
	if target, err := os.Readlink(file); err == nil {
		return []byte(target), nil
	}
	return os.ReadFile(file)
}
