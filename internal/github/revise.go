package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v62/github"
)

// OpenPulls returns the newest 1,000 open pull requests.
func (c *Client) OpenPulls(ctx context.Context) ([]Pull, error) {
	return c.listPulls(ctx, gh.PullRequestListOptions{State: "open"})
}

// ClosedPullsFrom returns the newest 1,000 closed or merged pull requests from a branch, which need not exist any more.
func (c *Client) ClosedPullsFrom(ctx context.Context, branch string) ([]Pull, error) {
	return c.listPulls(ctx, gh.PullRequestListOptions{State: "closed", Head: c.repo.Owner + ":" + branch})
}

func (c *Client) listPulls(ctx context.Context, options gh.PullRequestListOptions) ([]Pull, error) {
	all, err := allPages(maxPullRequestPages, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		options.ListOptions = page
		return c.api.PullRequests.List(ctx, c.repo.Owner, c.repo.Name, &options)
	})
	if err != nil && all == nil {
		return nil, fmt.Errorf("listing pull requests: %w", explain(err, pullRequestsRead))
	}
	pulls := make([]Pull, len(all))
	for i, pull := range all {
		pulls[i] = newPull(pull)
	}
	return pulls, nil
}

// RewritePull gives a pull request another title and description.
func (c *Client) RewritePull(ctx context.Context, number int, title, body string) error {
	return c.editPull(ctx, number, &gh.PullRequest{Title: &title, Body: &body})
}

// ClosePull closes a pull request and sets its description, both or neither.
func (c *Client) ClosePull(ctx context.Context, number int, body string) error {
	return c.editPull(ctx, number, &gh.PullRequest{State: new("closed"), Body: &body})
}

func (c *Client) editPull(ctx context.Context, number int, edit *gh.PullRequest) error {
	if _, _, err := c.api.PullRequests.Edit(ctx, c.repo.Owner, c.repo.Name, number, edit); err != nil {
		return fmt.Errorf("editing #%d: %w", number, explain(err, pullRequestsWrite))
	}
	return nil
}

// MarkReady makes a draft an ordinary pull request, which REST cannot.
func (c *Client) MarkReady(ctx context.Context, nodeID string) error {
	const mutation = "mutation Ready($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
	_, err := graphQL[struct{}](ctx, c, mutation, struct {
		ID string `json:"id"`
	}{nodeID}, pullRequestsWrite)
	return err
}
