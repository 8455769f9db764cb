package checkout

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/worktree"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestDifferenceLeadsToAWholeCopy(t *testing.T) {
	t.Parallel()
	const (
		start = `git init -q; mkdir -p d/e empty; echo 1 > d/e/f; echo 2 > g; echo '*.o' > .gitignore; ln -s g link; echo tracked-secret > t
			git add -A; git commit -qm one; echo untracked-secret > u`
		describe = `find . -name .git -prune -o -printf '%p %M %l\n' -type f -exec cat {} ';' | sort
			git status --short; git log --all --format=%H; git cat-file --batch-all-objects --batch-check`
	)
	for name, c := range map[string]struct {
		edit   string
		filter Filter
		sent   string // apart from .git
	}{
		"nothing":                   {},
		"same size and time":        {edit: "cp -p g old; echo 3 > g; touch -r old g; rm old", sent: "g"},
		"modes and links":           {edit: "chmod +x g; chmod 700 d; ln -sf d link", sent: "d g link"},
		"kinds":                     {edit: "rm -r d g; echo 1 > d; mkdir g; echo 2 > g/h; rmdir empty", sent: "d g g/h"},
		"a renamed folder":          {edit: "mv d k", sent: "k k/e k/e/f"},
		"a time":                    {edit: "touch -d 2001-01-01 g"},
		"a time beside a build":     {edit: "touch -d 2001-01-01 g g.o", sent: "g g.o"},
		"a commit":                  {edit: "echo 33 > g; git commit -qam two", sent: "g"},
		"an amended commit":         {edit: "git rm -q t; git commit -q --amend -m one"},
		"something staged":          {edit: "git add u"},
		"new secrets":               {filter: Filter{Secrets: redact.New("tracked-secret", "untracked-secret")}},
		"a new entry for `exclude`": {filter: Filter{Exclude: []string{"d"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			updated := t.TempDir()
			whole := t.TempDir()
			shell(t, folder, start)
			time.Sleep(60 * time.Millisecond) // Only then do the files' stamps count.
			var manifest *Manifest
			unpackInto(t, updated, func(tw *tar.Writer) (_ []string, err error) {
				_, manifest, err = open(t, folder).ArchiveWithManifest(t.Context(), tw, Filter{})
				return nil, err
			})
			shell(t, folder, c.edit)

			sent := unpackInto(t, updated, func(tw *tar.Writer) ([]string, error) {
				difference, err := open(t, folder).ArchiveDifference(t.Context(), tw, c.filter, manifest, NoLimit)
				expect.NoError(t, err)
				unchanged := difference.Digest == digest(nil, nil, nil)
				expect.Equal(t, "whether the digest is that of no change", unchanged, name == "nothing" || name == "a time")
				return difference.Removed, nil
			})
			unpackInto(t, whole, func(tw *tar.Writer) ([]string, error) {
				_, err := open(t, folder).Archive(t.Context(), tw, c.filter)
				return nil, err
			})

			expect.Equal(t, "the updated copy", shell(t, updated, describe), shell(t, whole, describe))
			sent = slices.DeleteFunc(sent, func(name string) bool { return repopath.Within(name, ".git") })
			expect.Equal(t, "what was sent", strings.Join(sent, " "), c.sent)
			if name == "a commit" {
				expect.Equal(t, "packs", shell(t, updated, "ls .git/objects/pack/*.pack | wc -l"), "2\n")
			}
		})
	}
}

func TestDifferenceStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	shell(t, folder, "echo 1 > a; echo 2 > b")
	for limit, want := range map[int64]error{entryWeight + 2: ErrTooDifferent, 2*entryWeight + 4: nil} {
		_, err := open(t, folder).ArchiveDifference(t.Context(), tar.NewWriter(new(bytes.Buffer)), Filter{}, &Manifest{}, limit)
		if !errors.Is(err, want) {
			t.Errorf("with a limit of %d: %v, want %v", limit, err, want)
		}
	}
}

func open(t *testing.T, folder string) *Checkout {
	t.Helper()
	c, err := Open(t.Context(), folder, t.TempDir(), nil)
	expect.NoError(t, err)
	return c
}

// unpackInto does to dir what a sandbox would, and returns the names in the archive.
func unpackInto(t *testing.T, dir string, write func(*tar.Writer) (remove []string, err error)) (names []string) {
	t.Helper()
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	remove, err := write(tw)
	expect.NoError(t, errors.Join(err, tw.Close()))
	request := contract.Unpack{Dir: dir}
	for _, name := range remove {
		request.Remove = append(request.Remove, contract.Path(name))
	}
	expect.NoError(t, worktree.Unpack(request, bytes.NewReader(archive.Bytes())))
	tr := tar.NewReader(&archive)
	for h, err := tr.Next(); err == nil; h, err = tr.Next() {
		names = append(names, h.Name)
	}
	return names
}
