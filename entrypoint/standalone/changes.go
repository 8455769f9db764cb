package standalone

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/worktree"
)

// gitTimeout is how long git may take to say what is ignored.
const gitTimeout = 30 * time.Second

// changedFiles returns the absolute paths of what was written or deleted, less
// those that git ignores.
func (r *run) changedFiles(baseline *worktree.Baseline, env environ.Env) ([]string, error) {
	changes, err := baseline.AllChanges()
	if err != nil {
		return nil, fmt.Errorf("listing the changed files: %w", err)
	}
	var files []string
	for _, change := range changes {
		files = append(files, filepath.Join(r.workDir, string(change.Path)))
	}

	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	ignored := map[string]bool{rawLog: true}
	for dir, paths := range byRepository(r.workDir, files) {
		for _, path := range (git{r.processes, env, dir}).ignored(ctx, paths) {
			ignored[filepath.Join(dir, path)] = true
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return ignored[file] }), nil
}

// byRepository lists each file, as ./path, under root and under every repository
// between the two. A work folder may hold several, and submodules.
func byRepository(root string, files []string) map[string][]string {
	groups := map[string][]string{}
	for _, file := range files {
		dirs := enclosingRepositories(root, filepath.Dir(file))
		for _, dir := range dirs {
			groups[dir] = append(groups[dir], "./"+strings.TrimPrefix(file[len(dir):], "/"))
		}
	}
	return groups
}

// enclosingRepositories returns none if a link has replaced a folder on the way
// to dir: git would stop at such a path, and not answer for those after it.
func enclosingRepositories(root, dir string) []string {
	dirs := []string{root}
	for ; dir != root; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && info.Mode().Type() == os.ModeSymlink {
			return nil
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// git asks about one repository. Without git or a repository, every answer is empty.
type git struct {
	processes *process.Supervisor
	env       environ.Env
	dir       string
}

// ignored returns those of paths that match an ignore rule and are not tracked.
// check-ignore could tell both, but would read the whole index for each path.
func (g git) ignored(ctx context.Context, paths []string) []string {
	matching := g.list(ctx, paths, "check-ignore", "-z", "--stdin", "--no-index")
	if len(matching) == 0 {
		return nil
	}
	tracked := map[string]bool{}
	for _, path := range g.list(ctx, nil, "ls-files", "-z") {
		tracked["./"+path] = true
	}
	return slices.DeleteFunc(matching, func(path string) bool { return tracked[path] })
}

func (g git) list(ctx context.Context, input []string, args ...string) []string {
	var output strings.Builder
	_, _ = g.processes.Run(ctx, process.Command{
		Argv: append([]string{"git", "-c", "core.fsmonitor=false"}, args...),
		Env:  g.env.List(), Dir: g.dir, Stdin: strings.Join(input, "\x00"), Stdout: &output, Stderr: io.Discard,
	})
	return strings.FieldsFunc(output.String(), func(r rune) bool { return r == 0 })
}
