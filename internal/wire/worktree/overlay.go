package worktree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// overlayState is what a baseline knows about an overlay besides its files.
//
// Writing to a file copies it into the overlay's upper folder, with all the folders above it. Renaming or replacing
// a folder changes the files below it without copying them. The kernel marks such a folder, but reading the mark
// takes privileges, so the folder is recognised by its inode, which differs from that of the folder that had its name.
type overlayState struct {
	upperDir string
	// inodes has each folder that was walked, with "." for the root, and walked has the same numbers as a set.
	inodes map[string]uint64
	walked map[uint64]bool
	// skipped lists the folders that were there and were not walked.
	skipped []string
}

// TakeOverlayBaseline is TakeBaseline for a dir that is an overlay, whose upper folder can be read at upperDir.
// It lists the names in dir, but reads metadata only in upperDir. Changes then enters only the folders that upperDir
// has. With no upperDir, it is TakeBaseline.
func TakeOverlayBaseline(dir, upperDir string, skip []contract.Path, tracked map[string]bool) (*Baseline, error) {
	if upperDir == "" {
		return TakeBaseline(dir, skip, tracked)
	}
	overlay := &overlayState{upperDir: upperDir, inodes: map[string]uint64{}, walked: map[uint64]bool{}}
	b := &Baseline{dir: dir, state: newState(skip, tracked), overlay: overlay}
	root, err := openRoot(dir, toRead)
	if err != nil {
		return nil, err
	}
	defer root.close()
	upper, err := overlay.open()
	if err != nil {
		return nil, err
	}
	defer upper.close()
	if err := b.recordFolder(root, ".", upper); err != nil {
		return nil, err
	}
	waitUntilAfter(time.Now())
	return b, nil
}

// recordFolder adds to the baseline all that is in and below a folder of the overlay.
func (b *Baseline) recordFolder(f folder, dir string, upper *upperFolder) error {
	entries, err := f.entries()
	if err != nil && !isAbsent(err) {
		return fmt.Errorf("listing %q: %w", dir, err)
	}
	b.overlay.inodes[dir] = f.inode()
	b.overlay.walked[f.inode()] = true
	inUpper := dir == "." || upper.mayHave(dir)
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		_, skipped := b.state.Folders[name]
		switch {
		case e.Name() == ".git":
		case e.IsDir() && skipped:
			b.overlay.skipped = append(b.overlay.skipped, name)
		case e.IsDir():
			b.state.Folders[name] = true
			if err := b.recordChild(f, name, upper); err != nil {
				return err
			}
		case !e.Type().IsRegular() && e.Type() != fs.ModeSymlink:
		case inUpper:
			b.state.Files[name], _ = upper.fingerprint(name) // A file that cannot be looked at counts as written later on.
		default:
			b.state.Files[name] = fingerprint{}
		}
	}
	return nil
}

func (b *Baseline) recordChild(parent folder, name string, upper *upperFolder) error {
	child, err := parent.enter(path.Base(name), toRead)
	if isUnreachable(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("opening %q: %w", name, err)
	}
	defer child.close()
	return b.recordFolder(child, name, upper)
}

// entries lists a newly opened folder with the type of each entry, without a stat call for any of them.
func (f folder) entries() ([]fs.DirEntry, error) {
	fd, err := unix.FcntlInt(uintptr(f.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "")
	defer file.Close()
	return file.ReadDir(-1)
}

func (f folder) inode() uint64 {
	var stat unix.Stat_t
	_ = unix.Fstat(f.fd, &stat) // It fails only for a descriptor that is not open.
	return stat.Ino
}

// upperFolder is an overlay's upper folder, open for one listing. It is nil if the baseline's folder is not an overlay.
type upperFolder struct {
	*overlayState
	cursor cursor
}

func (o *overlayState) open() (*upperFolder, error) {
	if o == nil {
		return nil, nil
	}
	root, err := openRoot(o.upperDir, toRead)
	return &upperFolder{overlayState: o, cursor: cursor{root: root, need: toRead}}, err
}

func (u *upperFolder) close() {
	if u != nil {
		u.cursor.close()
		u.cursor.root.close()
	}
}

// fingerprint is zero for a path that the upper folder lacks.
func (u *upperFolder) fingerprint(name string) (fingerprint, error) {
	e, err := u.cursor.lookUp(name)
	if isAbsent(err) {
		return fingerprint{}, nil
	}
	return fingerprintOf(e.stat), err
}

// mayHave is false only if the upper folder certainly lacks a path.
func (u *upperFolder) mayHave(name string) bool {
	found, err := u.fingerprint(name)
	return err != nil || found != fingerprint{}
}

// isUntouched reports whether nothing in or below a folder of the baseline can have changed.
func (u *upperFolder) isUntouched(e entry) bool {
	return u != nil && u.inodes[e.path] == e.stat.Ino && !u.mayHave(e.path)
}

// differs reports whether a file of the baseline has been written, or is in another folder than the one that had that name.
func (u *upperFolder) differs(e entry, before fingerprint) bool {
	now, err := u.fingerprint(e.path)
	return err != nil || now != before || u.inodes[path.Dir(e.path)] != e.parent.inode()
}

// wasWalked reports whether the baseline has a folder, under whatever name.
func (u *upperFolder) wasWalked(f folder) bool { return u.walked[f.inode()] }

func (u *upperFolder) skippedFolders() []string {
	if u == nil {
		return nil
	}
	return u.skipped
}

func isBelowAny(name string, folders map[string]bool) bool {
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if folders[name[:end]] {
			return true
		}
	}
	return false
}
