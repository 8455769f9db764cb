package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// graphQL runs an operation that is harmless to repeat, and returns its data.
func graphQL[Data, Variables any](ctx context.Context, c *Client, query string, variables Variables, permission string) (Data, error) {
	path := "graphql"
	if strings.HasSuffix(c.api.BaseURL.Path, "/api/v3/") {
		path = "../graphql"
	}
	request := struct {
		Query     string    `json:"query"`
		Variables Variables `json:"variables"`
	}{query, variables}
	var answer struct {
		Data   Data
		Errors []struct{ Type, Message string }
	}
	if err := c.do(Repeatable(ctx), http.MethodPost, path, request, &answer); err != nil || len(answer.Errors) == 0 {
		return answer.Data, explain(err, permission)
	}
	switch refusal := answer.Errors[0]; refusal.Type {
	case "FORBIDDEN":
		return answer.Data, lacks(permission)
	case "RATE_LIMITED":
		return answer.Data, fmt.Errorf("%w: try again later", ErrRateLimited)
	default:
		return answer.Data, fmt.Errorf("GitHub answered: %s", refusal.Message)
	}
}
