package checkout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// History is a fresh git directory for the sandbox, which no trusted git opens again.
type History struct {
	Path   string // where it belongs in the checkout: .git, or a submodule's
	Dir    string // where it is on this machine
	Target string // where the sandbox has it

	extent historyExtent
	// incremental is true if it lacks the objects that the sandbox has already.
	incremental bool
}

// The names of a History's packs start with these. One holds what the refs reach, and the other what is only staged.
const (
	historyPack = "objects/pack/pack"
	stagedPack  = "objects/pack/staged"
)

// historyExtent says which objects a History has: all that its tips reach, as far as its shallow commits.
type historyExtent struct {
	Tips    []string
	Shallow []string
	// Partial is true if some of those may be missing.
	Partial bool
}

// exporter makes the Histories for one sandbox.
type exporter struct {
	*Checkout
	exclusions *exclusions
	status     func(*repository) (status, error)
	// mounted is true if the folder itself is mounted in the sandbox.
	mounted bool
	// held describes the histories that the sandbox has already, by History.Path.
	held map[string]historyExtent
}

// histories exports the repository and each of its submodules, each to a new folder in parent.
func (e exporter) histories(ctx context.Context, parent string) ([]History, error) {
	var histories []History
	for _, r := range e.repositories() {
		if r.indexFile == "" && r.head == "" {
			continue // It is a plain folder.
		}
		dir, err := os.MkdirTemp(parent, "history-*")
		if err != nil {
			return nil, err
		}
		h := History{Path: r.prefix + ".git", Dir: dir, Target: path.Join(contract.WorkDir, r.prefix, ".git")}
		// In a submodule or a linked worktree, .git is a file, over which no folder can be mounted.
		if info, err := e.lstat(h.Path); e.mounted && (err != nil || !info.IsDir()) {
			h.Target = path.Join(contract.TempDir, filepath.Base(dir))
		}
		if err := errors.Join(os.Chmod(dir, 0o755), e.export(ctx, r, &h)); err != nil {
			return nil, fmt.Errorf("copying the history of %s: %w", filepath.Join(e.Root, r.prefix), err)
		}
		histories = append(histories, h)
	}
	return histories, nil
}

// export makes a self-contained git directory. Only what its refs and its
// index reach goes in, so not a key that was once staged by mistake.
func (e exporter) export(ctx context.Context, r *repository, h *History) error {
	shallow, err := readShallow(r.git.Path("shallow"))
	if err != nil {
		return err
	}
	g, err := r.newGitDir(h.Dir, h.Target, append(slices.Clip(r.objects), r.git.Path("objects")), shallow)
	if err != nil {
		return err
	}
	h.extent = historyExtent{Tips: r.tips(), Shallow: shallow, Partial: r.partial}
	var group errgroup.Group
	group.Go(func() error {
		held, found := e.held[h.Path]
		h.incremental = found && held.isWithin(ctx, g, h.extent)
		if h.incremental {
			return pack(ctx, g, historyPack, eachOnALine("^", held.Tips), "--all")
		}
		return r.exportObjects(ctx, g)
	})
	group.Go(func() error { return e.exportIndex(ctx, r, g) })
	if err := group.Wait(); err != nil {
		return err
	}
	return os.Remove(g.Path("objects/info/alternates"))
}

func (r *repository) tips() []string {
	tips := slices.Collect(maps.Values(r.refs))
	if r.head != "" {
		tips = append(tips, r.head)
	}
	return tips
}

// isWithin reports whether g, whose extent is now, still reaches every object of an earlier history. If it does not,
// that history must not be built on: the user may have amended a commit to get rid of a credential.
func (earlier historyExtent) isWithin(ctx context.Context, g git.Git, now historyExtent) bool {
	if earlier.Partial || now.Partial || len(earlier.Tips) == 0 || !maps.Equal(repopath.SetOf(earlier.Shallow), repopath.SetOf(now.Shallow)) {
		return false
	}
	dropped, err := g.Feed(ctx, eachOnALine("", earlier.Tips), "rev-list", "--objects", "--max-count=1", "--stdin", "--not", "--all")
	return err == nil && dropped == "" // It fails for a tip that the repository has lost.
}

func eachOnALine(prefix string, ids []string) string {
	return prefix + strings.Join(ids, "\n"+prefix) + "\n"
}

func (r *repository) exportObjects(ctx context.Context, g git.Git) error {
	if !r.partial {
		return pack(ctx, g, historyPack, "", "--all")
	}
	// The walk of pack-objects itself would stop at a missing tree.
	objects, err := g.Feed(ctx, "", "rev-list", "--objects", "--all", "--missing=allow-any")
	if err != nil {
		return err
	}
	return pack(ctx, g, historyPack, objects)
}

// pack copies borrowed objects, one ID to a line, into g's own folder.
func pack(ctx context.Context, g git.Git, name, objects string, options ...string) error {
	args := []string{"pack-objects", "--quiet", "--non-empty", "--window=0", "--compression=1", "--delta-base-offset", g.Path(name)}
	_, err := g.Feed(ctx, objects, append(args, options...)...)
	return err
}
