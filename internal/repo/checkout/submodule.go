package checkout

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// The most submodules that a run fetches, and how deeply they may be nested.
const (
	maxSubmodules     = 100
	maxSubmoduleDepth = 5
)

// submodule is one of a commit's submodules, as .gitmodules describes it.
type submodule struct {
	// repository is OWNER/NAME on the parent's server. If it is empty, problem says why.
	repository string
	problem    error
	// trusted is true if the parent's trusted commit has a submodule of the same repository.
	trusted bool
}

// completeSubmodules notes each submodule that cannot be had, and fails only if git or the disk does.
func (k *completer) completeSubmodules(ctx context.Context, parent *repository, remote git.Remote, trusted string, depth int) error {
	if len(parent.submodules) == 0 {
		return nil
	}
	described := k.describeSubmodules(ctx, parent, remote, trusted)
	for _, recorded := range parent.submodules {
		name := parent.prefix + recorded.Path
		if _, excluded := k.exclude.Match(name + "/"); excluded {
			continue
		}
		about, isDescribed := described[recorded.Path]
		if !isDescribed {
			about.problem = errors.New("`.gitmodules` gives no address for it")
		}
		r, from, err := k.moveSubmodule(ctx, parent, recorded, about, depth)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			k.noteMissing(name, recorded.ID, err)
			continue
		}
		// What a submodule's own .gitmodules says is trusted only at the commit that the maintainers chose.
		trustedBelow := ""
		chosen, _ := parent.git.Run(ctx, "rev-parse", "--verify", trusted+":"+recorded.Path) // It fails if that commit lacks the submodule.
		if about.trusted && chosen == r.head {
			trustedBelow = r.head
		}
		if err := k.complete(ctx, r, from, trustedBelow, depth+1); err != nil {
			return fmt.Errorf("in the submodule %s: %w", name, err)
		}
	}
	return nil
}

func (k *completer) noteMissing(name, commit string, reason error) {
	held := k.submoduleAt(name)
	if held == nil {
		k.note("The submodule `%s` was not fetched: %v.", name, reason)
		return
	}
	k.note("The submodule `%s` is at %.7s, and should be at %.7s, which was not fetched: %v.", name, held.head, commit, reason)
	k.gaps.StaleSubmodules = append(k.gaps.StaleSubmodules, name)
}

// moveSubmodule returns a submodule's repository, with its head at the recorded commit, and where
// that is fetched from. Its error is for the report, and repeats no address, which may hold a password.
func (k *completer) moveSubmodule(ctx context.Context, parent *repository, recorded git.Entry, about submodule, depth int) (*repository, git.Remote, error) {
	r := k.submoduleAt(parent.prefix + recorded.Path)
	commit := recorded.ID
	if r != nil && k.KeepSubmodules {
		commit = r.head
	}
	remote := k.submoduleRemote(ctx, r, about)
	if r != nil && r.has(ctx, commit) {
		r.detach(commit)
		return r, remote, nil
	}
	k.fetched++
	switch {
	case about.problem != nil:
		return nil, remote, about.problem
	case depth >= maxSubmoduleDepth:
		return nil, remote, fmt.Errorf("it is nested more than %d deep", maxSubmoduleDepth)
	case k.fetched > maxSubmodules:
		return nil, remote, fmt.Errorf("a run fetches %d at most", maxSubmodules)
	}
	isNew := r == nil
	if isNew {
		r = &repository{prefix: parent.prefix + recorded.Path + "/", settings: parent.settings.Global()}
		if err := r.makePrivate(k.scratch); err != nil {
			return nil, remote, err
		}
	}
	_, err := r.fetch(ctx, remote, commit, 1)
	if err != nil && !remote.Token.IsZero() && accessDenied.MatchString(err.Error()) { // A public repository can still refuse a token.
		remote.Token = secret.Key{}
		_, err = r.fetch(ctx, remote, commit, 1)
	}
	if err != nil {
		return nil, remote, explainFetch(about.repository, err)
	}
	if isNew {
		k.nested = append(k.nested, r)
	}
	r.detach(commit)
	return r, remote, nil
}

func (r *repository) detach(commit string) {
	if commit != r.head {
		r.head = commit
		r.branch = ""
	}
}

// submoduleRemote returns where a submodule is fetched from, or the zero Remote if it cannot be fetched.
// Held is the submodule's repository, or nil if it is not checked out.
func (k *completer) submoduleRemote(ctx context.Context, held *repository, about submodule) git.Remote {
	server, err := url.Parse(k.Remote.URL)
	if err != nil || about.repository == "" {
		return git.Remote{}
	}
	remote := git.Remote{URL: server.Scheme + "://" + server.Host + "/" + about.repository}
	checkedOut := false
	if held != nil {
		origin, _ := repositoryOnServer(k.Remote.URL, OriginOf(ctx, held.root)) // One that is elsewhere has no name here.
		checkedOut = strings.EqualFold(origin, about.repository)
	}
	if about.trusted || checkedOut {
		remote.Token = k.SubmoduleToken(ctx, about.repository, checkedOut)
	}
	return remote
}

var accessDenied = regexp.MustCompile(`could not read Username|Authentication failed|repository '.*' not found|error: 40[13]`)

func explainFetch(repository string, err error) error {
	switch text := err.Error(); {
	case accessDenied.MatchString(text):
		return fmt.Errorf("`%s` does not exist, or this run may not read it", repository)
	case strings.Contains(text, "not our ref"):
		return fmt.Errorf("`%s` does not have that commit", repository)
	default:
		return fmt.Errorf("%.300s", strings.Join(strings.Fields(text), " "))
	}
}
