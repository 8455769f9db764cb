package app_test

import (
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

func TestNewTokensFirstRefusalsAreNotBelieved(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, granted)
			issue := w.repo.OpenIssue(fakegithub.Issue{}).Number
			client, err := w.Client(w.installed, app.ScopePublish) // Each of its requests gets a new token.
			expect.NoError(t, err)
			for _, refusals := range []int{1, 2, 5} {
				w.fake.SetLag(fakegithub.Lag{Status: status, API: refusals})

				role, err := client.Role(t.Context(), "acme")
				expect.NoError(t, err)
				expect.Equal(t, "role", role, github.RoleAdmin)
				_, err = fs.ReadFile(client.Files(t.Context()), "docs/a b.md")
				expect.NoError(t, err)
				_, err = client.History(t.Context(), issue)
				expect.NoError(t, err)
			}
			expect.Equal(t, "tokens", len(w.server.Calls(fakegithub.CreateToken)), 9)
		})
	}
}

func TestTrue404IsCheckedOnlyForANewToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	requestsWith := func(token secret.Key) int {
		client, err := github.New(w.server.APIURL, token, widgets, noWait)
		expect.NoError(t, err)
		before := len(w.server.Calls(fakegithub.GetContent))
		_, err = client.Files(t.Context()).Open("absent")
		wantRefusal(t, err, fs.ErrNotExist, "absent")
		return len(w.server.Calls(fakegithub.GetContent)) - before
	}

	expect.Equal(t, "requests with a new token", requestsWith(secret.NewIssued(w.token(t, app.ScopeRead))), 2)
	expect.Equal(t, "requests with any other", requestsWith(secret.New(w.repo.Token(granted))), 1)
}

func TestGitLFSWaitsForANewToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	w.fake.SetLag(fakegithub.Lag{Status: http.StatusNotFound, Git: 1})
	pointer, _, err := lfs.ReadPointer(strings.NewReader(w.repo.StoreLFS("large")))
	expect.NoError(t, err)
	store := lfs.NewStore(t.TempDir(), t.TempDir())

	expect.NoError(t, store.Download(t.Context(), git.Remote{URL: w.repo.URL, Token: secret.NewIssued(w.token(t, app.ScopeRead))}, []lfs.Pointer{pointer}))

	_, found := store.Find(pointer)
	expect.Equal(t, "downloaded", found, true)
}
