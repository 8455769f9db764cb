package fakegithub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Files maps paths to contents. A symbolic link's content is its target, and a submodule's is its commit.
type Files map[string]string

// Mode is a file's mode in git.
type Mode string

// The modes of files.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000"
)

// Change is a commit to make.
type Change struct {
	Author  string // a login; by default the repository's owner
	Message string
	Dir     string // if set, what `git add --all` takes from this folder replaces the parent's files
	Write   Files
	Modes   map[string]Mode // for the files in Write that are not Regular
	Delete  []string
}

// Commit is a commit in a repository.
type Commit struct {
	ID, Tree          string
	Parents           []string
	Author, Committer string // "Name <email>"
	Message           string
	Verified          bool // GitHub signed it
}

// Commit makes a commit as a person whom no rule stops, and returns its ID.
// A branch that does not exist starts from the default one.
func (r *Repo) Commit(branch string, change Change) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	parent := cmp.Or(r.Head(branch), r.Head(DefaultBranch))
	args := []string{"commit-tree", "-m", cmp.Or(change.Message, "Update "+branch), r.writeTree(parent, change)}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	id := r.git.as(cmp.Or(change.Author, r.Owner)).run(args...)
	r.git.run("update-ref", "refs/heads/"+branch, id)
	r.recordPush()
	return id
}

// TreeAfter returns the ID of the tree that change would make of a revision's, and
// moves no branch. Equal IDs mean equal paths, bytes and modes.
func (r *Repo) TreeAfter(revision string, change Change) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.writeTree(revision, change)
}

// writeTree stores the tree that a change makes of parent's, and returns its ID.
func (r *Repo) writeTree(parent string, change Change) string {
	index := filepath.Join(r.git.dir, "index")
	defer os.Remove(index)
	if change.Dir != "" {
		gitRunner{server: r.server, dir: change.Dir}.run("--git-dir", r.git.dir, "--work-tree", ".", "add", "--all")
	} else if parent != "" {
		r.git.run("read-tree", parent)
	}
	var entries strings.Builder
	for _, path := range change.Delete {
		fmt.Fprintf(&entries, "0 %s\t%s\x00", noCommit, path)
	}
	for path, content := range change.Write {
		id := content
		if change.Modes[path] != Submodule {
			id = r.store("blob", content)
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", cmp.Or(change.Modes[path], Regular), id, path)
	}
	r.git.reading(entries.String()).run("update-index", "-z", "--index-info")
	return r.git.run("write-tree")
}

// Head returns the ID of a branch's commit, or "" if there is no such branch.
func (r *Repo) Head(branch string) string {
	// Most refs are files of their own, and reading one is much quicker than starting git.
	if loose, err := os.ReadFile(filepath.Join(r.git.dir, "refs/heads", branch)); err == nil && filepath.IsLocal(branch) {
		return strings.TrimSpace(string(loose))
	}
	id, _ := r.git.try("show-ref", "--verify", "--hash", "refs/heads/"+branch)
	return strings.TrimSpace(id)
}

// Branches returns the names of the branches, sorted.
func (r *Repo) Branches() []string {
	return strings.Fields(r.git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"))
}

// Show returns the commit at a revision: a branch, a ref, an ID, "main~1".
func (r *Repo) Show(revision string) Commit {
	out := r.git.run("log", "-1", "--format=%H%x00%T%x00%P%x00%an <%ae>%x00%cn <%ce>%x00%B", revision, "--")
	if out == "" {
		return Commit{}
	}
	f := strings.Split(out, "\x00")
	return Commit{
		ID: f[0], Tree: f[1], Parents: strings.Fields(f[2]), Author: f[3], Committer: f[4],
		Message: strings.TrimSuffix(f[5], "\n"), Verified: r.signed(f[0]),
	}
}

// Files returns every file at a revision.
func (r *Repo) Files(revision string) Files {
	files := Files{}
	for entry := range strings.SplitSeq(r.git.exact("ls-tree", "-r", "-z", revision), "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		if _, blob, ok := strings.Cut(about, " blob "); ok {
			files[path] = r.git.exact("cat-file", "blob", blob)
		}
	}
	return files
}

// Diff returns what a pull request from head into base would show.
func (r *Repo) Diff(base, head string) string {
	return r.git.exact("diff", base+"..."+head, "--")
}

// Refs lists the refs that start with prefix, which must end at a slash.
func (r *Repo) Refs(prefix string) []string {
	return strings.Fields(r.git.run("for-each-ref", "--format=%(refname)", prefix))
}
