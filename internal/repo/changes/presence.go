package changes

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// Presence is the evidence in a folder of whether a patch has been applied there.
// That the patch still fits is no such evidence, since a patch to repeated lines can fit any number of times.
type Presence struct {
	// Fingerprint identifies the content and mode of every file that the patch names.
	Fingerprint string
	// AtBase is true if those files are exactly the ones that the patch was made from, and AtResult if they are
	// exactly the ones that it makes. Both are false for a patch that records no object IDs, as one from diff(1) does not.
	AtBase, AtResult bool
	// Reversible is true if the patch applies in reverse, which means that the files have its new lines.
	Reversible bool
}

// FindPresence compares a patch file with the checkout as it is on disk, and changes nothing.
// It returns the zero Presence for a patch that names a forbidden path.
func FindPresence(ctx context.Context, c *checkout.Checkout, name string) (Presence, error) {
	patch, err := openPatchFile(ctx, c, name)
	if err != nil {
		return Presence{}, err
	}
	defer patch.Close()
	if patch.forbiddenPath() != nil {
		return Presence{}, nil
	}
	files, fingerprint, err := folderFiles(ctx, c, patch.paths)
	if err != nil {
		return Presence{}, err
	}
	_, err = previewOnFolder(ctx, c, patch.paths, func(g git.Git) error {
		return apply(ctx, g, patch.reader(), io.Discard, "--cached", "--reverse")
	})
	if err != nil && !errors.Is(err, ErrConflict) {
		return Presence{}, err
	}
	presence := Presence{Fingerprint: fingerprint, Reversible: err == nil}
	if base, result, ok := recordedVersions(patch.reader()); ok {
		presence.AtBase = base.match(files)
		presence.AtResult = result.match(files)
	}
	return presence, nil
}

// folderFiles returns those of paths that the folder has, as git would store them, and a digest of them all.
func folderFiles(ctx context.Context, c *checkout.Checkout, paths []string) (files map[string]git.Entry, fingerprint string, err error) {
	tree, err := folderTree(ctx, c, paths)
	if err != nil {
		return nil, "", err
	}
	all, err := c.Git.Differences(ctx, git.EmptyTree, tree)
	if err != nil {
		return nil, "", err
	}
	wanted := repopath.SetOf(paths)
	files = map[string]git.Entry{}
	digest := sha256.New()
	for _, entry := range all {
		if wanted[entry.Path] {
			files[entry.Path] = entry
			fmt.Fprintf(digest, "%s %s %s\x00", entry.Mode, entry.ID, entry.Path)
		}
	}
	return files, fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// fileVersion is what a patch's header says about a file on one side of the patch. The zero value means that there is no file.
type fileVersion struct {
	exists   bool
	idPrefix string   // This is empty if the content is the same on both sides.
	mode     git.Mode // This is empty if the patch does not set the mode.
}

// fileVersions is one side of a patch, by path.
type fileVersions map[string]fileVersion

// recordedVersions reads both sides of a patch from its headers. It reports false if they do not identify every file's content.
func recordedVersions(patch io.Reader) (base, result fileVersions, ok bool) {
	files, _, err := gitdiff.Parse(patch)
	if err != nil || len(files) == 0 {
		return nil, nil, false
	}
	base = fileVersions{}
	result = fileVersions{}
	for _, f := range files {
		if f.OldOIDPrefix == "" && (f.IsBinary || len(f.TextFragments) > 0) {
			return nil, nil, false
		}
		if !f.IsNew {
			base[f.OldName] = fileVersion{exists: true, idPrefix: f.OldOIDPrefix}
		}
		if f.IsCopy {
			result[f.OldName] = fileVersion{exists: true}
		}
		if !f.IsDelete {
			version := fileVersion{exists: true, idPrefix: f.NewOIDPrefix}
			if f.NewMode != 0 {
				version.mode = git.Mode(fmt.Sprintf("%o", uint32(f.NewMode)))
			}
			result[f.NewName] = version
		}
	}
	base.addAbsent(result)
	result.addAbsent(base)
	return base, result, true
}

// addAbsent records that this side has no file at the paths which only the other side names.
func (v fileVersions) addAbsent(other fileVersions) {
	for path := range other {
		if _, named := v[path]; !named {
			v[path] = fileVersion{}
		}
	}
}

func (v fileVersions) match(files map[string]git.Entry) bool {
	for path, want := range v {
		got, exists := files[path]
		if exists != want.exists || !strings.HasPrefix(got.ID, want.idPrefix) {
			return false
		}
		if want.mode != "" && got.Mode != want.mode {
			return false
		}
	}
	return true
}
