package checkout

import (
	"time"

	"golang.org/x/sys/unix"
)

// stamp is the part of a file's metadata that differs after any write to it. It is zero if there is no file.
type stamp struct {
	inode         uint64
	size, changed int64
}

func stampOf(file string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(file, &stat) != nil {
		return stamp{}
	}
	return stamp{inode: stat.Ino, size: stat.Size, changed: stat.Ctim.Nano()}
}

// settledBy reports whether any write after a moment would give another stamp.
// A second write within one tick of the file system's clock would not.
func (s stamp) settledBy(moment time.Time) bool {
	changed := time.Unix(0, s.changed)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 { // This file system keeps whole seconds, or only even ones.
		tick = 2 * time.Second
	}
	return changed.Add(tick).Before(moment)
}
