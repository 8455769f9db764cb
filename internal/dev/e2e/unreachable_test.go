package e2e

import (
	"net/http"
	"testing"
)

func TestAHostThatGivesNoAnswerIsNamed(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	site := newLoopbackSite(t, func(reply http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			panic(http.ErrAbortHandler) // That closes the connection with no answer.
		}
		http.NotFound(reply, r)
	})
	address := "localhost:" + site.port
	check := func(path string) *process {
		return w.glovebox("check", "--allow-private", address, "--verify", "curl -fsS --noproxy '' http://"+address+path).Exits(1)
	}

	check("/down").Logs("could not reach "+address, "`"+address+"`, which is allowed but gave no answer")
	check("/missing").Logs("fails: its output above shows why")
}
