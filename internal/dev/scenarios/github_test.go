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
	image := func(name string) string { return "![](" + w.Repo.Attach("", "GIF89a "+name) + ")" }
	w.Repo.Commit("topic", change{Write: files{"a": "b\n"}})
	pull := w.Repo.OpenPull(fakegithub.Pull{Head: "topic", Body: image("in the opening post")})
	w.Repo.Review(pull.Number, owner, image("in a review"), fakegithub.Inline{Path: "a", Line: 1, Body: image("on a line")})
	w.Answers("true", `{}`)

	w.Says(pull.Number, "/agent ask what is this? "+image("in the command")).Succeeds()

	contains(t, "what the agent got", w.toldModel(), "GIF89a in the opening post", "GIF89a in a review", "GIF89a on a line", "GIF89a in the command")
}

func TestPrivateMemberWhoAsksIsNoOutsider(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Repo.SetPerson("ann", fakegithub.Person{Role: "write", Association: "CONTRIBUTOR"})
	issue := w.Repo.OpenIssue(fakegithub.Issue{Author: "eve", Title: "By a stranger"}).Number
	w.Repo.Comment(issue, "ann", "An earlier remark")
	frameOf := func(text string) string {
		return regexp.MustCompile(`<(\w+)-\w+>\n[^<]*` + text).FindStringSubmatch(w.prompted())[1]
	}

	w.Answers("true", `{}`)
	w.action(w.On(w.Repo.Comment(issue, "ann", "/agent ask checked"), nil)).Succeeds()
	equal(t, "frames", []string{frameOf("ask checked"), frameOf("An earlier remark"), frameOf("By a stranger")}, []string{"member", "member", "untrusted"})

	w.Answers("true", `{}`)
	w.action(w.On(w.Repo.Comment(issue, "eve", "/agent ask unchecked"), inputs{"permission": "anyone", "mode": "ask", "max-cost-usd": "1", "model": "haiku"})).Succeeds()
	equal(t, "the frame of a stranger who may ask", frameOf("ask unchecked"), "untrusted")
}

func TestMissingLabelCostsNoOtherLabel(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Repo.Configure(fakegithub.Settings{Labels: []string{"chore"}})
	token := w.Repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write})

	p := w.action(w.Scripted("echo b > b", inputs{"labels": "new, chore", "github-token": token})).Succeeds()
	equal(t, "labels", w.OnlyPull().Labels, []string{"chore"})
	contains(t, "the summary", p.Summary(), "no label `new`", "issues: write")

	w.action(w.Scripted("echo b > b", inputs{"labels": "new, chore"})).Succeeds()
	equal(t, "labels", w.OnlyPull().Labels, []string{"chore", "new"})
}

func TestOutputPathsCanBeUploaded(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	for _, wanted := range []string{"out/a.patch", "../outside.patch", "out/.hidden", "out/[1].patch", "out/../b.patch"} {
		p := w.action(w.Scripted("echo b > b", inputs{"publish": "summary", "patch-file": wanted})).Succeeds()

		uploaded, err := p.Step.Upload(p.Outputs()["patch-file"])
		must(t, err)
		contains(t, "the artifact", uploaded, "+b")
		copied, err := os.ReadFile(filepath.Join(w.Dir, wanted))
		must(t, err)
		equal(t, "the file at "+wanted, string(copied), uploaded)
	}
}
