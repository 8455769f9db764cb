package fakegithub

import (
	"cmp"
	"encoding/base64"
	"fmt"
)

// CheckoutOptions say what Checkout fetches.
type CheckoutOptions struct {
	Token  string // must be able to read the repository
	Branch string // by default the default branch
	Pull   int    // in place of Branch: this pull request's test merge, detached
	Full   bool   // all history and branches, as with fetch-depth: 0
}

// Checkout fills dir, which may not exist yet, as actions/checkout v4 and v5 do:
// one commit deep, with the token left in .git/config. It returns HEAD's ID.
func (r *Repo) Checkout(dir string, o CheckoutOptions) string {
	gitRunner{server: r.server}.run("init", "--quiet", dir)
	git := gitRunner{server: r.server, dir: dir}
	git.run("remote", "add", "origin", r.URL)
	git.run("config", "gc.auto", "0")
	credential := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + o.Token))
	git.run("config", "http."+r.server.URL+"/.extraheader", "AUTHORIZATION: basic "+credential)

	branch := cmp.Or(o.Branch, DefaultBranch)
	remote, local := "refs/heads/"+branch, "refs/remotes/origin/"+branch
	how := "-B" + branch
	if o.Pull != 0 {
		remote, local = pullRef(o.Pull, "merge"), fmt.Sprintf("refs/remotes/pull/%d/merge", o.Pull)
		how = "--detach"
	}
	fetch := []string{"fetch", "--quiet", "--no-recurse-submodules", "origin", "+" + remote + ":" + local}
	if o.Full {
		git.run(append(fetch, "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")...)
	} else {
		git.run(append(fetch, "--no-tags", "--depth=1")...)
	}
	git.run("checkout", "--quiet", "--force", how, local)
	return git.run("rev-parse", "HEAD")
}
