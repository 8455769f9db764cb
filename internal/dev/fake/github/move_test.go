package fakegithub_test

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAFormerNameRedirectsUntilAnotherRepositoryTakesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Rename("site")

	moved, resp, err := w.api.Repositories.Get(t.Context(), owner, name)
	w.must(err)
	w.equal("the repository", fmt.Sprint(moved.GetID(), moved.GetFullName()), fmt.Sprint(w.repo.ID(), "octo/site"))
	w.equal("the status of a read", resp.Request.Response.StatusCode, http.StatusMovedPermanently)
	w.equal("where it leads", resp.Request.URL.String(), fmt.Sprint(w.server.APIURL, "/repositories/", w.repo.ID()))
	_, resp, err = w.api.PullRequests.Create(t.Context(), owner, name, topicPull())
	w.must(err)
	w.equal("the status of a write", resp.Request.Response.StatusCode, http.StatusTemporaryRedirect)
	w.equal("pull requests", len(w.repo.Pulls()), 1)

	w.server.CreateRepo(owner+"/"+name, nil)
	_, _, err = w.api.Repositories.Get(t.Context(), owner, name)
	w.wantRefusal(err, http.StatusNotFound, "Not Found")
}
