package fakegithub

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

const (
	noCommit     = "0000000000000000000000000000000000000000"
	workflowsDir = ".github/workflows"
)

// push is a request to git-receive-pack.
type push struct {
	updates  []refUpdate
	sideband bool
	pack     string
}

type refUpdate struct{ old, new, ref string }

// rejection is why GitHub turns a push down. The zero value accepts it.
type rejection struct {
	reason string // the ref's status, which git shows in brackets
	remote string // what git shows after "remote:"
	api    string // the message of the REST API's 422; without one, it answers 403
}

// RejectNextPush has the next push turned down once, with this status for its refs.
func (r *Repo) RejectNextPush(reason string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.nextRejection = reason
}

// receivePush applies GitHub's rules, then lets git take the push. The rules are
// not in a hook because a hook cannot set the status that a client gets for a ref.
func (r *Repo) receivePush(w http.ResponseWriter, req *http.Request, caller grant) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	body, _ := io.ReadAll(req.Body) // already in memory
	req.Body = io.NopCloser(bytes.NewReader(body))

	p := parsePush(body)
	if reason := r.nextRejection; reason != "" {
		r.nextRejection = ""
		p.reject(w, rejection{reason: reason})
		return
	}
	if p.pack != "" {
		// The rules need the objects. If they are corrupt, git says so below.
		_, _ = r.git.reading(p.pack).try("index-pack", "--stdin", "--fix-thin")
	}
	for _, update := range p.updates {
		if why := r.checkUpdate(update, caller); why.reason != "" {
			p.reject(w, why)
			return
		}
	}
	r.serveHTTPBackend(w, req)
	if len(p.updates) > 0 { // git probes with an empty request before a large one
		r.recordPush()
	}
}

func parsePush(body []byte) push {
	var p push
	rest := bytes.NewBuffer(body)
	for lines := pktline.NewScanner(rest); lines.Scan() && len(lines.Bytes()) > 0; {
		command, capabilities, _ := strings.Cut(string(lines.Bytes()), "\x00")
		p.sideband = p.sideband || strings.Contains(capabilities, "side-band")
		if f := strings.Fields(command); len(f) == 3 { // a "shallow" line has two
			p.updates = append(p.updates, refUpdate{old: f[0], new: f[1], ref: f[2]})
		}
	}
	p.pack = rest.String()
	return p
}

// checkUpdate applies GitHub's rules to one ref of a push, or of a call to the REST API.
func (r *Repo) checkUpdate(u refUpdate, caller grant) rejection {
	if strings.HasPrefix(u.ref, "refs/pull/") {
		return rejection{reason: "deny updating a hidden ref"}
	}
	branch := strings.TrimPrefix(u.ref, "refs/heads/")
	if caller.repo != r && !slices.Contains(caller.forkBranches(r), branch) {
		return rejection{reason: "permission denied"}
	}
	if slices.Contains(r.settings.Protected, branch) {
		return rejection{
			reason: "protected branch hook declined",
			remote: "error: GH006: Protected branch update failed for " + u.ref + ".\nerror: Changes must be made through a pull request.\n",
			api:    "Protected branch update failed for " + u.ref + ".\n\nChanges must be made through a pull request.",
		}
	}
	if message := r.violation(u, caller); message != "" {
		return rejection{
			reason: "push declined due to repository rule violations",
			remote: "error: GH013: Repository rule violations found for " + u.ref + ".\n- " + message + "\n",
			api:    "Repository rule violations found\n\n" + message,
		}
	}
	if oid := r.unknownLFSObject(u); oid != "" {
		message := "Your push referenced at least 1 unknown Git LFS object:\n    " + oid + "\n"
		return rejection{reason: "pre-receive hook declined", remote: "error: GH008: " + message, api: message}
	}
	if caller.on(r).Workflows != Write {
		if file := r.changedWorkflow(u); file != "" {
			return rejection{reason: "refusing to allow a GitHub App to create or update workflow `" + file + "` without `workflows` permission"}
		}
	}
	return rejection{}
}

// addsUnsigned reports whether an update adds a commit that GitHub has not signed.
func (r *Repo) addsUnsigned(u refUpdate) bool {
	known := u.old
	if known == noCommit {
		known = "--branches"
	}
	added, _ := r.git.try("rev-list", u.new, "--not", known) // a deletion adds none
	return slices.ContainsFunc(strings.Fields(added), func(id string) bool { return !r.signed(id) })
}

// changedWorkflow names a workflow file that a new commit changes, or that the
// update carries into its branch from elsewhere; or none. A tag or a new branch
// may hold only such workflow files as the tip of some branch has too.
func (r *Repo) changedWorkflow(u refUpdate) string {
	if u.new == noCommit {
		return ""
	}
	isNewBranch := u.old == noCommit && strings.HasPrefix(u.ref, "refs/heads/")
	if isNewBranch || strings.HasPrefix(u.ref, "refs/tags/") {
		return r.workflowOnNoBranch(u.new)
	}
	// These fail only if a commit is missing: there is no old one, or git will refuse the push.
	made, _ := r.git.try("log", "--format=", "--name-only", "-z", u.new, "--not", "--all", "--", workflowsDir)
	carried, _ := r.git.try("diff", "--name-only", "-z", u.old, u.new, "--", workflowsDir)
	file, _, _ := strings.Cut(cmp.Or(made, carried), "\x00")
	return file
}

// workflowOnNoBranch names a workflow file of a commit that no branch has with the same content, or none.
func (r *Repo) workflowOnNoBranch(commit string) string {
	entriesOf := func(revision string) []string {
		listed, _ := r.git.try("ls-tree", "-r", "-z", revision, "--", workflowsDir) // git will refuse a commit that is missing
		return strings.FieldsFunc(listed, func(c rune) bool { return c == 0 })
	}
	for _, entry := range entriesOf(commit) {
		if !slices.ContainsFunc(r.Refs("refs/heads/"), func(ref string) bool { return slices.Contains(entriesOf(ref), entry) }) {
			_, file, _ := strings.Cut(entry, "\t")
			return file
		}
	}
	return ""
}

// reject answers as git-receive-pack would, turning down every ref.
func (p push) reject(w http.ResponseWriter, why rejection) {
	const flush, dataBand, messageBand = "0000", "\x01", "\x02"
	packet := func(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }
	report := packet("unpack ok\n")
	for _, u := range p.updates {
		report += packet("ng " + u.ref + " " + why.reason + "\n")
	}
	report += flush
	if p.sideband {
		report = packet(dataBand+report) + flush
		if why.remote != "" {
			report = packet(messageBand+why.remote) + report
		}
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	fmt.Fprint(w, report)
}
