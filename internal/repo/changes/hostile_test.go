package changes

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// liar lists what it likes, and answers any request but the one for .gitignore files with its entries.
type liar struct {
	listed  []contract.Change
	entries []tar.Header
}

func (liar) Baseline(context.Context, []string) error { return nil }

func (l liar) Changes(_ context.Context, _ []string, visit func([]contract.Change) error) error {
	return visit(l.listed)
}

func (l liar) Pack(_ context.Context, _ string, paths []string, read func(*tar.Reader) error) error {
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	for _, h := range l.entries {
		if slices.Contains(paths, ".gitignore") {
			break
		}
		if err := tw.WriteHeader(&h); err != nil {
			return err
		}
		_, _ = tw.Write([]byte("x")) // a link takes no content
	}
	return read(tar.NewReader(&archive))
}

func changesAt(paths ...string) (listed []contract.Change) {
	for _, path := range paths {
		listed = append(listed, contract.Change{Path: contract.Path(path), Size: 1})
	}
	return listed
}

func regular(name string) tar.Header { return tar.Header{Name: name, Typeflag: tar.TypeReg, Size: 1} }

func symlink(name, target string) tar.Header {
	return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}
}

func collectFrom(t *testing.T, box liar) (*Set, error) {
	t.Helper()
	return liarsTracker(t, newFolder(t), box).Collect(t.Context(), false)
}

// liarsTracker follows a sandbox that was given a folder, but not its .env.
func liarsTracker(t *testing.T, dir string, box Sandbox) *Tracker {
	t.Helper()
	tracker, _ := track(t, dir)
	tracker.withheld[".env"] = true
	tracker.Follow(box)
	return tracker
}

func TestEndlessListIsRefusedUnlessItIsIgnored(t *testing.T) {
	if testing.Short() {
		t.Skip("lists half a million files")
	}
	t.Parallel()
	var listed []contract.Change
	for i := range MaxChangedPaths + 1 {
		listed = append(listed, contract.Change{Path: fmt.Appendf(nil, "%d.o", i), Deleted: true})
	}
	dir := newRepo(t, "")
	_, err := liarsTracker(t, dir, liar{listed: listed}).Collect(t.Context(), false)
	wantError(t, err, "that git does not ignore")

	sh(t, dir, "echo '*.o' > .git/info/exclude")
	set, err := liarsTracker(t, dir, liar{listed: listed}).Collect(t.Context(), false)
	if err != nil || !set.Empty() {
		t.Errorf("with the files ignored, the set is %v and the error %v", set, err)
	}
}

func TestIllegalNamesAreLeftOut(t *testing.T) {
	t.Parallel()
	for reason, paths := range map[string][]string{
		"not a path inside":       {"../x", "a/../../x", "/x", "", ".", "a//b", "a/", "./a", "a\x00b"},
		"inside .git":             {".git", ".git/hooks/pre-commit", "a/.GIT/config", ".git./x", ".git /x", "GIT~1/x", ".g\u200cit/x", `a\.git\x`, ".git::$INDEX_ALLOCATION/x"},
		"longer than":             {strings.Repeat("a/", 2000) + "a"},
		"beyond a symbolic link":  {"link/x", "link/deeper/x"},
		"kept out of the sandbox": {".env"},
		".gitmodules":             {".gitmodules"},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			box := liar{changesAt(append(paths, "fine", "link")...), []tar.Header{regular("fine"), symlink("link", "elsewhere")}}
			if reason == ".gitmodules" {
				box.entries = append(box.entries, symlink(".gitmodules", "fine"))
			}
			set, err := collectFrom(t, box)
			must(t, err)
			if got := set.Paths(); !slices.Equal(got, []string{"fine", "link"}) {
				t.Errorf("the set has %q, want only the legal names", got)
			}
			for _, path := range paths {
				if !slices.ContainsFunc(set.LeftOut, func(out LeftOut) bool { return out.Path == path && strings.Contains(out.Reason, reason) }) {
					t.Errorf("%.50q is not left out for that reason: %.200q", path, set.LeftOut)
				}
			}
		})
	}
}

func TestAbsurdSizesAreNotFetched(t *testing.T) {
	t.Parallel()
	for _, size := range []int64{-1, MaxFileSize + 1, math.MaxInt64} {
		set, err := collectFrom(t, liar{listed: []contract.Change{{Path: contract.Path("a"), Size: size}}})
		must(t, err)
		if len(set.LeftOut) != 1 || !strings.Contains(set.LeftOut[0].Reason, "max-change-size") {
			t.Errorf("at size %d, left out = %q", size, set.LeftOut)
		}
	}
}

func TestAnArchiveThatLiesIsRefused(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	const unasked, neither = "not asked for", "neither a file nor a symbolic link"
	for name, c := range map[string]struct {
		entries []tar.Header
		want    string
	}{
		"unasked":       {[]tar.Header{regular("other")}, unasked},
		"climbing":      {[]tar.Header{regular("../a")}, unasked},
		"absolute":      {[]tar.Header{regular(outside + "/a")}, unasked},
		"repeated":      {[]tar.Header{symlink("a", outside+"/a"), regular("a")}, unasked},
		"link as above": {[]tar.Header{symlink("d", outside), regular("d/f")}, unasked},
		"oversized":     {[]tar.Header{{Name: "a", Typeflag: tar.TypeReg, Size: maxRuleFiles + 100}}, "more bytes"},
		"overflowing":   {[]tar.Header{{Name: "a", Typeflag: tar.TypeReg, Size: math.MaxInt64, Linkname: "xx"}}, "more bytes"},
		"cut short":     {[]tar.Header{{Name: "a", Typeflag: tar.TypeReg, Size: 2}}, "unexpected EOF"},
		"hard link":     {[]tar.Header{{Name: "a", Typeflag: tar.TypeLink, Linkname: outside + "/a"}}, neither},
		"device":        {[]tar.Header{{Name: "a", Typeflag: tar.TypeChar}}, neither},
		"FIFO":          {[]tar.Header{{Name: "a", Typeflag: tar.TypeFifo}}, neither},
		"folder":        {[]tar.Header{{Name: "a", Typeflag: tar.TypeDir}}, neither},
		"rules beyond":  {[]tar.Header{symlink("a", outside), regular("a/.gitattributes")}, unasked},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := collectFrom(t, liar{changesAt("a", "d/f"), c.entries})
			wantError(t, err, c.want)
		})
	}
	t.Run("a link that is also listed as deleted", func(t *testing.T) {
		listed := append([]contract.Change{{Path: contract.Path("d"), Deleted: true}}, changesAt("d", "d/f")...)
		_, err := collectFrom(t, liar{listed, []tar.Header{symlink("d", outside), regular("d/f")}})
		wantError(t, err, unasked)
	})
	if entries, err := os.ReadDir(outside); len(entries) > 0 || err != nil {
		t.Errorf("outside the tree there is now %v (%v)", entries, err)
	}

	set, err := collectFrom(t, liar{changesAt("a", "d/f", "a"), []tar.Header{regular("a"), regular("d/f")}})
	must(t, err)
	if got := set.Paths(); !slices.Equal(got, []string{"a", "d/f"}) {
		t.Errorf("an honest archive gives %q", got)
	}
}
