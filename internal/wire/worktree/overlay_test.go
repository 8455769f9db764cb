package worktree

import (
	"slices"
	"testing"
)

// Mounting an overlay takes privileges, so two plain folders stand for one here, and the end-to-end tests use the real thing.
// That lets this test change a folder behind the upper one's back, to show that such a folder is not read.
func TestOnlyTouchedFoldersOfAnOverlayAreRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, "mkdir upper merged; cd merged; for d in written unread a b; do mkdir $d; echo $d > $d/x; echo $d > $d/y; done")
	baseline, err := TakeOverlayBaseline(dir+"/merged", dir+"/upper", nil, nil)
	must(t, err)

	sh(t, dir, `mkdir upper/written upper/a upper/b; echo new | tee merged/written/x upper/written/x
		cd merged; rm unread/x; mv a held; mv b a; mv held b; rm b/y`)

	changes, err := baseline.AllChanges()
	must(t, err)
	var got []string
	for _, change := range changes {
		got = append(got, string(change.Path))
	}
	if want := []string{"a/x", "a/y", "b/x", "b/y", "written/x"}; !slices.Equal(got, want) {
		t.Errorf("changes = %q, want %q", got, want)
	}

	must(t, ClearWritten(dir+"/merged", dir+"/upper"))
	if left := sh(t, dir, "ls merged/written"); left != "y\n" {
		t.Errorf("after ClearWritten the folder has %q, want y", left)
	}
}

func TestKeepOnlyKeepsFoldersAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, `mkdir -p outside/cache home/.npm/cache home/.npm/logs home/pip/http-v2 home/.venv; ln -s ../outside home/linked
		touch outside/kept home/.npm/cache/kept home/pip/http-v2/kept home/pip/http-file home/.venv/tool home/.npmrc`)

	must(t, KeepOnly(dir+"/home", []string{".npm/cache", "pip/http*", "linked/cache"}))

	const want = "home/.npm/cache/kept\nhome/pip/http-v2/kept\noutside/kept\n"
	if got := sh(t, dir, "find home outside ! -type d | sort"); got != want {
		t.Errorf("left: %s, want %s", got, want)
	}
}
