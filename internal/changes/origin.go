package changes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/git"
)

// Origin is what a lasting sandbox and its folder last had in common: the files
// that it was given, with whatever has been applied since. It is stored as this
// JSON, followed directly by a git pack of all that Tree has and Head lacks.
type Origin struct {
	Version int    `json:"version"`
	Head    string `json:"head"` // a tree that the user's repository has
	Tree    string `json:"tree"`

	Withheld   []contract.Path `json:"withheld,omitempty"`
	Applied    []contract.Path `json:"applied,omitempty"`
	AfterSetup []setupFile     `json:"after_setup,omitempty"`

	checkout *checkout.Checkout
}

const originVersion = 1

type setupFile struct {
	Path   contract.Path `json:"path"`
	Mode   git.Mode      `json:"mode"`
	SHA256 []byte        `json:"sha256"`
}

// Origin records what the sandbox was given, ignored files aside.
func (t *Tracker) Origin(ctx context.Context) (*Origin, error) {
	c := t.Checkout
	o := &Origin{Version: originVersion, checkout: c}
	withheld := setOf(t.Withheld)
	for _, path := range t.Withheld {
		o.Withheld = append(o.Withheld, contract.Path(path))
	}
	for path, d := range t.afterSetup {
		o.AfterSetup = append(o.AfterSetup, setupFile{contract.Path(path), d.mode, d.sum[:]})
	}
	paths := slices.DeleteFunc(c.Given(), func(path string) bool {
		return withheld[path] || git.CheckPath(path) != nil || isBuildProduct(c, path)
	})
	ignored, err := ignoredIn(ctx, c.Git.WithWorkTree(c.Root), slices.DeleteFunc(slices.Clone(paths), c.Tracks))
	if err != nil {
		return nil, err
	}
	if o.Head, err = c.Git.Run(ctx, "rev-parse", c.HeadTree()); err != nil {
		return nil, err
	}
	o.Tree, err = diskTree(ctx, c, slices.DeleteFunc(paths, func(path string) bool { return ignored[path] }))
	return o, err
}

// Write stores the origin.
func (o *Origin) Write(ctx context.Context, w io.Writer) error {
	header, err := json.Marshal(o)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	return o.checkout.Git.Stream(ctx, strings.NewReader(o.Tree+"\n^"+o.Head+"\n"), w, "pack-objects", "--quiet", "--revs", "--stdout", "--window=0")
}

// ReadOrigin reads what Write stored, for the same folder.
func ReadOrigin(ctx context.Context, c *checkout.Checkout, r io.Reader) (*Origin, error) {
	o, decoder := &Origin{checkout: c}, json.NewDecoder(r)
	if err := decoder.Decode(o); err != nil {
		return nil, fmt.Errorf("reading what the sandbox began with: %w", err)
	}
	if o.Version != originVersion {
		return nil, fmt.Errorf("the sandbox's files are recorded in format %d, and this Glovebox reads %d: use the version that made it", o.Version, originVersion)
	}
	if _, err := c.Git.Run(ctx, "cat-file", "-e", "--end-of-options", o.Head); err != nil {
		return nil, fmt.Errorf("%s no longer has the commit that the sandbox began from: fetch it again, or take the work out with `glovebox sandbox exec`", c.Root)
	}
	return o, c.Git.Stream(ctx, io.MultiReader(decoder.Buffered(), r), io.Discard, "index-pack", "--stdin")
}

// Changes returns what the sandbox has changed since its origin.
func (o *Origin) Changes(ctx context.Context, box Sandbox, maxChangeSize int64) (*Set, error) {
	t := Tracker{
		Checkout: o.checkout.AsIn(o.Tree), Sandbox: sinceOrigin{box, o}, Scratch: o.checkout.Scratch(), MaxChangeSize: maxChangeSize, afterSetup: map[string]digest{},
	}
	for _, path := range o.Withheld {
		t.Withheld = append(t.Withheld, string(path))
	}
	for _, f := range o.AfterSetup {
		var sum [sha256.Size]byte
		copy(sum[:], f.SHA256)
		t.afterSetup[string(f.Path)] = digest{f.Mode, sum}
	}
	for _, path := range o.Applied {
		delete(t.afterSetup, string(path))
	}
	return t.Collect(ctx, false)
}

// sinceOrigin corrects a sandbox's list of changes, which is against its first day.
type sinceOrigin struct {
	Sandbox
	origin *Origin
}

func (s sinceOrigin) Changes(ctx context.Context) ([]contract.Change, error) {
	listed, err := s.Sandbox.Changes(ctx)
	seen := map[string]bool{}
	for _, c := range listed {
		seen[string(c.Path)] = true
	}
	// A file that was added, applied and then deleted is as on the first day, but not as in the folder.
	for _, path := range s.origin.Applied {
		if !seen[string(path)] {
			listed = append(listed, contract.Change{Path: path, Deleted: true})
		}
	}
	return slices.DeleteFunc(listed, func(c contract.Change) bool { return isBuildProduct(s.origin.checkout, string(c.Path)) }), err
}

// isBuildProduct knows the few names that are never source, for a folder with no .gitignore.
func isBuildProduct(c *checkout.Checkout, path string) bool {
	folders := []string{"node_modules", "__pycache__", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".next", "target/debug", "target/release"}
	rooted := "/" + path
	return !c.Tracks(path) && slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(rooted, "/"+folder+"/") })
}

// Apply makes the folder's files what they are in set, which came from Changes,
// and moves the origin on. It changes nothing, and returns the conflicts, if the
// folder's version of any of them is neither the origin's nor the sandbox's.
func (o *Origin) Apply(ctx context.Context, set *Set) (conflicts []string, err error) {
	c, paths := o.checkout, set.Paths()
	folder, err := diskTree(ctx, c, paths)
	if err != nil {
		return nil, err
	}
	wanted, err := editTree(ctx, c.Git, folder, set.entries())
	if err != nil {
		return nil, err
	}
	todo, err := compare(ctx, c.Git, folder, wanted)
	if err != nil {
		return nil, err
	}
	moved, err := c.Differences(ctx, set.Base, folder)
	if err != nil {
		return nil, err
	}
	// A path that the set does not name is in the way of one that it does.
	movedOn, named := setOf(moved), setOf(paths)
	conflicts = slices.DeleteFunc(todo.Paths(), func(path string) bool { return named[path] && !movedOn[path] })
	if len(conflicts) > 0 {
		return conflicts, nil
	}
	if err := todo.writeTo(context.WithoutCancel(ctx), c.Root); err != nil {
		return nil, err
	}
	for _, path := range o.Applied {
		delete(named, string(path))
	}
	for path := range named {
		o.Applied = append(o.Applied, contract.Path(path))
	}
	o.Tree = set.Tree
	return nil, nil
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
