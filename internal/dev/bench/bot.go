package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// githubLatency is about what a call to GitHub's API takes.
const githubLatency = 50 * time.Millisecond

// runningBot is bin/glovebox-bot as it comes: on SQLite, with its workers.
type runningBot struct {
	url  string
	pid  int
	stop func()
	// reported has the status of the first run that has ended since it was last read.
	reported chan contract.Status
}

// startBot keeps its data in dir. The variables given win over its own.
func startBot(ctx context.Context, dir string, env ...string) (*runningBot, error) {
	keyFile := filepath.Join(dir, "key.pem")
	if err := writeKey(keyFile); err != nil {
		return nil, err
	}
	github := httptest.NewServer(http.HandlerFunc(emptyGitHub))
	ctx, cancel := context.WithCancel(ctx)
	cmd := command(ctx, "bin/glovebox-bot", "serve")
	cmd.Env = append(engineEnv(), "GLOVEBOX_OWNERS=acme", "GLOVEBOX_LISTEN=127.0.0.1:0", "GLOVEBOX_DATA_DIR="+filepath.Join(dir, "data"),
		"GLOVEBOX_GITHUB_URL="+github.URL, "GLOVEBOX_APP_ID=1", "GLOVEBOX_PRIVATE_KEY_FILE="+keyFile, "GLOVEBOX_WEBHOOK_SECRET="+webhookSecret)
	cmd.Env = append(cmd.Env, env...)
	bot := &runningBot{stop: func() { cancel(); _ = cmd.Wait(); github.Close() }, reported: make(chan contract.Status, 1)}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		bot.pid = cmd.Process.Pid
		err = bot.follow(log)
	}
	if err != nil {
		bot.stop()
		return nil, err
	}
	return bot, nil
}

func writeKey(path string) error {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600)
}

// follow returns once the log says that the bot listens, and goes on reading it.
func (b *runningBot) follow(log io.Reader) error {
	var line struct {
		Msg, Address string
		Status       contract.Status
	}
	lines := bufio.NewScanner(log)
	for line.Address == "" {
		if !lines.Scan() {
			return errors.New("the bot did not start: " + line.Msg)
		}
		_ = json.Unmarshal(lines.Bytes(), &line) // any other line has no address
	}
	b.url = "http://" + line.Address
	go func() {
		for lines.Scan() {
			if bytes.Contains(lines.Bytes(), []byte(`"run reported"`)) && json.Unmarshal(lines.Bytes(), &line) == nil && len(b.reported) == 0 {
				b.reported <- line.Status
			}
		}
	}()
	return nil
}

// resident is the bot's memory in bytes, once it has settled.
func (b *runningBot) resident(ctx context.Context) (float64, error) {
	time.Sleep(3 * time.Second)
	out, err := command(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(b.pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("asking ps for the bot's memory: %w", err)
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kib * 1024, err
}

// emptyGitHub has tokens, one person and no files. The tests' fake runs git for each call, which would take the CPU that is being measured.
func emptyGitHub(w http.ResponseWriter, r *http.Request) {
	time.Sleep(githubLatency)
	switch {
	case strings.HasSuffix(r.URL.Path, "/access_tokens"):
		grantToken(w, r)
	case strings.HasSuffix(r.URL.Path, "/installation/repositories"):
		id, _ := strconv.ParseInt(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "+tokenPrefix), 10, 64)
		fmt.Fprintf(w, `{"repositories":[%s]}`, benchRepo(id))
	case strings.HasSuffix(r.URL.Path, "/login/oauth/access_token"):
		fmt.Fprint(w, "access_token=ghu_bench")
	case strings.HasSuffix(r.URL.Path, "/user"):
		fmt.Fprint(w, `{"login":"ada"}`)
	case strings.HasSuffix(r.URL.Path, "/user/installations"):
		fmt.Fprint(w, `{"installations":[{"id":1,"account":{"login":"acme"}}]}`)
	case strings.HasSuffix(r.URL.Path, "/user/installations/1/repositories"):
		var repos []string
		for n := range int64(benchRepos) {
			repos = append(repos, benchRepo(n+1))
		}
		fmt.Fprintf(w, `{"repositories":[%s]}`, strings.Join(repos, ","))
	case strings.HasSuffix(r.URL.Path, "/deliveries"), strings.HasSuffix(r.URL.Path, "/app/installations"):
		fmt.Fprint(w, `[]`)
	default:
		http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
	}
}

// tokenPrefix is followed by the ID of the token's repository.
const tokenPrefix = "ghs_bench_"

// grantToken serves a request by ID. The only repository that the bot asks for by name is .github, which does not exist.
func grantToken(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		IDs []int64 `json:"repository_ids"`
	}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || len(asked.IDs) != 1 {
		http.Error(w, `{"message":"There is no such repository"}`, http.StatusUnprocessableEntity)
		return
	}
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"token":"%s%d","expires_at":%q,"repositories":[%s]}`,
		tokenPrefix, asked.IDs[0], time.Now().Add(time.Hour).Format(time.RFC3339), benchRepo(asked.IDs[0]))
}

// benchRepo describes a repository in JSON. IDs start at 1 and names at app-0.
func benchRepo(id int64) string {
	return fmt.Sprintf(`{"id":%d,"full_name":"acme/app-%d"}`, id, id-1)
}
