package scenarios

import (
	"path/filepath"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestACheckoutOfAnotherRepositoryIsNotPushedForAnIssue(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	other := w.GitHub.CreateRepo("acme/other", files{"b": "b\n"})
	w.Dir = filepath.Join(t.TempDir(), "other")
	other.Checkout(w.Dir, fakegithub.CheckoutOptions{Token: other.Token(fakegithub.Permissions{Contents: fakegithub.Read})})
	onNewIssue := func(publish string) *run {
		event := w.Repo.OpenIssue(fakegithub.Issue{})
		return w.action(w.On(event, inputs{"agent": "command", "prompt": "echo more >> b", "publish": publish}))
	}

	refused := onNewIssue("auto").Fails(contract.CausePublish, "the workspace is a checkout of acme/other", "`workspace`")
	lacks(t, "the log", refused.Text(), "Starting the sandbox")
	w.WantNothingPushed()

	onNewIssue("workspace").Succeeds()
	equal(t, "the file", w.Read("b"), "b\nmore\n")
}
