package checkout

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// State says where to find what a path held when the run began.
type State int

// The states of a path.
const (
	Absent State = iota // there was no such file or link
	OnDisk              // the folder still has it
	Spared              // the folder has something else now, but SpareDir has it
	InHead              // neither has it, so Head is the best record
)

// StateOf compares a path under Root with what the first sandbox was given. The
// user may go on working during a run, and a patch made against their newer
// files would silently undo that work.
func (c *Checkout) StateOf(path string) State {
	if c.pinned || c.moved[path] {
		return InHead
	}
	var now stamp
	if info, err := c.lstat(path); err == nil && isFileOrLink(info.Mode()) {
		now = stampOf(filepath.Join(c.Root, path))
	}
	then := now
	if c.given != nil {
		then = c.given[path]
	}
	switch then {
	case stamp{}:
		return Absent
	case now:
		return OnDisk
	case c.spares[path]:
		return Spared
	default:
		return InHead
	}
}

// AsItIsNow returns a view of the checkout for which the run begins now.
func (c *Checkout) AsItIsNow() *Checkout {
	now := *c
	now.given, now.moved, now.pinned = nil, nil, false
	return &now
}

// stamp differs after any write to a file. It is zero if there is no file.
type stamp struct {
	inode         uint64
	size, changed int64
}

func stampOf(file string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(file, &stat) != nil {
		return stamp{}
	}
	return stamp{stat.Ino, stat.Size, stat.Ctim.Nano()}
}

func isFileOrLink(mode fs.FileMode) bool { return mode.IsRegular() || mode.Type() == fs.ModeSymlink }

// Uncommitted lists what `git status` shows. It runs git as the user would,
// because their own filters and ignore files decide what counts as clean.
func (c *Checkout) Uncommitted(ctx context.Context) ([]string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", "--no-optional-locks", "status", "--porcelain", "--no-renames", "-z")
	cmd.Dir, cmd.Stderr = c.Root, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running git status: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	var paths []string
	for record := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
		paths = append(paths, record[len("XY "):])
	}
	return paths, nil
}
