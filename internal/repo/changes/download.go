package changes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/docker/go-units"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// These limits bound what is fetched from the sandbox, unless max-change-size is higher.
// They lie far above that setting's default, so that a refused change still has its patch.
const (
	MaxFileSize  = 100 << 20
	MaxTotalSize = 1 << 30
)

// download holds the files of a listing, in a temporary folder.
type download struct {
	dir     string
	written []string
	deleted []string
	leftOut []LeftOut
}

// download fetches what a listing names. The caller must remove the folder.
func (t *Tracker) download(ctx context.Context, l listing) (d *download, err error) {
	d = &download{leftOut: l.leftOut}
	size := t.classify(d, l.changes)
	if d.dir, err = os.MkdirTemp(t.checkout.Scratch(), "changes-*"); err != nil {
		return nil, err
	}
	wanted := slices.Concat(d.written, attributeFiles(d.written))
	digests, err := receive(ctx, t.sandbox, d.dir, wanted, size+maxRuleFiles)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(d.dir))
	}
	d.written = slices.DeleteFunc(d.written, func(path string) bool {
		digest, arrived := digests[path]
		if !arrived {
			d.deleted = append(d.deleted, path)
			return true
		}
		if err := git.CheckLink(path); digest.mode == git.ModeSymlink && err != nil {
			d.leaveOut(path, err.Error())
			return true
		}
		// A file that is still as `setup` wrote it is no change.
		return t.origin != nil && t.origin.afterSetup[path] == digest
	})
	return d, nil
}

// classify records each listed path in d as written, deleted or left out. It returns the size of the written files.
func (t *Tracker) classify(d *download, listed []contract.Change) (size int64) {
	isFileOrLink := map[string]bool{}
	applied := repopath.SetOf(t.applied) // An applied path is listed even if it has gone.
	for _, c := range listed {
		isFileOrLink[string(c.Path)] = !c.Deleted && !applied[string(c.Path)]
	}
	maxFile := max(MaxFileSize, t.maxChangeSize)
	maxTotal := max(MaxTotalSize, t.maxChangeSize)
	for _, c := range listed {
		switch path := string(c.Path); {
		case t.withheld[path]:
			d.leaveOut(path, "it would replace a file that was kept out of the sandbox, as a credential or by `exclude`")
		case c.Deleted:
			d.deleted = append(d.deleted, path)
		case slices.ContainsFunc(repopath.Parents(path), func(dir string) bool { return isFileOrLink[dir] }):
			d.leaveOut(path, "it lies beyond a symbolic link")
		case c.Size < 0 || c.Size > min(maxFile, maxTotal-size):
			d.leaveOut(path, fmt.Sprintf("at %s it is too large even for the patch; raise `max-change-size` if it is wanted", units.BytesSize(float64(c.Size))))
		default:
			d.written = append(d.written, path)
			size += c.Size
		}
	}
	return size
}

func (d *download) leaveOut(path, reason string) {
	d.leftOut = append(d.leftOut, LeftOut{Path: path, Reason: reason})
}
