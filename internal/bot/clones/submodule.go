package clones

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/git"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/markdown"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const (
	maxSubmodules = 100
	maxDepth      = 5
)

// fillSubmodules notes each submodule that cannot be had, and fails only if git or the disk does.
func (k *checkout) fillSubmodules(ctx context.Context, g git.Git, parent place) error {
	entries, err := g.Entries(ctx)
	entries = slices.DeleteFunc(entries, func(e git.Entry) bool { return e.Mode != git.ModeSubmodule })
	if err != nil || len(entries) == 0 {
		return err
	}
	addresses := submoduleURLs(ctx, g, parent.commit)
	for _, entry := range entries {
		p := place{path: path.Join(parent.path, entry.Path), depth: parent.depth + 1}
		if k.submodules++; k.submodules > maxSubmodules {
			if k.submodules == maxSubmodules+1 {
				k.Notes = append(k.Notes, fmt.Sprintf("Submodules from %s on were not fetched: the limit is %d.", markdown.Code(p.path), maxSubmodules))
			}
			return nil
		}
		if p.commit, err = g.Run(ctx, "rev-parse", "--verify", parent.commit+":"+entry.Path); err != nil {
			return err
		}
		if err := k.fillSubmodule(ctx, p, parent.remote.URL, addresses[entry.Path]); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			k.Notes = append(k.Notes, fmt.Sprintf("The submodule %s was not fetched: %v.", markdown.Code(p.path), err))
		}
	}
	return nil
}

// fillSubmodule's error is for the report: it is Markdown, and repeats no address, which may hold a password.
func (k *checkout) fillSubmodule(ctx context.Context, p place, parentURL, address string) error {
	dir := filepath.Join(k.dir, p.path)
	if resolved, err := claim(dir); err != nil || resolved != dir {
		return errors.New("its path is taken by a file or a link")
	}
	if p.depth > maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	server, repo, err := locate(parentURL, address)
	if err != nil {
		return err
	}
	p.remote.URL = server + "/" + repo.String()
	if k.tokenFor != nil {
		if token, err := k.tokenFor(ctx, repo); err == nil {
			p.remote.Token = secret.New(token)
		}
	}
	if _, err = k.fill(ctx, p); err == nil {
		return nil
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil { // as git leaves one that is not checked out
		return fmt.Errorf("clearing its folder: %s", markdown.Code(err.Error()))
	}
	if denied.MatchString(err.Error()) {
		return fmt.Errorf("%s does not exist, or this run may not read it", markdown.Code(repo.String()))
	}
	return errors.New(markdown.Code(markdown.Line(err.Error(), 300)))
}

var denied = regexp.MustCompile(`could not read Username|Authentication failed|repository '.*' not found|error: 40[13]`)

// submoduleURLs reads .gitmodules, by path. One that is absent or broken has none.
func submoduleURLs(ctx context.Context, g git.Git, commit string) map[string]string {
	records, _ := g.List(ctx, nil, "config", "--no-includes", "--blob", commit+":.gitmodules", "-z", "--list")
	values := map[string]string{}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	urls := map[string]string{}
	for key, value := range values {
		if name, ok := strings.CutSuffix(key, ".path"); ok {
			urls[path.Clean(value)] = values[name+".url"]
		}
	}
	return urls
}

// scpForm is git's [USER@]HOST:PATH.
var scpForm = regexp.MustCompile(`^([^/:]+):/?([^/].*)$`)

// locate finds the repository that a submodule's address names on its parent's server. Only the name is
// taken from the address, so one written for ssh is fetched as the parent was.
func locate(parentURL, address string) (server string, repo github.Repo, err error) {
	if address == "" {
		return "", repo, errors.New("`.gitmodules` gives no address for it")
	}
	parent, err := url.Parse(parentURL + "/")
	if err != nil {
		return "", repo, err
	}
	target, err := url.Parse(scpForm.ReplaceAllString(address, "ssh://$1/$2"))
	if err == nil && (strings.HasPrefix(address, "../") || strings.HasPrefix(address, "./")) {
		target = parent.ResolveReference(target)
	}
	if err != nil || !sameServer(parent, target) {
		return "", repo, errors.New("it is not on this GitHub server")
	}
	if repo, err = github.ParseRepo(strings.TrimSuffix(strings.Trim(target.Path, "/"), ".git")); err != nil {
		return "", repo, errors.New("its address names no repository")
	}
	return parent.Scheme + "://" + parent.Host, repo, nil
}

func sameServer(server, target *url.URL) bool {
	switch target.Scheme {
	case "http", "https":
		return strings.EqualFold(target.Host, server.Host)
	case "ssh", "git":
		return strings.EqualFold(target.Hostname(), server.Hostname())
	}
	return false
}
