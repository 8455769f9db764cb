package checkout

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

type files = fakegithub.Files

// module is a submodule to commit.
type module struct{ path, url, commit string }

// link commits submodules to a branch, and returns the commit.
func link(repo *fakegithub.Repo, branch string, modules ...module) string {
	change := fakegithub.Change{Write: files{}, Modes: map[string]fakegithub.Mode{}}
	for _, m := range modules {
		change.Write[".gitmodules"] += fmt.Sprintf("[submodule %q]\r\n\tpath = %[1]s\r\n\turl = %s\r\n", m.path, m.url)
		change.Write[m.path] = m.commit
		change.Modes[m.path] = fakegithub.Submodule
	}
	return repo.Commit(branch, change)
}

func startGitHub(t *testing.T) *fakegithub.Server {
	t.Helper()
	server, err := fakegithub.Start(t)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func readToken(repo *fakegithub.Repo) secret.Key {
	return secret.New(repo.Token(fakegithub.Permissions{Contents: fakegithub.Read}))
}

// completed checks out a repository's main, completes it for a commit, and returns the sandbox's files named f.
func completed(t *testing.T, repo *fakegithub.Repo, options fakegithub.CheckoutOptions, commit string, readable ...*fakegithub.Repo) (files, Gaps) {
	t.Helper()
	remote := git.Remote{URL: repo.URL, Token: readToken(repo)}
	dir := t.TempDir()
	options.Token = remote.Token.Reveal()
	trusted := repo.Checkout(dir, options)
	c, err := Open(t.Context(), dir, t.TempDir(), nil)
	if err == nil {
		err = c.MoveTo(t.Context(), remote, commit, "topic")
	}
	if err != nil {
		t.Fatal(err)
	}
	gaps, err := c.Complete(t.Context(), Completion{Remote: remote, TrustedCommit: trusted, SubmoduleToken: func(_ context.Context, name string, _ bool) secret.Key {
		if i := slices.IndexFunc(readable, func(r *fakegithub.Repo) bool { return r.FullName == name }); i >= 0 {
			return readToken(readable[i])
		}
		return secret.New("expired-token")
	}})
	var archive bytes.Buffer
	if err == nil {
		_, err = c.Archive(t.Context(), tar.NewWriter(&archive), Filter{})
	}
	if err != nil {
		t.Fatal(err)
	}
	got := files{}
	tr := tar.NewReader(&archive)
	for h, err := tr.Next(); err == nil; h, err = tr.Next() {
		if content, _ := io.ReadAll(tr); filepath.Base(h.Name) == "f" {
			got[h.Name] = string(content)
		}
	}
	return got, gaps
}

func TestSubmodulesComeOnlyFromThisServer(t *testing.T) {
	t.Parallel()
	server, other := startGitHub(t), startGitHub(t)
	open := server.CreateRepo("else/open", files{"f": "open"})
	private := server.CreateRepo("acme/secret", files{"f": "secret"})
	open.Configure(fakegithub.Settings{Public: true})
	lib := server.CreateRepo("acme/lib", files{"f": "lib"})
	at := open.Head("main")
	pinned := link(lib, "side", module{"inner", "git@127.0.0.1:else/open.git", at})
	top := server.CreateRepo("acme/top", files{".gitattributes": "*.bin filter=lfs\n", "big.bin": lib.StoreLFS("big"), "real.bin": "data"})
	head := link(top, "main",
		module{"a/lib", "../lib.git", pinned},
		module{"b", private.URL, private.Head("main")},
		module{"c", other.URL + "/else/open", at},
		module{"d", "file://127.0.0.1/else/open", at},
		module{"e", "", at},
		module{"g", "/else/open", at},
		module{"h", open.URL, pinned},
		module{"i", open.URL + "\r\n\tupdate = none", at},
	)

	got, gaps := completed(t, top, fakegithub.CheckoutOptions{}, head, lib)

	if want := (files{"a/lib/f": "lib", "a/lib/inner/f": "open"}); !maps.Equal(got, want) {
		t.Errorf("files = %q, want %q", got, want)
	}
	want := []string{
		"`b` was not fetched: `acme/secret` does not exist, or this run may not read it",
		"`c` was not fetched: it is not on this",
		"`d` was not fetched: it is not on this",
		"`e` was not fetched: `.gitmodules` gives no address",
		"`g` was not fetched: it is not on this",
		"`h` was not fetched: `else/open` does not have that commit",
		"`i` was not fetched: `.gitmodules` sets `update = none`",
		"pointers: `big.bin`.",
	}
	if !slices.EqualFunc(gaps.Notes, want, strings.Contains) || len(gaps.StaleSubmodules) > 0 {
		t.Errorf("gaps = %q, want notes with %q", gaps, want)
	}
	if calls := other.Calls(); len(calls) > 0 {
		t.Errorf("the other server was asked for %v", calls)
	}
}

func TestChangeToGitmodulesCannotChooseWhatATokenReads(t *testing.T) {
	t.Parallel()
	server := startGitHub(t)
	lib := server.CreateRepo("acme/lib", files{"f": "old"})
	payroll := server.CreateRepo("acme/payroll", files{"f": "salaries"})
	top := server.CreateRepo("acme/top", files{"f": "top"})
	link(top, "main", module{"lib", "../lib", lib.Head("main")})
	lib.Commit("main", fakegithub.Change{Write: files{"f": "new"}})
	moved := link(lib, "main", module{"nested", "../payroll", payroll.Head("main")})
	head := link(top, "topic", module{"lib", "../lib", moved}, module{"added", "../payroll", payroll.Head("main")})

	got, gaps := completed(t, top, fakegithub.CheckoutOptions{}, head, lib, payroll)

	if diff := cmp.Diff(files{"f": "top", "lib/f": "new"}, got); diff != "" || len(gaps.Notes) != 2 {
		t.Errorf("notes = %q; files (-want +got):\n%s", gaps.Notes, diff)
	}

	merged := link(top, "main", module{"lib", "../lib", moved}, module{"added", "../payroll", payroll.Head("main")})
	got, gaps = completed(t, top, fakegithub.CheckoutOptions{}, merged, lib, payroll)
	if diff := cmp.Diff(files{"f": "top", "lib/f": "new", "lib/nested/f": "salaries", "added/f": "salaries"}, got); diff != "" || len(gaps.Notes) > 0 {
		t.Errorf("once the default branch has them, notes = %q; files (-want +got):\n%s", gaps.Notes, diff)
	}
}

func TestSubmoduleThatTheCommitNoLongerHasStaysOut(t *testing.T) {
	t.Parallel()
	server := startGitHub(t)
	lib := server.CreateRepo("acme/lib", files{"f": "lib", "sub/f": "lib"})
	top := server.CreateRepo("acme/top", files{"f": "top"})
	lib.Configure(fakegithub.Settings{Public: true})
	link(top, "main", module{"gone", "../lib", lib.Head("main")}, module{"vendored", "../lib", lib.Head("main")})
	head := top.Commit("topic", fakegithub.Change{Delete: []string{"gone", "vendored", ".gitmodules"}, Write: files{"vendored/f": "vendored"}})

	got, gaps := completed(t, top, fakegithub.CheckoutOptions{Submodules: true}, head)

	if diff := cmp.Diff(files{"f": "top", "vendored/f": "vendored"}, got); diff != "" || len(gaps.Notes) > 0 {
		t.Errorf("notes = %q; files (-want +got):\n%s", gaps.Notes, diff)
	}
}
