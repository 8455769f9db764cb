package checkout

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/glovebox/glovebox/internal/repo/repopath"
)

const (
	// entryWeight is what a file or folder costs to send and to keep, in bytes, besides its content.
	entryWeight = 4 << 10
	// smallWeight is the weight up to which a checkout is copied in less time than an overlay takes to set up.
	smallWeight = 8 << 20
)

// Manifest describes a whole copy of a checkout, so that a later copy can be sent as its difference from this one.
// Its fields are exported only so that it can be stored.
type Manifest struct {
	Entries   map[string]manifestEntry
	Histories map[string]historyExtent
	// Secrets is the fingerprint, with Salt, of the secrets that the files were searched for.
	Secrets string
	Salt    string
}

// manifestEntry is a file, link or folder.
type manifestEntry struct {
	Mode     fs.FileMode
	Size     int64
	Modified int64
	// Content is a file's SHA-256, or a link's target.
	Content string
	// Inode, Changed and StampSize are the stamp of the user's file. They are set only if a file with the same
	// stamp must have the same content, which has none of the secrets. For a link, StampSize differs from Size.
	Inode     uint64
	Changed   int64
	StampSize int64
}

func (e manifestEntry) weight() int64 { return entryWeight + e.Size }

func (e manifestEntry) sameAs(other manifestEntry) bool {
	return e.Mode == other.Mode && e.Size == other.Size && e.Content == other.Content
}

// Weight estimates what the whole copy costs to send, in bytes.
func (m *Manifest) Weight() (weight int64) {
	for _, entry := range m.Entries {
		weight += entry.weight()
	}
	return weight
}

// ArchiveWithManifest is Archive, and also describes what it has written.
func (c *Checkout) ArchiveWithManifest(ctx context.Context, tw *tar.Writer, filter Filter) (*Difference, *Manifest, error) {
	started := time.Now()
	d := c.newDiffer(ctx, tw, &Manifest{}, NoLimit)
	copied, err := d.copy(ctx, filter)
	if err != nil {
		return nil, nil, err
	}
	m := &Manifest{Entries: d.entries, Histories: d.histories, Salt: rand.Text()}
	m.Secrets = filter.Secrets.Fingerprint(m.Salt)
	sensitive := repopath.SetOf(copied.sensitive)
	for name, given := range copied.given {
		entry, found := m.Entries[name]
		isPlainCopy := found && !entry.Mode.IsDir() && !sensitive[name] && copied.elsewhere[name] == ""
		if isPlainCopy && given.settledBy(started) {
			entry.Inode = given.inode
			entry.Changed = given.changed
			entry.StampSize = given.size
			m.Entries[name] = entry
		}
	}
	return &Difference{Copy: copied, Digest: digest(m.Entries, nil, nil)}, m, nil
}

// IsSmall reports whether the folder, with its .git, is so small that a plain copy is the quickest way to give it to a sandbox.
func (c *Checkout) IsSmall() bool {
	var weight int64
	_ = filepath.WalkDir(c.Root, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // The copy reports what cannot be read.
		}
		weight += entryWeight
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			weight += info.Size()
		}
		if weight > smallWeight {
			return fs.SkipAll
		}
		return nil
	})
	return weight <= smallWeight
}
