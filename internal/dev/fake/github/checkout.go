package fakegithub

import (
	"cmp"
	"encoding/base64"
	"fmt"
)

// CheckoutOptions say what Checkout fetches. They are the inputs of actions/checkout.
type CheckoutOptions struct {
	Token  string // must be able to read the repository
	Branch string // by default the default branch
	Pull   int    // in place of Branch: this pull request's test merge, detached
	Full   bool   // all history and branches, as with fetch-depth: 0

	Filter     string   // for a partial clone; Sparse implies blob:none
	Sparse     []string // the only folders to check out
	NoCone     bool     // Sparse holds patterns, as with sparse-checkout-cone-mode: false
	Submodules bool     // recursively
	LFS        bool     // needs git-lfs on the PATH
}

// Checkout fills dir, which may not exist yet, as actions/checkout v4 and v5 do:
// one commit deep, with the token left in .git/config. It returns HEAD's ID.
func (r *Repo) Checkout(dir string, o CheckoutOptions) string {
	gitRunner{server: r.server}.run("init", "--quiet", dir)
	git := gitRunner{server: r.server, dir: dir}
	git.run("remote", "add", "origin", r.URL)
	git.run("config", "gc.auto", "0")
	header := "http." + r.server.URL + "/.extraheader"
	credential := "AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+o.Token))
	git.run("config", header, credential)
	if o.LFS {
		git.run("lfs", "install", "--local")
	}

	branch := cmp.Or(o.Branch, DefaultBranch)
	remote, local := "refs/heads/"+branch, "refs/remotes/origin/"+branch
	checkoutMode := "-B" + branch
	if o.Pull != 0 {
		remote, local = pullRef(o.Pull, "merge"), fmt.Sprintf("refs/remotes/pull/%d/merge", o.Pull)
		checkoutMode = "--detach"
	}
	fetch := []string{"fetch", "--quiet", "--no-recurse-submodules", "origin", "+" + remote + ":" + local}
	if o.Filter != "" || len(o.Sparse) > 0 {
		fetch = append(fetch, "--filter="+cmp.Or(o.Filter, "blob:none"))
	}
	if o.Full {
		git.run(append(fetch, "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")...)
	} else {
		git.run(append(fetch, "--no-tags", "--depth=1")...)
	}
	if o.NoCone {
		git.run(append([]string{"sparse-checkout", "set", "--no-cone"}, o.Sparse...)...)
	} else if len(o.Sparse) > 0 {
		git.run(append([]string{"sparse-checkout", "set"}, o.Sparse...)...)
	}
	git.run("checkout", "--quiet", "--force", checkoutMode, local)
	if o.Submodules {
		git.run("-c", header+"="+credential, "submodule", "--quiet", "update", "--init", "--recursive", "--depth=1")
	}
	return git.run("rev-parse", "HEAD")
}
