package checkout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

// filteredFiles returns the files of g's index that git stores through a filter:
// the Git LFS pointers by path, and the paths of those under any other filter.
func filteredFiles(ctx context.Context, g git.Git) (pointers map[string]lfs.Pointer, others []string, err error) {
	paths, err := g.List(ctx, nil, "ls-files", "-z", "--", ".", ":(exclude,attr:!filter)")
	if err != nil || len(paths) == 0 {
		return nil, nil, err
	}
	filters, err := g.Filters(ctx, paths)
	if err != nil {
		return nil, nil, err
	}
	entries, err := g.Entries(ctx)
	if err != nil {
		return nil, nil, err
	}
	var inLFS []git.Entry
	for _, entry := range entries {
		switch filter := filters[entry.Path]; {
		case filter == lfs.Filter:
			inLFS = append(inLFS, entry)
		case filter != "":
			others = append(others, entry.Path)
		}
	}
	pointers, err = readPointers(ctx, g, inLFS)
	return pointers, others, err
}

// UploadLFS sends the Git LFS objects that some commits point to and the server lacks, as git's
// pre-push hook would. Revisions select the commits, in the form that `git rev-list --stdin` reads.
func (c *Checkout) UploadLFS(ctx context.Context, remote git.Remote, revisions string) error {
	ids, err := c.Git.Feed(ctx, revisions,
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--filter=blob:limit="+strconv.Itoa(lfs.MaxPointerSize), "--stdin")
	if err != nil {
		return err
	}
	var small []git.Entry
	for id := range strings.FieldsSeq(ids) {
		small = append(small, git.Entry{Path: id, Mode: git.ModeFile, ID: id})
	}
	pointers, err := readPointers(ctx, c.Git, small)
	if err != nil || len(pointers) == 0 {
		return err
	}
	if err := c.repo.checkLFSServer(ctx, remote); err != nil {
		return err
	}
	return c.repo.lfs.Upload(ctx, remote, slices.Collect(maps.Values(pointers)))
}

// checkLFSServer refuses a repository that keeps its objects on another server than its own GitHub's.
func (r *repository) checkLFSServer(ctx context.Context, remote git.Remote) error {
	address := r.settings.LFSURL
	if address == "" { // This command fails if there is no such file or key.
		address, _ = r.git.Run(ctx, "config", "--no-includes", "--blob", r.head+":.lfsconfig", "--get", "lfs.url")
	}
	if address == "" || strings.EqualFold(strings.TrimSuffix(address, "/"), lfs.Endpoint(remote)) {
		return nil
	}
	return fmt.Errorf("%w to be used: `lfs.url` names another one than this repository's on GitHub, and Glovebox has no credentials for that", lfs.ErrRefused)
}
