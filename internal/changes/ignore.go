package changes

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/git"
)

// maxRuleFiles bounds the bytes of all .gitignore, or all .gitattributes, files.
const maxRuleFiles = 64 << 20

// dropIgnored leaves out what `git add -A` would, by the sandbox's own
// .gitignore files, so that no build product is ever fetched.
func (t *Tracker) dropIgnored(ctx context.Context, listed []contract.Change) ([]contract.Change, error) {
	var untracked []string
	for _, c := range listed {
		if path := string(c.Path); !t.Checkout.Tracks(path) {
			untracked = append(untracked, path)
		}
	}
	if len(untracked) == 0 {
		return listed, nil
	}
	dir, err := os.MkdirTemp(t.Scratch, "ignore-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := receive(ctx, t.Sandbox, dir, ruleFiles(untracked, ".gitignore"), maxRuleFiles); err != nil {
		return nil, err
	}
	ignored, err := ignoredIn(ctx, t.Checkout.Git.WithWorkTree(dir), untracked)
	return slices.DeleteFunc(listed, func(c contract.Change) bool { return ignored[string(c.Path)] }), err
}

// ignoredIn goes by the rules in g's work tree.
func ignoredIn(ctx context.Context, g git.Git, paths []string) (map[string]bool, error) {
	queries := make([]string, len(paths))
	for i, path := range paths {
		queries[i] = "./" + path // or a leading colon would be pathspec magic
	}
	// With an index, check-ignore would search all of it for each path.
	answers, err := g.List(ctx, queries, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !git.IsNo(err) {
		return nil, err
	}
	ignored := make(map[string]bool, len(answers))
	for _, answer := range answers {
		ignored[answer[len("./"):]] = true
	}
	return ignored, nil
}

// ruleFiles lists where files of that name would bear on paths.
func ruleFiles(paths []string, name string) []string {
	var files []string
	seen := map[string]bool{}
	for _, dir := range paths {
		for dir = path.Dir(dir); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}
