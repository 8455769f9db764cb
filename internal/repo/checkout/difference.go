package checkout

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// NoLimit lets a difference be of any weight.
const NoLimit = math.MaxInt64

// ErrTooDifferent says that a difference would weigh more than its limit.
var ErrTooDifferent = errors.New("the checkout differs too much from the earlier copy")

// Difference turns an earlier copy into a copy of the checkout as it is now.
type Difference struct {
	*Copy
	// Removed are the paths to delete, each with all that is below it, before the archive is unpacked.
	Removed []string
	// Digest is the same for two differences from one earlier copy only if they lead to the same files.
	Digest string
}

// ArchiveDifference writes the part of what Archive would write that an earlier copy lacks. It reads
// none of the folder's files that are untouched since then, unless the filter has other secrets.
// It fails with ErrTooDifferent once what is sent and removed weighs more than limit; see Manifest.Weight.
func (c *Checkout) ArchiveDifference(ctx context.Context, tw *tar.Writer, filter Filter, earlier *Manifest, limit int64) (*Difference, error) {
	d := c.newDiffer(ctx, tw, earlier, limit)
	copied, err := d.copy(ctx, filter)
	if err != nil {
		return nil, err
	}
	var removed []string
	for name, entry := range earlier.Entries {
		if _, stays := d.entries[name]; stays {
			continue
		}
		if err := d.spend(entry); err != nil {
			return nil, err
		}
		// Removing a folder removes all that is below it, so only the topmost path is listed.
		if dir := path.Dir(name); dir == "." || d.entries[dir].Mode.IsDir() {
			removed = append(removed, name)
		}
	}
	slices.Sort(removed)
	return &Difference{Copy: copied, Removed: removed, Digest: digest(d.entries, d.sent, removed)}, nil
}

func digest(entries map[string]manifestEntry, sent map[string]bool, removed []string) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		fmt.Fprintf(sum, "%q %o %q\n", name, entries[name].Mode, entries[name].Content)
	}
	fmt.Fprintf(sum, "%q", removed)
	return hex.EncodeToString(sum.Sum(nil))
}

// differ passes on to an archive those entries that an earlier copy lacks.
type differ struct {
	checkout *Checkout
	tw       *tar.Writer
	earlier  *Manifest
	// allowance is the weight that may still be sent.
	allowance int64
	// timesMatter reports whether a file must be sent again when only its modification time differs.
	timesMatter func() bool

	// entries and histories describe the new copy so far, and sent has the entries that went into the archive.
	entries   map[string]manifestEntry
	histories map[string]historyExtent
	sent      map[string]bool
	// replacedFolders lists the earlier copy's folders that a file or link has replaced.
	replacedFolders []string
}

func (c *Checkout) newDiffer(ctx context.Context, tw *tar.Writer, earlier *Manifest, limit int64) *differ {
	return &differ{
		checkout: c, tw: tw, earlier: earlier, allowance: limit,
		// Every fresh checkout has new times. They count only beside build products, which `make` could take for up to date.
		timesMatter: sync.OnceValue(func() bool { return c.mayHaveIgnoredFiles(ctx) }),
		entries:     make(map[string]manifestEntry, len(earlier.Entries)),
		histories:   map[string]historyExtent{},
		sent:        map[string]bool{},
	}
}

func (c *Checkout) mayHaveIgnoredFiles(ctx context.Context) bool {
	return slices.ContainsFunc(c.repositories(), func(r *repository) bool {
		s, err := c.status(ctx, r)
		return err != nil || len(s.ignored) > 0
	})
}

func (d *differ) copy(ctx context.Context, filter Filter) (*Copy, error) {
	a := newArchiver(d.write)
	to := destination{send: a.add, parent: d.checkout.scratch, held: d.earlier.Histories}
	if d.earlier.Secrets == filter.Secrets.Fingerprint(d.earlier.Salt) {
		to.keep = d.keep
	}
	copied, histories, err := d.checkout.copyTo(ctx, to, filter)
	if err != nil {
		return nil, err
	}
	d.timesMatter = func() bool { return false } // A history is exported afresh each time.
	for _, history := range histories {
		if err := a.addHistory(history); err != nil {
			return nil, err
		}
		d.histories[history.Path] = history.extent
		if history.incremental {
			d.keepAllStartingWith(path.Join(history.Path, historyPack))
		}
	}
	return copied, nil
}

// keep takes a file over from the earlier copy if its stamp proves that it is the same.
func (d *differ) keep(name string, now stamp) bool {
	before, found := d.held(name)
	then := stamp{inode: before.Inode, size: before.StampSize, changed: before.Changed}
	if !found || before.Changed == 0 || now != then {
		return false
	}
	d.record(name, before)
	return true
}

func (d *differ) keepAllStartingWith(prefix string) {
	for name, entry := range d.earlier.Entries {
		if strings.HasPrefix(name, prefix) && !d.sent[name] {
			d.record(name, entry)
		}
	}
}

// held returns what the sandbox has at a path once the archive so far is unpacked.
func (d *differ) held(name string) (entry manifestEntry, found bool) {
	if entry, found = d.entries[name]; found {
		return entry, true
	}
	if slices.ContainsFunc(d.replacedFolders, func(folder string) bool { return repopath.Within(name, folder) }) {
		return entry, false
	}
	entry, found = d.earlier.Entries[name]
	return entry, found
}

// write is a writeFunc. It puts an entry in the archive, unless the sandbox has the same one already.
func (d *differ) write(h *tar.Header, content io.ReadSeeker) (err error) {
	now := manifestEntry{Mode: h.FileInfo().Mode(), Size: h.Size, Modified: h.ModTime.Unix(), Content: h.Linkname}
	before, found := d.held(h.Name)
	if found && content != nil && before.Size == now.Size {
		if now.Content, err = copyAndSum(io.Discard, content); err != nil {
			return unreadable(h.Name, err)
		}
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	if found && before.sameAs(now) && (content == nil || before.Modified == now.Modified || !d.timesMatter()) {
		d.record(h.Name, before)
		return nil
	}

	if err := d.spend(now); err != nil {
		return err
	}
	if err := d.tw.WriteHeader(h); err != nil {
		return err
	}
	if content != nil {
		if now.Content, err = copyAndSum(d.tw, content); err != nil {
			return err
		}
	}
	if before.Mode.IsDir() && !now.Mode.IsDir() {
		d.replacedFolders = append(d.replacedFolders, h.Name)
		maps.DeleteFunc(d.entries, func(name string, _ manifestEntry) bool { return repopath.Within(name, h.Name) })
	}
	d.sent[h.Name] = true
	d.record(h.Name, now)
	return nil
}

// spend counts an entry that is sent or removed against the limit.
func (d *differ) spend(entry manifestEntry) error {
	d.allowance -= entry.weight()
	if d.allowance < 0 {
		return ErrTooDifferent
	}
	return nil
}

// record adds an entry to the new copy, with the folders above it, which unpacking makes as they are needed.
func (d *differ) record(name string, entry manifestEntry) {
	d.entries[name] = entry
	for dir := path.Dir(name); dir != "." && !d.entries[dir].Mode.IsDir(); dir = path.Dir(dir) {
		parent, _ := d.held(dir)
		if !parent.Mode.IsDir() {
			parent = manifestEntry{Mode: fs.ModeDir | 0o755}
		}
		d.entries[dir] = parent
	}
}

func copyAndSum(to io.Writer, content io.Reader) (sha string, err error) {
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, sum), content)
	return string(sum.Sum(nil)), err
}
