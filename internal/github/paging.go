package github

import (
	"fmt"

	gh "github.com/google/go-github/v62/github"
)

const pageSize = 100

// allPages reads a list to its end. If that is not within maxPages, it returns what it read and
// ErrListTooLong.
func allPages[T any](maxPages int, page func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	options := gh.ListOptions{PerPage: pageSize}
	for range maxPages {
		items, resp, err := page(options)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if resp.NextPage == 0 {
			return all, nil
		}
		options.Page = resp.NextPage
	}
	return all, fmt.Errorf("%w of %d pages", ErrListTooLong, maxPages)
}
