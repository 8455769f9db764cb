package scenarios

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestImagesOfAPrivateRepositoryReachTheAgent(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	image := func(name string) string { return "![](" + w.repo.Attach("", "GIF89a "+name) + ")" }
	w.repo.Commit("topic", change{Write: files{"a": "b\n"}})
	pull := w.repo.OpenPull(fakegithub.Pull{Head: "topic", Body: image("in the opening post")})
	w.repo.Review(pull.Number, owner, image("in a review"), fakegithub.Inline{Path: "a", Line: 1, Body: image("on a line")})
	w.answers("true", `{}`)

	w.says(pull.Number, "/agent ask what is this? "+image("in the command")).succeeds()

	contains(t, "what the agent got", w.toldModel(), "GIF89a in the opening post", "GIF89a in a review", "GIF89a on a line", "GIF89a in the command")
}

func TestPrivateMemberWhoAsksIsNoOutsider(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.repo.SetPerson("ann", fakegithub.Person{Role: "write", Association: "CONTRIBUTOR"})
	issue := w.repo.OpenIssue(fakegithub.Issue{Author: "eve", Title: "By a stranger"}).Number
	w.repo.Comment(issue, "ann", "An earlier remark")
	frameOf := func(text string) string {
		return regexp.MustCompile(`<(\w+)-\w+>\n[^<]*` + text).FindStringSubmatch(w.prompted())[1]
	}

	w.answers("true", `{}`)
	w.action(w.on(w.repo.Comment(issue, "ann", "/agent ask checked"), nil)).succeeds()
	equal(t, "frames", []string{frameOf("ask checked"), frameOf("An earlier remark"), frameOf("By a stranger")}, []string{"member", "member", "untrusted"})

	w.answers("true", `{}`)
	w.action(w.on(w.repo.Comment(issue, "eve", "/agent ask unchecked"), inputs{"permission": "anyone", "mode": "ask", "max-cost-usd": "1", "model": "haiku"})).succeeds()
	equal(t, "the frame of a stranger who may ask", frameOf("ask unchecked"), "untrusted")
}

func TestMissingLabelCostsNoOtherLabel(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.repo.Configure(fakegithub.Settings{Labels: []string{"chore"}})
	token := w.repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write})

	p := w.action(w.scripted("echo b > b", inputs{"labels": "new, chore", "github-token": token})).succeeds()
	equal(t, "labels", w.onlyPull().Labels, []string{"chore"})
	contains(t, "the summary", p.summary(), "no label `new`", "issues: write")

	w.action(w.scripted("echo b > b", inputs{"labels": "new, chore"})).succeeds()
	equal(t, "labels", w.onlyPull().Labels, []string{"chore", "new"})
}

func TestOutputPathsCanBeUploaded(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	for _, wanted := range []string{"out/a.patch", "../outside.patch", "out/.hidden", "out/[1].patch", "out/../b.patch"} {
		p := w.action(w.scripted("echo b > b", inputs{"publish": "summary", "patch-file": wanted})).succeeds()

		uploaded, err := p.Step.Upload(p.outputs()["patch-file"])
		must(t, err)
		contains(t, "the artifact", uploaded, "+b")
		copied, err := os.ReadFile(filepath.Join(w.Dir, wanted))
		must(t, err)
		equal(t, "the file at "+wanted, string(copied), uploaded)
	}
}
