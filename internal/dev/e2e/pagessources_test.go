package e2e

import (
	"net/http"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestPagesShowAPrivateSubmoduleOnlyToItsReaders(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks)
	private := w.GitHub.CreateRepo("acme/private", files{"plans.txt": "the plans\n"})
	private.SetPerson("writer", fakegithub.Person{Role: "read"})
	w.app.Install(private)
	w.Git("pull", "origin", "main")
	w.addSubmoduleToLookAt(private)
	b := w.serve()

	b.hears(w.newIssue(), "/agent run look")
	log := "GET /runs/" + b.await("run reported", 1)[0].Run + "/log.txt"

	w.visitor("writer").wants(log, http.StatusOK, "the plans")
	lacks(t, "the refusal", w.visitor("reader").wants(log, http.StatusForbidden, "another private repository").Body, "the plans")
}
