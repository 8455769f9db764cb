package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// serve answers with each handler in turn, and then with the last.
func serve(t *testing.T, answers ...http.HandlerFunc) string {
	t.Helper()
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(calls.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

const trunk = `{"default_branch": "trunk"}`

// pauseTimer is a transport that notes how many seconds pass between one request and the next.
type pauseTimer struct {
	last   time.Time
	pauses []float64
}

func (p *pauseTimer) RoundTrip(req *http.Request) (*http.Response, error) {
	if !p.last.IsZero() {
		p.pauses = append(p.pauses, time.Since(p.last).Seconds())
	}
	p.last = time.Now()
	// An idle connection would keep the clock of package synctest from moving.
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
}

// newTimedClient returns a client with the default pauses, for use under the clock of package synctest.
func newTimedClient(t *testing.T, apiURL string) (*github.Client, *pauseTimer) {
	t.Helper()
	timer := new(pauseTimer)
	client, err := github.New(apiURL, secret.New("token"), github.Repo{Owner: "octo", Name: "app"}, github.WithSigner(timer))
	noError(t, err)
	return client, timer
}

func TestRetries(t *testing.T) {
	t.Parallel()
	const date = "Thu, 01 Jan 1970 00:16:40 GMT" // 1000, by a clock far from ours
	ok := answer(200, trunk)
	spent := func(reset string) http.HandlerFunc {
		return answer(403, "", "Date", date, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", reset)
	}
	secondary := answer(403, `{"message": "You have exceeded a secondary rate limit."}`)
	for name, test := range map[string]struct {
		answers []http.HandlerFunc
		seconds []float64
		reason  string
	}{
		"403 with Retry-After": {[]http.HandlerFunc{answer(403, "", "Retry-After", "7"), ok}, []float64{7}, ""},
		"429 with a date":      {[]http.HandlerFunc{answer(429, "", "Date", date, "Retry-After", "Thu, 01 Jan 1970 00:16:49 GMT"), ok}, []float64{9}, ""},
		"primary limit":        {[]http.HandlerFunc{spent("1030"), ok}, []float64{31}, ""},
		"limit just ended":     {[]http.HandlerFunc{spent("900"), ok}, []float64{1}, ""},
		"limit ends too late":  {[]http.HandlerFunc{spent("2799"), ok}, nil, "rate limit is reached for another 30m0s"},
		"limit never ends":     {[]http.HandlerFunc{secondary}, []float64{60, 120, 240}, "after 4 attempts"},
		"short outage":         {[]http.HandlerFunc{answer(502, "<html>"), answer(500, ""), ok}, []float64{1, 2}, ""},
		"long outage":          {[]http.HandlerFunc{answer(502, "<html>")}, []float64{1, 2, 4}, "502 (Bad Gateway)"},
		"answer breaks off":    {[]http.HandlerFunc{answer(200, "{", "Content-Length", "9"), ok}, []float64{1}, ""},
		"answer too large":     {[]http.HandlerFunc{answer(200, strings.Repeat(" ", 32<<20)+trunk)}, nil, "limit of 32 MiB"},
		"not a limit":          {[]http.HandlerFunc{answer(403, `{"message": "Resource not accessible by integration"}`), ok}, nil, "`contents: read`"},
		"not found":            {[]http.HandlerFunc{answer(404, ""), ok}, nil, "covers this repository"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			apiURL := serve(t, test.answers...)
			synctest.Test(t, func(t *testing.T) {
				client, timer := newTimedClient(t, apiURL)
				got, err := client.DefaultBranch(t.Context())
				if test.reason != "" {
					wantError(t, err, test.reason)
				} else if got != "trunk" || err != nil {
					t.Errorf("DefaultBranch = %q, %v", got, err)
				}
				same(t, "the pauses, in seconds", timer.pauses, test.seconds)
			})
		})
	}
}

func TestLastOfTheQuotaDoesNotFailTheNextRequest(t *testing.T) {
	t.Parallel()
	reset := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	client := newClient(t, serve(t, answer(200, trunk, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", reset)), "token")
	for range 2 {
		if _, err := client.DefaultBranch(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCancellingEndsAPause(t *testing.T) {
	t.Parallel()
	apiURL := serve(t, answer(429, "", "Retry-After", "300"))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		started := time.Now()
		time.AfterFunc(time.Second, cancel)
		client, _ := newTimedClient(t, apiURL)
		if _, err := client.DefaultBranch(ctx); !errors.Is(err, context.Canceled) || time.Since(started) != time.Second {
			t.Errorf("error = %v after %s, want it cancelled after a second", err, time.Since(started))
		}
	})
}

func TestTokenGoesToTheAPIAlone(t *testing.T) {
	t.Parallel()
	seen := make(chan string, 2)
	record := func(then http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			seen <- r.URL.Path + " " + r.Header.Get("Authorization")
			then(w, r)
		}
	}
	elsewhere := serve(t, record(answer(200, trunk)))
	api := serve(t, record(answer(302, "", "Location", elsewhere+"/moved")))

	if _, err := newClient(t, api+"/api/v3/", "token\n").DefaultBranch(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got, want := []string{<-seen, <-seen}, []string{"/api/v3/repos/octo/app Bearer token", "/moved "}; !slices.Equal(got, want) {
		t.Errorf("requests = %q, want %q", got, want)
	}
}

func TestNamesAreChecked(t *testing.T) {
	t.Parallel()
	repo, err := github.ParseRepo(" octo_emu/.github\n")
	if want := (github.Repo{Owner: "octo_emu", Name: ".github"}); repo != want || err != nil {
		t.Errorf("ParseRepo = %v, %v", repo, err)
	}
	for _, name := range []string{"", "octo", "octo/", "octo/app/x", "octo/..", "octo/a?b"} {
		_, err := github.ParseRepo(name)
		wantError(t, err, "write it as owner/name")
	}
	for _, apiURL := range []string{"", "example.com", "ftp://example.com"} {
		_, err := github.New(apiURL, secret.New("token"), repo)
		wantError(t, err, "not the address of GitHub's API")
	}
}
