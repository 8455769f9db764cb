package changes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Origin is the state that a lasting sandbox and the user's folder last had in common: the files
// that the sandbox was given, with whatever has been applied since. It is stored as this JSON,
// followed directly by a git pack of the objects that Tree and Setup have and Head lacks.
type Origin struct {
	Version int    `json:"version"`
	Head    string `json:"head"` // a tree that the user's repository has
	Tree    string `json:"tree"`
	// Setup is Tree with the edits that `setup` made in the sandbox.
	Setup string `json:"setup,omitempty"`

	Withheld    []contract.Path `json:"withheld,omitempty"`
	Applied     []contract.Path `json:"applied,omitempty"`
	MadeBySetup []contract.Path `json:"made_by_setup,omitempty"`
	// AfterSetup is all that version 1 recorded of what `setup` wrote. A file that still matches is no change.
	AfterSetup []setupFile `json:"after_setup,omitempty"`

	checkout   *checkout.Checkout
	afterSetup map[string]digest
}

const originVersion = 2

type setupFile struct {
	Path   contract.Path `json:"path"`
	Mode   git.Mode      `json:"mode"`
	SHA256 []byte        `json:"sha256"`
}

// Origin records what the sandbox was given, ignored files aside.
func (t *Tracker) Origin(ctx context.Context) (*Origin, error) {
	c := t.checkout
	head, err := None(ctx, c)
	if err != nil {
		return nil, err
	}
	o := &Origin{Version: originVersion, Head: head.Tree, Withheld: toWire(t.withheld), MadeBySetup: toWire(t.madeBySetup), checkout: c}
	paths := slices.DeleteFunc(slices.Concat(t.copy.Paths(), t.copy.Missing()), func(path string) bool {
		return t.withheld[path] || git.CheckPath(path) != nil || isBuildProduct(c, path) || t.copy.WasIgnored(path)
	})
	if o.Tree, err = locatedTree(ctx, c, paths, t.copy.Locate); err != nil {
		return nil, err
	}
	o.Setup, err = c.Git.EditTree(ctx, o.Tree, slices.Collect(maps.Values(t.setupEdits)))
	return o, err
}

func toWire(set map[string]bool) (paths []contract.Path) {
	for _, path := range slices.Sorted(maps.Keys(set)) {
		paths = append(paths, contract.Path(path))
	}
	return paths
}

func fromWire(paths []contract.Path) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = string(path)
	}
	return names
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
	revisions := fmt.Sprintf("%s\n%s\n^%s\n", o.Tree, o.Setup, o.Head)
	return o.checkout.Git.Stream(ctx, strings.NewReader(revisions), w, "pack-objects", "--quiet", "--revs", "--stdout", "--window=0")
}

// ReadOrigin reads what Write stored, for the same folder.
func ReadOrigin(ctx context.Context, c *checkout.Checkout, r io.Reader) (*Origin, error) {
	o := &Origin{checkout: c}
	decoder := json.NewDecoder(r)
	if err := decoder.Decode(o); err != nil {
		return nil, fmt.Errorf("reading what the sandbox began with: %w", err)
	}
	if o.Version < 1 || o.Version > originVersion {
		return nil, fmt.Errorf("the sandbox's files are recorded in format %d, and this Glovebox reads up to %d: use the version that made it", o.Version, originVersion)
	}
	if _, err := c.Git.Run(ctx, "cat-file", "-e", "--end-of-options", o.Head); err != nil {
		return nil, fmt.Errorf("%s no longer has the commit that the sandbox began from: fetch it again, or take the work out with `glovebox sandbox exec`", c.Root)
	}
	if err := c.Git.Stream(ctx, io.MultiReader(decoder.Buffered(), r), io.Discard, "index-pack", "--stdin"); err != nil {
		return nil, err
	}
	if o.Version == 1 {
		return o, o.migrate(ctx)
	}
	return o, nil
}

// migrate brings an origin of version 1 up to date. Its tree has the files' own
// bytes, where the user's git would store other line endings or a Git LFS pointer.
func (o *Origin) migrate(ctx context.Context) error {
	uncommitted, err := o.checkout.Git.Differences(ctx, o.Head, o.Tree)
	if err != nil {
		return err
	}
	if o.Tree, err = restage(ctx, o.checkout, o.Tree, uncommitted, o.Head); err != nil {
		return err
	}
	o.Version = originVersion
	o.Setup = o.Tree
	return nil
}

// Changes returns what the sandbox has changed since its origin.
func (o *Origin) Changes(ctx context.Context, box Sandbox, maxChangeSize int64) (*Set, error) {
	t := &Tracker{
		checkout:      o.checkout,
		sandbox:       box,
		maxChangeSize: maxChangeSize,
		origin:        o,
		withheld:      repopath.SetOf(fromWire(o.Withheld)),
		applied:       fromWire(o.Applied),
		setupEdits:    map[string]git.Entry{},
		madeBySetup:   repopath.SetOf(fromWire(o.MadeBySetup)),
	}
	edits, err := o.checkout.Git.Differences(ctx, o.Tree, o.Setup)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		t.setupEdits[edit.Path] = edit
	}
	o.afterSetup = map[string]digest{}
	for _, f := range o.AfterSetup {
		var sum [sha256.Size]byte
		copy(sum[:], f.SHA256)
		o.afterSetup[string(f.Path)] = digest{mode: f.Mode, sum: sum}
	}
	for _, path := range t.applied {
		delete(o.afterSetup, path)
		delete(t.madeBySetup, path)
	}
	return t.Collect(ctx, false)
}
