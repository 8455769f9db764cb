package fakegithub

import (
	"fmt"
	"strings"
)

func pullRef(number int, name string) string { return fmt.Sprintf("refs/pull/%d/%s", number, name) }

// recordPush records that one of r's branches has moved.
func (r *Repo) recordPush() {
	r.pushedAt = r.server.tick()
	r.server.updateOpenPulls()
}

// updateOpenPulls brings every open pull request up to date after a branch has moved.
func (s *Server) updateOpenPulls() {
	for _, r := range s.repos {
		for _, p := range r.pulls {
			if !p.Closed {
				r.updatePullRefs(p)
			}
		}
	}
}

// updatePullRefs moves p's refs to where its branches are, or closes it if one has gone.
func (r *Repo) updatePullRefs(p *Pull) {
	head, base := r.fetchHead(p), r.Head(p.Base)
	if head == "" || base == "" {
		p.Closed = true
		return
	}
	if head == p.HeadCommit && base == p.BaseCommit {
		return
	}
	if p.HeadCommit != "" && head != p.HeadCommit {
		p.updated = r.server.now
	}
	p.HeadCommit = head
	p.BaseCommit = base
	p.MergeCommit = r.testMerge(base, head)
	r.git.run("update-ref", pullRef(p.Number, "head"), head)
	if p.MergeCommit == "" {
		r.git.run("update-ref", "-d", pullRef(p.Number, "merge"))
	} else {
		r.git.run("update-ref", pullRef(p.Number, "merge"), p.MergeCommit)
	}
}

// fetchHead returns the commit of p's head branch, or "", and makes sure that r has it.
func (r *Repo) fetchHead(p *Pull) string {
	head := p.HeadRepo.Head(p.Head)
	if p.HeadRepo != r && head != "" && head != p.HeadCommit {
		r.git.run("fetch", "--quiet", p.HeadRepo.git.dir, head)
	}
	return head
}

// testMerge returns a commit that merges head into base, or "" if they conflict.
func (r *Repo) testMerge(base, head string) string {
	tree, err := r.git.try("merge-tree", "--write-tree", base, head)
	if err != nil {
		return ""
	}
	return r.git.as("web-flow").run("commit-tree", "-m", "Merge "+head+" into "+base, "-p", base, "-p", head, strings.TrimSpace(tree))
}
