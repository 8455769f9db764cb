package changes

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// stored is an origin as a sandbox keeps it.
func stored(t *testing.T, tracker *Tracker) []byte {
	t.Helper()
	origin, err := tracker.Origin(t.Context())
	must(t, err)
	var data bytes.Buffer
	must(t, origin.Write(t.Context(), &data))
	return data.Bytes()
}

// resume is what a later command does: it has only the folder, the sandbox and what was stored.
func resume(t *testing.T, dir string, box Sandbox, data []byte) (*Origin, *Set) {
	t.Helper()
	origin, err := ReadOrigin(t.Context(), open(t, dir), bytes.NewReader(data))
	must(t, err)
	set, err := origin.Changes(t.Context(), box, 0)
	must(t, err)
	return origin, set
}

func TestOriginOutlivesWhatTheUserDoes(t *testing.T) {
	t.Parallel()
	const submodule = "git init -q lib; echo 1 > lib/f; git -C lib add f; git -C lib commit -qm f; git submodule -q add ./lib lib"
	for name, c := range map[string]struct{ repo, before, meanwhile, file, want string }{
		"another branch":          {"echo 1 > f", "", "git switch -qc other; echo x > g; git add g; git commit -qm g", "f", "1\n2\n"},
		"work committed since":    {"echo 0 > f", "echo 1 > f", "git commit -qam f; git gc -q --prune=now", "f", "1\n2\n"},
		"staged and then dropped": {"true", "echo 1 > f; git add f", "git reset -q; git gc -q --prune=now", "f", "1\n2\n"},
		"no commit yet":           {"true", "rm -rf .git; git init -q; echo 1 > f", "git add f; git commit -qm f", "f", "1\n2\n"},
		"a submodule":             {submodule, "", "", "lib/f", "1\n2\n"},
		"a stray clone":           {"true", "git init -q lib; echo 1 > lib/f", "", "lib/f", "1\n2\n"},
		"tracked though ignored":  {"mkdir node_modules; echo 1 > node_modules/f; git add .; echo node_modules > .gitignore", "", "", "node_modules/f", "1\n2\n"},
		"line ends":               {`echo '* text eol=crlf' > .gitattributes; printf '1\r\n' > f`, "", "", "f", "1\r\n2\r\n"},
		"hidden from git status":  {"echo 0 > f", "git update-index --assume-unchanged f; echo 1 > f", "", "f", "1\n2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newRepo(t, c.repo)
			sh(t, dir, c.before)
			tracker, work := track(t, dir)
			data := stored(t, tracker)
			sh(t, work, "echo 2 >> "+c.file)
			sh(t, dir, c.meanwhile)

			origin, set := resume(t, dir, tracker.sandbox, data)
			if len(set.Files) != 1 || set.Files[0].Insertions != 1 || set.Files[0].Deletions != 0 {
				t.Errorf("changes = %+v, want one line added", set.Files)
			}
			conflicts, err := origin.Apply(t.Context(), set)
			must(t, err)
			if got, _ := os.ReadFile(dir + "/" + c.file); string(got) != c.want || len(conflicts) > 0 {
				t.Errorf("%s = %q, want %q; conflicts: %q", c.file, got, c.want, conflicts)
			}
		})
	}
}

func TestOriginHoldsNothingThatTheSandboxWasDenied(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, "echo out > .gitignore")
	sh(t, dir, "echo KEY=1 > .env; echo built > out; echo draft > notes")
	tracker, _ := track(t, dir)
	origin, err := tracker.Origin(t.Context())
	must(t, err)
	if got, _ := tracker.checkout.Git.Run(t.Context(), "ls-tree", "--name-only", origin.Tree); got != ".gitignore\nnotes" {
		t.Errorf("the origin has %q", got)
	}
}

func TestApplyFollowsNoLinkOfTheUsers(t *testing.T) {
	t.Parallel()
	dir, outside := newRepo(t, "true"), t.TempDir()
	tracker, work := track(t, dir)
	data := stored(t, tracker)
	sh(t, work, "mkdir d; echo 1 > d/f")
	must(t, os.Symlink(outside, dir+"/d"))

	origin, set := resume(t, dir, tracker.sandbox, data)
	_, err := origin.Apply(t.Context(), set)

	wantError(t, err, `"d" is in the way`)
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("it wrote %v outside the folder", entries)
	}
}

// Sandboxes that users have now hold this format.
func TestOriginOfVersion1IsRead(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/origin-v1")
	must(t, err)
	dir := newRepo(t, "echo committed > a")
	box := &folder{dir: t.TempDir()}
	must(t, box.Baseline(t.Context(), nil))
	sh(t, box.dir, "printf 'draft\nmore\n' > b; echo locked > lock; echo KEY=2 > .env")

	_, set := resume(t, dir, box, data)
	if got := strings.Join(set.Paths(), " "); got != "applied b" || set.Files[1].Insertions != 1 || len(set.LeftOut) != 1 {
		t.Errorf("changes = %+v, left out = %+v", set.Files, set.LeftOut)
	}

	_, err = ReadOrigin(t.Context(), open(t, newRepo(t, "echo other > a")), bytes.NewReader(data))
	wantError(t, err, "no longer has the commit")
	_, err = ReadOrigin(t.Context(), open(t, dir), strings.NewReader(`{"version":3}`))
	wantError(t, err, "format 3")
}
