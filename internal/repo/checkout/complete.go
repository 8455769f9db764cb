package checkout

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/text/pathmatch"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// Completion says where Complete may fetch from.
type Completion struct {
	// Remote is the checkout's own repository. Submodules come only from its server.
	Remote git.Remote
	// TrustedCommit is a commit whose submodules the maintainers have chosen, such as the default branch's tip.
	TrustedCommit string
	// SubmoduleToken returns a token that can read the repository OWNER/NAME, or none to fetch it as
	// anybody could. It is asked only about a repository that TrustedCommit names or the checkout
	// holds, so a change to .gitmodules cannot choose what a token reads.
	SubmoduleToken func(ctx context.Context, repository string, checkedOut bool) secret.Key
	// KeepSubmodules leaves each submodule that is checked out at the commit that it has.
	KeepSubmodules bool
	// Exclude is the setting. Nothing is fetched for a submodule or a Git LFS file that it keeps out.
	Exclude []string
}

// Gaps is what Complete could not give the sandbox.
type Gaps struct {
	// Notes are for the report. They are plain text, in which backticks mark code.
	Notes []string
	// StaleSubmodules are those that the sandbox gets at another commit than the recorded one.
	StaleSubmodules []string
}

// completer is a call of Complete under way.
type completer struct {
	Completion
	*Checkout
	exclude pathmatch.List
	// wantsLFS is true if the user's checkout has the content of Git LFS files, so that the sandbox should too.
	wantsLFS bool

	gaps     Gaps
	fetched  int      // how many submodules were asked of the server
	pointers []string // the Git LFS files that go in as pointers
}

// Complete makes the sandbox get the whole of Head, whatever the folder holds:
// the files in which the two differ, those that a sparse checkout hides, and each
// submodule at its recorded commit. It fetches what is missing. Call it once.
func (c *Checkout) Complete(ctx context.Context, with Completion) (Gaps, error) {
	if c.Head == "" {
		return Gaps{}, nil
	}
	exclude, err := pathmatch.Compile(with.Exclude)
	if err != nil {
		return Gaps{}, err
	}
	k := &completer{Completion: with, Checkout: c, exclude: exclude, wantsLFS: c.repo.hasLFSContent()}
	if err := c.Obtain(ctx, with.Remote, c.Head); err != nil {
		return Gaps{}, err
	}
	if err := k.complete(ctx, c.repo, with.Remote, with.TrustedCommit, 0); err != nil {
		return Gaps{}, fmt.Errorf("checking out %.7s: %w", c.Head, err)
	}
	if len(k.pointers) > 0 {
		k.note("Git LFS files were left as pointers: %s.", repopath.Summary(k.pointers))
	}
	return k.gaps, nil
}

func (r *repository) hasLFSContent() bool { return r.settings.LFSInstalled || r.lfs.UserHasObjects() }

// complete adds the overlays that turn r's folder into a checkout of its head, and then does the same for its submodules.
// Trusted is r's counterpart of Completion.TrustedCommit, or empty. Depth is how deeply r is nested among submodules.
func (k *completer) complete(ctx context.Context, r *repository, remote git.Remote, trusted string, depth int) error {
	dir, err := k.tempDir("empty-*") // With no files there, attributes come from the index.
	if err != nil {
		return err
	}
	g, err := r.git.WithWorkTree(dir).NewIndex(ctx, r.head)
	if err != nil {
		return err
	}
	defer g.RemoveIndex()
	entries, err := g.Entries(ctx)
	if err != nil {
		return err
	}
	replaced, err := k.pathsToReplace(ctx, r, entries)
	if err != nil {
		return err
	}
	if err := k.downloadLFS(ctx, r, g, remote, repopath.SetOf(replaced)); err != nil {
		return err
	}
	k.setSubmodules(r, submodulesIn(entries), replaced)
	if len(replaced) > 0 {
		if err := k.replace(ctx, r, entries, replaced); err != nil {
			return err
		}
	}
	return k.completeSubmodules(ctx, r, remote, trusted, depth)
}

// pathsToReplace lists the paths at which r's folder differs from a checkout of its head. Entries are the files of that head.
func (k *completer) pathsToReplace(ctx context.Context, r *repository, entries []git.Entry) ([]string, error) {
	differences, err := r.git.Differences(ctx, treeOf(r.checkedOut), r.head)
	if err != nil {
		return nil, err
	}
	paths := repopath.SetOf(git.Paths(differences))
	var newAttributes []string // These folders' files may now be checked out with other line endings.
	for name := range paths {
		if path.Base(name) == ".gitattributes" {
			newAttributes = append(newAttributes, strings.TrimSuffix(name, ".gitattributes"))
		}
	}
	for _, entry := range entries {
		inFolder := func(folder string) bool { return strings.HasPrefix(entry.Path, folder) }
		if k.hidden[r.prefix+entry.Path] || slices.ContainsFunc(newAttributes, inFolder) {
			paths[entry.Path] = true
		}
	}
	return slices.Sorted(maps.Keys(paths)), nil
}

// replace gives the sandbox some of r's paths as its head has them.
func (k *completer) replace(ctx context.Context, r *repository, entries []git.Entry, paths []string) error {
	o, err := k.newOverlay(ctx, r, r.head, paths)
	if err != nil {
		return err
	}
	k.overlays = append(k.overlays, o)
	for _, name := range paths {
		delete(k.tracked, r.prefix+name)
	}
	for _, entry := range entries {
		k.tracked[r.prefix+entry.Path] = true
	}
	return nil
}

// setSubmodules records the submodules that r's head has, and keeps out of the sandbox any other that is checked out.
func (k *completer) setSubmodules(r *repository, recorded []git.Entry, replaced []string) {
	for _, old := range r.submodules {
		stays := slices.ContainsFunc(recorded, func(e git.Entry) bool { return e.Path == old.Path })
		isKept := k.KeepSubmodules && !slices.Contains(replaced, old.Path)
		if stays || isKept {
			continue
		}
		folder := r.prefix + old.Path + "/"
		k.forget(folder)
		k.overlays = append(k.overlays, overlay{paths: []string{folder}})
	}
	r.submodules = recorded
}

// forget drops what is known of the files and submodules in a folder.
func (c *Checkout) forget(prefix string) {
	c.nested = slices.DeleteFunc(c.nested, func(r *repository) bool { return strings.HasPrefix(r.prefix, prefix) })
	maps.DeleteFunc(c.tracked, func(name string, _ bool) bool { return strings.HasPrefix(name, prefix) })
}

// downloadLFS fetches the objects of the replaced Git LFS files, if the user's checkout has Git LFS content too.
// It records the files that stay pointers.
func (k *completer) downloadLFS(ctx context.Context, r *repository, g git.Git, remote git.Remote, replaced map[string]bool) error {
	pointers, _, err := filteredFiles(ctx, g)
	if err != nil {
		return err
	}
	maps.DeleteFunc(pointers, func(name string, _ lfs.Pointer) bool {
		_, excluded := k.exclude.Match(r.prefix + name)
		return excluded
	})
	var wanted []lfs.Pointer
	for name, pointer := range pointers {
		if replaced[name] && (k.wantsLFS || r.hasLFSContent()) {
			wanted = append(wanted, pointer)
		}
	}
	if len(wanted) > 0 && remote.URL != "" && r.checkLFSServer(ctx, remote) == nil {
		err := r.lfs.Download(ctx, remote, wanted)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			k.note("Git LFS objects could not be downloaded: %v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pointers)) {
		var hasContent bool
		if replaced[name] {
			_, hasContent = r.lfs.Find(pointers[name])
		} else { // The sandbox gets the folder's own file, which is a pointer if it has a pointer's size.
			info, err := k.lstat(r.prefix + name)
			hasContent = err != nil || info.Size() != int64(len(pointers[name].String()))
		}
		if !hasContent {
			k.pointers = append(k.pointers, r.prefix+name)
		}
	}
	return nil
}

func (k *completer) note(format string, args ...any) {
	k.gaps.Notes = append(k.gaps.Notes, fmt.Sprintf(format, args...))
}
