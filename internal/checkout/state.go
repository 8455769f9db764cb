package checkout

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// State says where to find what a path held when the run began.
type State int

// The states of a path.
const (
	Absent State = iota // there is no such file or link
	OnDisk              // the folder still has it
	InHead              // the folder has something else now, so Head is the best record
)

// StateOf looks at a path under Root. The user may go on working during a run,
// and a patch made against their newer file would silently undo that work.
func (c *Checkout) StateOf(path string) State {
	if c.moved[path] {
		return InHead
	}
	info, err := c.lstat(path)
	if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return Absent
	}
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(c.Root, path), &stat) != nil || time.Unix(stat.Ctim.Unix()).After(c.opened) {
		return InHead
	}
	return OnDisk
}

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
