package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	webhookSecret  = "the benchmark's webhook secret"
	webhookSenders = 32
	burstSize      = 4000
	steadyRate     = 200 // requests a second
	steadySeconds  = 10
	payloadPadding = 12_000 // a real comment's payload is about this size
)

// benchWebhook compares the bot on SQLite with the least that a durable receiver can do.
func benchWebhook(ctx context.Context, dir string) error {
	fmt.Printf("\nWebhooks of %d kB, each synced to disk before its answer\n", payloadPadding/1000)
	journal, err := os.OpenFile(filepath.Join(dir, "journal"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer journal.Close()
	plain := httptest.NewServer(verifyAndSync(journal))
	defer plain.Close()
	bot, err := startBot(ctx, dir)
	if err != nil {
		return err
	}
	defer bot.stop()
	idle, err := bot.resident(ctx)
	if err != nil {
		return err
	}

	var rates []float64
	for _, side := range []struct{ name, url string }{{"verify and sync", plain.URL}, {"glovebox-bot", bot.url}} {
		s := &sender{url: side.url + "/webhook", client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
		p99, err := s.steady(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", side.name, err)
		}
		rate, err := s.burst(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", side.name, err)
		}
		rates = append(rates, rate)
		fmt.Printf("  %-18s %6.0f a second from %d senders; at %d a second, p99 %.1f ms\n", side.name, rate, webhookSenders, steadyRate, p99.Seconds()*1000)
	}
	fmt.Printf("  %-18s %6.2f ×  of the rates\n", "ratio", rates[1]/rates[0])
	fmt.Printf("  The bot has %.0f MB resident when idle. While it answers, it also triages each comment against a stand-in for GitHub.\n", idle/1e6)
	return nil
}

func signature(body []byte) string {
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func verifyAndSync(journal *os.File) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !hmac.Equal([]byte(signature(body)), []byte(r.Header.Get("X-Hub-Signature-256"))) {
			http.Error(w, "refused", http.StatusUnauthorized)
			return
		}
		if _, err := journal.Write(body); cmp.Or(err, journal.Sync()) != nil {
			http.Error(w, "not stored", http.StatusServiceUnavailable)
			return
		}
		http.Error(w, "accepted", http.StatusAccepted)
	}
}

// sender posts comments that all differ.
type sender struct {
	url    string
	client *http.Client
	sent   atomic.Int64
}

func (s *sender) post(ctx context.Context) error {
	n := s.sent.Add(1)
	body := fmt.Appendf(nil, `{"action":"created","installation":{"id":1},"repository":%s,`+
		`"issue":{"number":%d,"body":"%s"},"comment":{"id":%[2]d,"body":"Looks good."},"sender":{"login":"ada"}}`, benchRepo(n%benchRepos+1), n, strings.Repeat("x", payloadPadding))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "X-Github-Event": {"issue_comment"}, "X-Github-Delivery": {rand.Text()}, "X-Hub-Signature-256": {signature(body)},
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); string(answer) != "accepted\n" {
		return fmt.Errorf("the answer is %s: %s", resp.Status, answer)
	}
	return nil
}

// burst returns how many answers a second the receiver gives when the senders never pause.
func (s *sender) burst(ctx context.Context) (float64, error) {
	var senders errgroup.Group
	senders.SetLimit(webhookSenders)
	start := time.Now()
	for range burstSize {
		senders.Go(func() error { return s.post(ctx) })
	}
	err := senders.Wait()
	return burstSize / time.Since(start).Seconds(), err
}

// steady returns the 99th percentile of the time to an answer, at a fixed rate.
// Each time counts from when the request was due, so a stall cannot hide.
func (s *sender) steady(ctx context.Context) (time.Duration, error) {
	var senders errgroup.Group
	times := make([]time.Duration, steadyRate*steadySeconds)
	start := time.Now()
	for i := range times {
		due := start.Add(time.Duration(i) * time.Second / steadyRate)
		time.Sleep(time.Until(due))
		senders.Go(func() error {
			defer func() { times[i] = time.Since(due) }()
			return s.post(ctx)
		})
	}
	err := senders.Wait()
	slices.Sort(times)
	return times[len(times)*99/100], err
}
