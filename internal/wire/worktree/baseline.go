package worktree

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Baseline is the state of a folder's regular files and symbolic links at one
// moment, apart from anything named .git.
type Baseline struct {
	dir   string
	state state
	// overlay is nil unless dir is one.
	overlay *overlayState
}

// state is the part of a Baseline that is saved.
type state struct {
	// Files has every file and link. In an overlay a fingerprint is that of the upper folder's file, and zero if there is none.
	Files map[string]fingerprint
	// Folders is true for each folder that was walked, and false for one that was skipped.
	Folders map[string]bool
	// Tracked lists the paths in git's index. It is nil if git could not say.
	Tracked map[string]bool
	// Taken is when the baseline was taken, in nanoseconds. Only a file that is written later has a later change time.
	Taken int64
}

// fingerprint differs after any write. A program can put back a file's size and
// modification time, but not its change time.
type fingerprint struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    uint32
}

func fingerprintOf(stat unix.Stat_t) fingerprint {
	return fingerprint{Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino, Mode: stat.Mode}
}

// TakeBaseline records dir, apart from the folders in skip, and the paths that
// git tracks there. Any write after it returns will show in Changes.
func TakeBaseline(dir string, skip []contract.Path, tracked map[string]bool) (*Baseline, error) {
	s := newState(skip, tracked)
	root, err := openRoot(dir, toRead)
	if err != nil {
		return nil, err
	}
	defer root.close()
	var newest int64
	err = root.walk("", func(e entry) error {
		_, skipped := s.Folders[e.path]
		switch {
		case e.name == ".git", skipped && e.isFolder():
			return fs.SkipDir
		case e.isFolder():
			s.Folders[e.path] = true
		case e.isFileOrLink():
			s.Files[e.path] = fingerprintOf(e.stat)
			newest = max(newest, e.stat.Ctim.Nano())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	waitUntilAfter(time.Unix(0, newest))
	waitUntilAfter(time.Unix(0, s.Taken))
	return &Baseline{dir: dir, state: s}, nil
}

func newState(skip []contract.Path, tracked map[string]bool) state {
	s := state{Files: map[string]fingerprint{}, Folders: map[string]bool{}, Tracked: tracked, Taken: time.Now().UnixNano()}
	for _, path := range skip {
		s.Folders[string(path)] = false
	}
	return s
}

// waitUntilAfter waits until files are stamped later than stamp. The kernel's clock
// for that moves in ticks of some milliseconds, and a second write within one
// tick would leave the same fingerprint.
func waitUntilAfter(stamp time.Time) {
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
