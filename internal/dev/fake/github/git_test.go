package fakegithub_test

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestCheckout(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.repo.OpenPull(fakegithub.Pull{Head: "topic"})
	state := func(ws workspace) []string {
		return []string{ws.git("rev-parse", "HEAD"), ws.git("branch", "--show-current"), ws.git("rev-list", "--count", "HEAD")}
	}

	shallow := w.checkout(fakegithub.CheckoutOptions{Branch: "topic"})
	w.equal("shallow", state(shallow), []string{pull.HeadCommit, "topic", "1"})
	w.equal("full", state(w.checkout(fakegithub.CheckoutOptions{Branch: "topic", Full: true})), []string{pull.HeadCommit, "topic", "2"})
	w.equal("pull request", state(w.checkout(fakegithub.CheckoutOptions{Pull: 1})), []string{pull.MergeCommit, "", "1"})
	w.equal("token in the configuration", shallow.git("config", "--local", "http."+w.server.URL+"/.extraheader"),
		"AUTHORIZATION: basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+w.token)))
}

func TestCommitAndReadBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dir := t.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "run é.sh"), []byte("\x00\r\n"), 0o755))
	w.must(os.Symlink("run é.sh", filepath.Join(dir, "link")))
	change := fakegithub.Change{
		Author: "ada", Message: "Replace all\n\nBecause.", Delete: []string{"a.txt"},
		Write: fakegithub.Files{"run é.sh": "\x00\r\n", "link": "run é.sh"},
		Modes: map[string]fakegithub.Mode{"run é.sh": fakegithub.Executable, "link": fakegithub.Symlink},
	}
	tree, parent := w.server.CreateRepoFromDir("octo/folder", dir).Show("main").Tree, w.repo.Head("main")
	w.equal("tree after the change", w.repo.TreeAfter("main", change), tree)

	id := w.repo.Commit("new", change)
	const ada = "ada <ada@users.noreply.github.com>"
	w.equal("commit", w.repo.Show("new"), fakegithub.Commit{ID: id, Tree: tree, Parents: []string{parent}, Author: ada, Committer: ada, Message: change.Message})
	w.equal("files", w.repo.Files("new"), change.Write)
	w.equal("branches", w.repo.Branches(), []string{"main", "new", "topic"})
	w.equal("diff adds b", strings.HasSuffix(w.repo.Diff("main", "topic"), "\n+b\n"), true)
}

func TestGitAccess(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ws := w.checkout(fakegithub.CheckoutOptions{})
	head := ws.commit("c.txt", "c\n")
	header := "http." + w.server.URL + "/.extraheader"
	_, err := ws.try("-c", header+"=Authorization: basic second", "ls-remote", "origin")
	w.wantError(err, `Duplicate header: "Authorization"`)

	ws.git("config", "--unset", header)
	pushWith := func(token string) error {
		_, err := ws.try("push", strings.Replace(w.repo.URL, "://", "://x-access-token:"+token+"@", 1)+".git", "main")
		return err
	}
	w.wantError(pushWith("unknown"), "Authentication failed")
	w.wantError(pushWith(w.repo.Token(fakegithub.Permissions{})), "Repository not found")
	w.wantError(pushWith(w.repo.Token(fakegithub.Permissions{Contents: fakegithub.Read})), "Permission to octo/app.git denied to github-actions[bot]")
	w.must(pushWith(w.token))
	w.equal("main", w.repo.Head("main"), head)
}

func TestOnlyForceOverwritesACommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ws := w.checkout(fakegithub.CheckoutOptions{})
	noise := make([]byte, 2<<20) // past the size at which git sends its body in chunks
	rand.Read(noise)
	ours := ws.commit("noise", string(noise))

	w.server.Before(fakegithub.GitPush, func() { w.repo.Commit("main", write("theirs.txt", "")) })
	w.wantError(ws.push("main"), "cannot lock ref 'refs/heads/main'")
	w.wantError(ws.push("main"), "(fetch first)")
	w.must(ws.push("+main"))
	w.equal("main", w.repo.Head("main"), ours)
}

func TestProtectedAndHiddenRefs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Configure(fakegithub.Settings{Protected: []string{"main"}})
	ws := w.checkout(fakegithub.CheckoutOptions{})
	before, head := w.repo.Head("main"), ws.commit("c.txt", "c\n")

	err := ws.push("main")
	w.wantError(err, "remote: error: GH006: Protected branch update failed for refs/heads/main.")
	w.wantError(err, "(protected branch hook declined)")
	w.wantError(ws.push("HEAD:refs/pull/1/head"), "(deny updating a hidden ref)")
	w.must(ws.push("HEAD:refs/heads/fix"))
	w.equal("main and fix", []string{w.repo.Head("main"), w.repo.Head("fix")}, []string{before, head})
}

const workflowRefusal = "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission"

func TestWorkflowChangeNeedsThePermission(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ws := w.checkout(fakegithub.CheckoutOptions{})
	ws.commit(".github/workflows/ci.yml", "on: push\n")
	head := ws.commit("c.txt", "c\n")
	w.wantError(ws.push("HEAD:refs/heads/fix"), workflowRefusal)

	repo, err := git.PlainOpen(ws.dir)
	w.must(err)
	pushWithGoGit := func(token string) error {
		auth := &githttp.BasicAuth{Username: "x-access-token", Password: token}
		return repo.PushContext(t.Context(), &git.PushOptions{Auth: auth, RefSpecs: []config.RefSpec{"refs/heads/main:refs/heads/fix"}})
	}
	w.wantError(pushWithGoGit(w.token), workflowRefusal)
	w.equal("refused branch", w.repo.Head("fix"), "")
	w.must(pushWithGoGit(w.repo.TokenFor("helper[bot]", fakegithub.Permissions{Contents: fakegithub.Write, Workflows: fakegithub.Write})))
	w.equal("branch", w.repo.Head("fix"), head)
}

func TestCarryingAnothersWorkflowChangeIsRefusedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit("main", write(".github/workflows/ci.yml", "on: push\n"))
	ws := w.checkout(fakegithub.CheckoutOptions{Branch: "topic", Full: true})
	ws.git("merge", "--no-edit", "origin/main")
	w.wantError(ws.push("topic"), workflowRefusal)

	ws = w.checkout(fakegithub.CheckoutOptions{})
	ws.commit("c.txt", "c\n")
	w.must(ws.push("HEAD:refs/heads/fix"))
}
