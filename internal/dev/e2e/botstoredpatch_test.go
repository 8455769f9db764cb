package e2e

import (
	"net/http"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestBotKeepsThePatchIfTheNextWorkerCannotPublishIt(t *testing.T) {
	for name, c := range map[string]struct {
		obstruct func(*pagesWorld)
		reason   string
	}{
		"it cannot clone": {func(w *pagesWorld) {
			w.GitHub.Inject(fakegithub.GitListForFetch, fakegithub.Fault{Status: http.StatusBadRequest, Times: 1000})
		}, "400"},
		"its limits refuse the run": {func(w *pagesWorld) { w.limits = "agents: [claude-code]" }, "does not allow"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPagesWorld(t, "", `tasks: {edit: {agent: command, prompt: "echo paid for > notes.txt"}}`)
			w.killWorkerAsItOpensThePull(w.newIssue(), "/agent run edit")
			c.obstruct(w)

			page := "/runs/" + w.serve().await("run reported", 1)[0].Run

			reader := w.visitor("reader")
			reader.wants("GET "+page, http.StatusOK, "Failed", c.reason)
			reader.wants("GET "+page+"/changes.patch", http.StatusOK, "+paid for")
		})
	}
}
