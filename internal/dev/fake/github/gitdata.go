package fakegithub

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

const (
	maxBlobSize = 40 << 20
	// signature stands for GitHub's own, as a header of a commit.
	signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n the fake GitHub\n -----END PGP SIGNATURE-----\n"
)

// objectType returns the type of the object with a full ID, or "".
func (r *Repo) objectType(id string) string {
	if len(id) != len(noCommit) {
		return ""
	}
	kind, _ := r.git.try("cat-file", "-t", id)
	return strings.TrimSpace(kind)
}

func (r *Repo) signed(commit string) bool {
	return strings.Contains(r.git.exact("cat-file", "commit", commit), "\n"+signature)
}

// store writes an object to the repository, and returns its ID.
func (r *Repo) store(kind, content string) string {
	return r.git.reading(content).run("hash-object", "-t", kind, "-w", "--stdin")
}

func createBlob(c *call) reply {
	var body struct{ Content, Encoding string }
	c.decode(&body)
	if body.Encoding == "base64" {
		content, err := base64.StdEncoding.DecodeString(body.Content)
		if err != nil {
			return unprocessable("content is not valid Base64")
		}
		body.Content = string(content)
	}
	if len(body.Content) > maxBlobSize {
		return unprocessable("Sorry, your input was too large to process. Consider creating the blob in a local clone of the repository and then pushing it to GitHub.")
	}
	return created(github.Blob{SHA: new(c.repo.store("blob", body.Content))})
}

func createTree(c *call) reply {
	var body struct {
		Base string `json:"base_tree"`
		Tree []struct {
			Path, Mode, Type string
			SHA, Content     *string
		}
	}
	c.decode(&body)
	r := c.repo
	defer os.Remove(filepath.Join(r.git.dir, "index"))
	if _, err := r.git.try("read-tree", cmp.Or(body.Base, "--empty")); err != nil {
		return unprocessable("base_tree is not a valid tree oid")
	}
	present := "\x00" + r.git.exact("ls-files", "-z")
	var entries strings.Builder
	for _, e := range body.Tree {
		switch {
		case e.Type == "tree":
			c.unknown("an entry that is a tree")
		case strings.Contains("/"+strings.ToLower(e.Path)+"/", "/.git/"), filepath.Clean("/"+e.Path) != "/"+e.Path:
			return unprocessable("tree.path contains a malformed path component")
		case e.Content != nil:
			e.SHA = new(r.store("blob", *e.Content))
		case e.SHA == nil && !strings.Contains(present, "\x00"+e.Path+"\x00"):
			return unprocessable("GitRPC::BadObjectState")
		case e.SHA == nil:
			e.Mode, e.SHA = "0", new(noCommit)
		case e.Type != "commit" && r.objectType(*e.SHA) != "blob":
			return unprocessable("tree.sha " + *e.SHA + " is not a valid blob")
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", e.Mode, *cmp.Or(e.SHA, new(noCommit)), e.Path)
	}
	r.git.reading(entries.String()).run("update-index", "-z", "--index-info")
	return created(github.Tree{SHA: new(r.git.run("write-tree"))})
}

func createCommit(c *call) reply {
	var body struct {
		Message, Tree string
		Parents       []string
	}
	c.decode(&body)
	r, login := c.repo, c.caller.login
	if r.objectType(body.Tree) != "tree" {
		return unprocessable("Tree SHA does not exist")
	}
	text := "tree " + body.Tree + "\n"
	for _, parent := range body.Parents {
		if r.objectType(parent) != "commit" {
			return unprocessable("Parent SHA does not exist or is not a commit object")
		}
		text += "parent " + parent + "\n"
	}
	when := fmt.Sprintf(" %d +0000\n", r.server.tick().Unix())
	email := fmt.Sprintf("%d+%s@users.noreply.github.com", UserID(login), login)
	author := login + " <" + email + ">" + when
	committer := author
	if isApp(login) {
		committer = "GitHub <noreply@github.com>" + when + signature
	}
	id := r.store("commit", text+"author "+author+"committer "+committer+"\n"+body.Message)
	return created(github.Commit{
		SHA: &id, Author: &github.CommitAuthor{Name: &login, Email: &email}, Verification: &github.SignatureVerification{Verified: new(isApp(login))},
	})
}

func getRef(c *call) reply {
	branch, isBranch := strings.CutPrefix(c.PathValue("ref"), "heads/")
	if head := c.repo.Head(branch); isBranch && head != "" {
		return ok(renderRef("refs/heads/"+branch, head))
	}
	return notFound()
}

func createRef(c *call) reply {
	var body struct{ Ref, SHA string }
	c.decode(&body)
	if _, err := c.repo.git.try("show-ref", "--verify", body.Ref); err == nil {
		return unprocessable("Reference already exists")
	}
	return c.moveRef(refUpdate{old: noCommit, new: body.SHA, ref: body.Ref}, http.StatusCreated)
}

func updateRef(c *call) reply {
	var body struct {
		SHA   string
		Force bool
	}
	c.decode(&body)
	if body.Force {
		c.unknown("a forced update")
	}
	old := c.repo.Head(strings.TrimPrefix(c.PathValue("ref"), "heads/"))
	if old == "" {
		return unprocessable("Reference does not exist")
	}
	return c.moveRef(refUpdate{old: old, new: body.SHA, ref: "refs/" + c.PathValue("ref")}, http.StatusOK)
}

func (c *call) moveRef(u refUpdate, status int) reply {
	r := c.repo
	if r.objectType(u.new) != "commit" {
		return unprocessable("Object does not exist")
	}
	if _, err := r.git.try("merge-base", "--is-ancestor", u.old, u.new); err != nil && u.old != noCommit {
		return unprocessable("Update is not a fast forward")
	}
	switch why := r.checkUpdate(u, c.caller); {
	case why.api != "":
		return unprocessable(why.api)
	case why.reason != "":
		return inaccessible()
	}
	if _, err := r.git.try("update-ref", u.ref, u.new, u.old); err != nil {
		return unprocessable("Reference update failed")
	}
	r.recordPush()
	return reply{status: status, body: renderRef(u.ref, u.new)}
}

func renderRef(ref, commit string) github.Reference {
	return github.Reference{Ref: &ref, Object: &github.GitObject{Type: new("commit"), SHA: &commit}}
}

func compare(c *call) reply {
	base, head, _ := strings.Cut(c.PathValue("basehead"), "...")
	common, err := c.repo.git.try("merge-base", "--end-of-options", base, head)
	if err != nil {
		return notFound()
	}
	var behind, ahead int
	_, _ = fmt.Sscan(c.repo.git.run("rev-list", "--count", "--left-right", base+"..."+head), &behind, &ahead) // A failure of git's is reported.
	return ok(github.CommitsComparison{
		MergeBaseCommit: &github.RepositoryCommit{SHA: new(strings.TrimSpace(common))}, AheadBy: &ahead, BehindBy: &behind,
	})
}

func listRefs(c *call) reply {
	refs := []github.Reference{}
	for line := range strings.Lines(c.repo.git.run("for-each-ref", "--format=%(refname) %(objectname)")) {
		if f := strings.Fields(line); strings.HasPrefix(f[0], "refs/"+c.PathValue("ref")) {
			refs = append(refs, renderRef(f[0], f[1]))
		}
	}
	return ok(refs)
}

func deleteRef(c *call) reply {
	ref := "refs/" + c.PathValue("ref")
	if !slices.Contains(c.repo.Refs(ref), ref) {
		return unprocessable("Reference does not exist")
	}
	c.repo.git.run("update-ref", "-d", ref)
	return reply{status: http.StatusNoContent}
}
