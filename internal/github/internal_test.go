package github

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	gh "github.com/google/go-github/v62/github"
)

func TestAllPages(t *testing.T) {
	t.Parallel()
	threePages := func(options gh.ListOptions) ([]int, *gh.Response, error) {
		page := max(options.Page, 1)
		return []int{page}, &gh.Response{NextPage: (page + 1) % 4}, nil
	}
	if got, err := allPages(3, threePages); !slices.Equal(got, []int{1, 2, 3}) || err != nil {
		t.Errorf("within the cap: %v, %v", got, err)
	}
	if got, err := allPages(2, threePages); !slices.Equal(got, []int{1, 2}) || err == nil || err.Error() != "the list goes on past the limit of 2 pages" {
		t.Errorf("past the cap: %v, %v", got, err)
	}
}

func TestLastItems(t *testing.T) {
	t.Parallel()
	const limit = 3 * pageSize
	for _, total := range []int{0, 1, limit, limit + 1, limit + pageSize, limit + pageSize + 1, 50*pageSize + 7} {
		for _, namesLastPage := range []bool{true, false} {
			all := make([]int, total)
			for i := range all {
				all[i] = i
			}
			requests := 0
			kept, omitted, err := lastItems(limit, func(options gh.ListOptions) ([]int, *gh.Response, error) {
				requests++
				page := max(options.Page, 1)
				var resp gh.Response
				if page*pageSize < total {
					resp.NextPage = page + 1
					if namesLastPage {
						resp.LastPage = (total + pageSize - 1) / pageSize
					}
				}
				return all[(page-1)*pageSize : min(page*pageSize, total)], &resp, nil
			})
			want := max(0, total-limit)
			if err != nil || omitted != want || !slices.Equal(kept, all[want:]) || namesLastPage && requests > 5 {
				t.Errorf("%d items, last page named = %t: kept %d and omitted %d in %d requests, error %v", total, namesLastPage, len(kept), omitted, requests, err)
			}
		}
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	client := http.Client{Transport: &transport{
		next:         server.Client().Transport,
		origin:       new(url.URL),
		silenceLimit: time.Millisecond,
		firstPause:   time.Microsecond,
	}}
	resp, err := client.Get(server.URL)
	if err == nil {
		resp.Body.Close()
	}
	if !errors.Is(err, errNoAnswer) || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v, want no answer, distinct from the caller's deadline", err)
	}
}
