package checkout

import (
	"context"
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// describeSubmodules reads the .gitmodules of parent's head, by path.
func (k *completer) describeSubmodules(ctx context.Context, parent *repository, remote git.Remote, trusted string) map[string]submodule {
	chosen := map[string]bool{}
	if trusted != "" {
		for _, about := range readGitmodules(ctx, parent.git, trusted, remote.URL) {
			chosen[strings.ToLower(about.repository)] = true
		}
	}
	described := readGitmodules(ctx, parent.git, parent.head, remote.URL)
	for name, about := range described {
		about.trusted = chosen[strings.ToLower(about.repository)]
		described[name] = about
	}
	return described
}

// readGitmodules finds no submodule in a file that is absent or broken.
func readGitmodules(ctx context.Context, g git.Git, commit, parentURL string) map[string]submodule {
	records, _ := g.List(ctx, nil, "config", "--no-includes", "--blob", commit+":.gitmodules", "-z", "--list")
	values := map[string]string{}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	described := map[string]submodule{}
	for key, value := range values {
		section, isPath := strings.CutSuffix(key, ".path")
		if !isPath || values[section+".url"] == "" {
			continue
		}
		var about submodule
		about.repository, about.problem = repositoryOnServer(parentURL, values[section+".url"])
		if values[section+".update"] == "none" {
			about.problem = errors.New("`.gitmodules` sets `update = none` for it")
		}
		described[path.Clean(value)] = about
	}
	return described
}

var (
	// scpForm is git's [USER@]HOST:PATH.
	scpForm        = regexp.MustCompile(`^([^/:]+):/?([^/].*)$`)
	repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]*[\w-][\w.-]*$`)
)

// repositoryOnServer returns the OWNER/NAME that a submodule's address names on its parent's server.
// Only the name is taken from the address, so one written for ssh is fetched as the parent was.
func repositoryOnServer(parentURL, address string) (string, error) {
	parent, err := url.Parse(parentURL + "/")
	if err != nil {
		return "", err
	}
	target, err := url.Parse(scpForm.ReplaceAllString(address, "ssh://$1/$2"))
	if err == nil && (strings.HasPrefix(address, "../") || strings.HasPrefix(address, "./")) {
		target = parent.ResolveReference(target)
	}
	if err != nil || !sameServer(parent, target) {
		return "", errors.New("it is not on this GitHub server")
	}
	name := strings.TrimSuffix(strings.Trim(target.Path, "/"), ".git")
	if !repositoryName.MatchString(name) {
		return "", errors.New("its address names no repository")
	}
	return name, nil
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
