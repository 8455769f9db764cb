package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

const (
	pageRounds = 5
	pageLoads  = 20 // in one round
)

// benchPages compares the pages of a bot that has a long history and a huge run with those of a bot that has little.
func benchPages(ctx context.Context, dir string) error {
	fmt.Printf("\nRun pages on SQLite: the time of %d loads, one after another\n", pageLoads)
	little, err := openPages(ctx, filepath.Join(dir, "little"), history{runs: 1000, logBytes: 100_000, files: 50})
	if err != nil {
		return err
	}
	defer little.stop()
	much, err := openPages(ctx, filepath.Join(dir, "much"), history{runs: 100_000, logBytes: 50_000_000, files: 2000})
	if err != nil {
		return err
	}
	defer much.stop()

	for _, page := range []struct{ title, path, shows, little, much string }{
		{"The list, with its chart", "/runs", newestRun, "1,000 runs", "100,000 runs"},
		{"One repository's failures, far back", "/runs?repository=acme/app-7&status=failure&before=900", "run-507", "1,000 runs", "100,000 runs"},
		{"A run's page", "/runs/" + newestRun, lastLogLine, "100 kB, 50 files", "50 MB, 2,000 files"},
	} {
		fmt.Println(" " + page.title)
		if err := compare(ctx, pageRounds, contender{page.little, little.loads(page.path, page.shows)}, contender{page.much, much.loads(page.path, page.shows)}); err != nil {
			return err
		}
	}
	fmt.Printf("  The huge run's page is %d kB. The rest of its log and diff load on demand.\n", much.lastSize/1000)
	return nil
}

// viewer is signed in to a bot of its own.
type viewer struct {
	*runningBot
	client   *http.Client
	lastSize int
}

func openPages(ctx context.Context, dir string, h history) (*viewer, error) {
	if err := h.write(ctx, filepath.Join(dir, "data")); err != nil {
		return nil, fmt.Errorf("filling the database: %w", err)
	}
	// No redirect is followed, so nothing goes to the public address.
	bot, err := startBot(ctx, dir, "GLOVEBOX_WORKERS=0", "GLOVEBOX_PUBLIC_URL=http://127.0.0.1", "GLOVEBOX_CLIENT_ID=bench", "GLOVEBOX_CLIENT_SECRET=the benchmark's")
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // it has no error to give
	v := &viewer{runningBot: bot, client: &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	if err := v.signIn(ctx); err != nil {
		bot.stop()
		return nil, err
	}
	return v, nil
}

func (v *viewer) signIn(ctx context.Context) error {
	_, location, err := v.get(ctx, "/runs/sign-in")
	if err != nil {
		return err
	}
	github, err := url.Parse(location)
	if err == nil {
		_, _, err = v.get(ctx, "/runs/callback?code=any&state="+github.Query().Get("state"))
	}
	return err
}

func (v *viewer) get(ctx context.Context, path string) (body, location string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, v.url+path, nil)
	if err != nil {
		return "", "", err
	}
	resp, err := v.client.Do(req)
	if err != nil {
		return "", "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return "", "", fmt.Errorf("the answer to %s is %s", path, resp.Status)
	}
	data, err := io.ReadAll(resp.Body)
	return string(data), resp.Header.Get("Location"), err
}

// loads returns a job that loads a page pageLoads times. The page must have the text shows.
func (v *viewer) loads(path, shows string) func(context.Context) (sample, error) {
	return func(ctx context.Context) (sample, error) {
		start := time.Now()
		for range pageLoads {
			page, _, err := v.get(ctx, path)
			if err != nil {
				return sample{}, err
			}
			v.lastSize = len(page)
			if !strings.Contains(page, shows) {
				return sample{}, fmt.Errorf("%s does not show %q", path, shows)
			}
		}
		return sample{time: time.Since(start)}, nil
	}
}
