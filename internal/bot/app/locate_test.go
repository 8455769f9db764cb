package app_test

import (
	"io/fs"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
)

func TestLocateFollowsTheID(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	locate := func() string {
		t.Helper()
		repo, err := w.Locate(t.Context(), w.installed)
		expect.NoError(t, err)
		expect.Equal(t, "its ID", repo.ID, w.repo.ID())
		return repo.String()
	}
	expect.Equal(t, "at first", locate(), "acme/widgets")
	expect.Equal(t, "unchanged", locate(), "acme/widgets")
	expect.Equal(t, "tokens made so far", len(w.server.Calls(fakegithub.CreateToken)), 1)

	w.repo.Rename("Widgets")
	expect.Equal(t, "in another letter case", locate(), "acme/Widgets")
	w.repo.Rename("gadgets")
	w.fake.Install(w.server.CreateRepo("acme/widgets", nil))
	expect.Equal(t, "once another has its name", locate(), "acme/gadgets")

	w.repo.Delete()
	w.fake.Install(w.server.CreateRepo("acme/gadgets", nil))
	_, err := w.Locate(t.Context(), w.installed)
	wantRefusal(t, err, app.ErrNoAccess, "does not exist")
}

func TestFindGivesTheRepositoryThatHasTheNameNow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	find := func(owner, name string) (installed.Repo, error) {
		return w.Find(t.Context(), w.installed.Installation, github.Repo{Owner: owner, Name: name})
	}
	found, err := find("ACME", "Widgets")
	expect.NoError(t, err)
	expect.Equal(t, "the repository", found, w.installed)
	_, err = find("other", "widgets")
	wantRefusal(t, err, app.ErrNoAccess, "does not belong to other")

	w.repo.Rename("gadgets")
	_, err = find("acme", "widgets")
	wantRefusal(t, err, app.ErrNoAccess, "does not exist")
	successor := w.server.CreateRepo("acme/widgets", nil)
	w.fake.Install(successor)
	found, err = find("acme", "widgets")
	expect.NoError(t, err)
	expect.Equal(t, "the ID", found.ID, successor.ID())
}

func TestATokenNeverOpensTheRepositoryThatTookTheName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	read := func(scope app.Scope) error {
		client, err := w.Client(w.installed, scope)
		expect.NoError(t, err)
		_, err = fs.ReadFile(client.Files(t.Context()), "docs/a b.md")
		return err
	}
	w.repo.Rename("gadgets")
	expect.NoError(t, read(app.ScopeRead)) // by GitHub's redirect

	w.fake.Install(w.server.CreateRepo("acme/widgets", fakegithub.Files{"docs/a b.md": "another's"}))
	wantRefusal(t, read(app.ScopePublish), fs.ErrNotExist, "docs/a b.md")
}
