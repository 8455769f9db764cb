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

// maxListRequests bounds the walk to a list's end, where GitHub does not say which page is the last.
const maxListRequests = 300

// lastItems returns the last limit items of a list, and how many come before them. It skips the pages
// between the first and those that it needs.
func lastItems[T any](limit int, page func(gh.ListOptions) ([]T, *gh.Response, error)) (kept []T, omitted int, err error) {
	pagesNeeded := limit/pageSize + 1 // the last page may not be full
	options := gh.ListOptions{PerPage: pageSize}
	for range maxListRequests {
		items, resp, err := page(options)
		if err != nil {
			return nil, 0, err
		}
		kept = append(kept, items...)
		if surplus := len(kept) - limit; surplus > 0 {
			kept = kept[surplus:]
			omitted += surplus
		}
		if resp.NextPage == 0 {
			return kept, omitted, nil
		}
		options.Page = resp.NextPage
		if firstNeeded := resp.LastPage - pagesNeeded + 1; firstNeeded > options.Page {
			options.Page = firstNeeded
			kept = nil
			omitted = (firstNeeded - 1) * pageSize
		}
	}
	return nil, 0, fmt.Errorf("the list does not end within %d pages", maxListRequests)
}
