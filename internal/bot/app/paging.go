package app

import (
	"fmt"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github"
)

// These bound every list that the App reads.
const (
	pageSize = 100
	maxPages = 1000
)

// eachPage calls read for each page of a list, until it fails. Past maxPages the error is [github.ErrListTooLong].
func eachPage(read func(*gh.ListOptions) (*gh.Response, error)) error {
	options := gh.ListOptions{PerPage: pageSize}
	for range maxPages {
		resp, err := read(&options)
		if err != nil || resp.NextPage == 0 {
			return err
		}
		options.Page = resp.NextPage
	}
	return fmt.Errorf("%w of %d pages", github.ErrListTooLong, maxPages)
}
