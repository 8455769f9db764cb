package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"
)

// The refusals that callers can work round. Test for them with errors.Is.
var (
	// ErrPullRequestsForbidden means that a setting, not the token's permissions, stops a pull request.
	ErrPullRequestsForbidden = errors.New("this repository does not let GitHub Actions open pull requests")
	// ErrNoPermission means that the token may not do this. The error's text names the permission.
	ErrNoPermission = errors.New("the token lacks a permission")
	// ErrRateLimited means that a rate limit outlasted the time that we wait for it.
	ErrRateLimited = errors.New("GitHub's rate limit is reached")
)

// explain turns GitHub's refusal into its cause and cure. The permission is the line of a workflow's
// permissions that the request needs.
func explain(err error, permission string) error {
	status, message := statusOf(err), messageOf(err)
	switch {
	case status == 0:
		return err
	case refused(err, http.StatusForbidden, "not permitted to create or approve pull requests"):
		return fmt.Errorf(`%w: turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, `+
			"or set github-token to an App's token", ErrPullRequestsForbidden)
	case refused(err, http.StatusForbidden, "resource not accessible"):
		return fmt.Errorf("%w: add `%s` under `permissions:` in the workflow, or grant it to the token", ErrNoPermission, permission)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("GitHub rejected the token (%s): check that it is right and has not expired", message)
	case status == http.StatusNotFound:
		return fmt.Errorf("GitHub answered 404 (%s): check that it exists, and that the token covers this repository and has `%s`", message, permission)
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("GitHub answered %d (%s) to every attempt: try again later", status, message)
	default:
		return fmt.Errorf("GitHub answered %d: %s", status, message)
	}
}

// refused reports whether err is an answer with this status that holds the lower-case phrase.
func refused(err error, status int, phrase string) bool {
	return statusOf(err) == status && strings.Contains(strings.ToLower(messageOf(err)), phrase)
}

// statusOf returns the HTTP status of a refusal, or 0 for any other error.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// messageOf returns all that a refusal says: the reason is often in its details alone.
func messageOf(err error) string {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return ""
	}
	parts := []string{cmp.Or(refusal.Message, http.StatusText(refusal.Response.StatusCode))}
	for _, detail := range refusal.Errors {
		parts = append(parts, cmp.Or(detail.Message, detail.Field+" is "+detail.Code))
	}
	return strings.Join(parts, ": ")
}
