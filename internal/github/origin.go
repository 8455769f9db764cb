package github

import (
	"fmt"
	"net/url"
	"strings"

	gittransport "github.com/go-git/go-git/v5/plumbing/transport"
)

// ActionsBot is the account that a workflow's own GITHUB_TOKEN acts as.
const ActionsBot = "github-actions[bot]"

// WorkflowsDir starts the paths that only a token with the `workflows` permission may change.
const WorkflowsDir = ".github/workflows/"

// RepoAt reads a git remote's URL, of any form that git takes. The remote must
// be on the given server, so that its token goes nowhere else.
func RepoAt(serverURL, remote string) (Repo, error) {
	server, err := url.Parse(serverURL)
	if err != nil {
		return Repo{}, fmt.Errorf("reading GITHUB_SERVER_URL: %w", err)
	}
	endpoint, err := gittransport.NewEndpoint(remote)
	if err != nil || !strings.EqualFold(endpoint.Host, server.Hostname()) {
		return Repo{}, fmt.Errorf("the remote named origin is not on %s: point it there, or set GITHUB_SERVER_URL for an Enterprise Server", server.Host)
	}
	return ParseRepo(strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git"))
}
