package worktree

import (
	"bytes"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/contract"
)

// Baseline is the state of a folder's regular files and symbolic links at one
// moment, apart from anything named .git.
type Baseline struct {
	dir   string
	files map[string]fingerprint
}

// fingerprint differs after any write. A program can put back a file's size and
// modification time, but not its change time.
type fingerprint struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    uint32
}

// TakeBaseline records dir. Any write after it returns will show in Changes.
func TakeBaseline(dir string) (*Baseline, error) {
	files, err := scan(dir)
	if err != nil {
		return nil, err
	}
	var newest int64
	for _, file := range files {
		newest = max(newest, file.Changed)
	}
	outlast(time.Unix(0, newest))
	return &Baseline{dir, files}, nil
}

// Changes lists, in order, the paths that were written or have gone.
func (b *Baseline) Changes() ([]contract.Change, error) {
	now, err := scan(b.dir)
	if err != nil {
		return nil, err
	}
	var changes []contract.Change
	for path, file := range now {
		if b.files[path] != file {
			changes = append(changes, contract.Change{Path: contract.Path(path), Size: file.Size})
		}
	}
	for path := range b.files {
		if _, ok := now[path]; !ok {
			changes = append(changes, contract.Change{Path: contract.Path(path), Deleted: true})
		}
	}
	slices.SortFunc(changes, func(a, b contract.Change) int { return bytes.Compare(a.Path, b.Path) })
	return changes, nil
}

func scan(dir string) (map[string]fingerprint, error) {
	root, err := openRoot(dir, toRead)
	if err != nil {
		return nil, err
	}
	defer root.close()
	files := map[string]fingerprint{}
	err = root.walk("", func(e entry) error {
		if e.name == ".git" {
			return fs.SkipDir
		}
		if e.isFileOrLink() {
			files[e.path] = fingerprint{e.stat.Size, e.stat.Mtim.Nano(), e.stat.Ctim.Nano(), e.stat.Ino, e.stat.Mode}
		}
		return nil
	})
	return files, err
}

// outlast waits until files are stamped later than stamp. The kernel's clock
// for that moves in ticks of some milliseconds, and a second write within one
// tick would leave the same fingerprint.
func outlast(stamp time.Time) {
	if stamp.Nanosecond() == 0 { // this file system keeps whole seconds
		stamp = stamp.Add(time.Second)
	}
	if time.Until(stamp) > 2*time.Second { // another machine's clock: waiting cannot help
		return
	}
	var now unix.Timespec
	for unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) == nil && now.Nano() <= stamp.UnixNano() {
		time.Sleep(time.Millisecond)
	}
}
