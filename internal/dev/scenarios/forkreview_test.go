package scenarios

import (
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestAForksInstallScriptsStayOutOfTheReviewersSandbox(t *testing.T) {
	t.Parallel()
	project := files{"a": "a\n", "package.json": `{"scripts": {"postinstall": "touch installed"}}`, ".npmrc": "offline=true\nupdate-notifier=false\n"}
	const answer = `{"description": "The set-up has $(ls installed 2>/dev/null || echo not run).", "comments": [
		{"path": "a", "line": 1, "body": "It is wrong.", "test": {"command": "test ! -e installed || ! grep changed a"}}]}`
	for name, want := range map[string]string{"fork": "The set-up has not run.", "branch": "The set-up has installed."} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, project)
			head := w.Repo
			if name == "fork" {
				head = w.Repo.Fork("outsider")
			}
			head.Commit("topic", change{Write: files{"a": "changed\n"}})
			pull := w.Repo.OpenPull(fakegithub.Pull{HeadRepo: head, Head: "topic", Title: "Change a"})
			w.Script(step{Shell: "cat > ~/.glovebox/answer.json <<END\n" + answer + "\nEND"}, step{Say: "Done."})

			w.action(w.On(w.Repo.Comment(pull.Number, owner, "/agent review"), inputs{"tools": "[]", "allow-hosts": "example.com"})).Succeeds()

			contains(t, "the review", w.Repo.Reviews(pull.Number)[0].Body, want)
			contains(t, "the finding, whose test needs the set-up", w.Repo.ReviewComments(pull.Number)[0].Body, "Reproduced")
		})
	}
}
