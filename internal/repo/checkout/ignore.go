package checkout

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// Ignored returns those of paths that the user's git would ignore, if it did not track
// them and the .gitignore files were those in dir. Dir must have each path that is a folder.
func (c *Checkout) Ignored(ctx context.Context, dir string, paths []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	for r, paths := range c.byRepository(paths) {
		queries := make([]string, len(paths))
		for i, name := range paths {
			queries[i] = "./" + name // Otherwise a leading colon would be pathspec magic.
		}
		root := filepath.Join(dir, r.prefix)
		if err := os.MkdirAll(root, 0o755); err != nil {
			return nil, err
		}
		// With an index, check-ignore would search all of it for each path.
		answers, err := r.git.WithWorkTree(root).List(ctx, queries, "check-ignore", "--no-index", "-z", "--stdin")
		if err != nil && !git.IsNo(err) {
			return nil, err
		}
		for _, answer := range answers {
			ignored[r.prefix+answer[len("./"):]] = true
		}
	}
	return ignored, nil
}

// ExtractIgnoreFiles writes to dir, as they are committed, those of paths that are .gitignore files.
// Git goes by the committed version of one that a sparse checkout hides.
func (c *Checkout) ExtractIgnoreFiles(ctx context.Context, dir string, paths []string) error {
	for r, paths := range c.byRepository(paths) {
		var files []string
		for _, name := range paths {
			if path.Base(name) != ".gitignore" {
				continue
			}
			if _, err := r.git.Run(ctx, "cat-file", "-e", r.head+":"+name); err == nil { // A partial clone may lack it.
				files = append(files, name)
			}
		}
		if err := r.extract(ctx, treeOf(r.head), files, filepath.Join(dir, r.prefix)); err != nil {
			return err
		}
	}
	return nil
}
