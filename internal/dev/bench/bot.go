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

// runningBot is bin/glovebox-bot with its default settings: on SQLite, with its workers.
type runningBot struct {
	url  string
	pid  int
	stop func()
	// reported has the status of the first run that has ended since it was last read.
	reported chan contract.Status
}

// startBot starts a bot that keeps its data in dir, and waits until it listens. The variables in env override its defaults.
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
	bot := &runningBot{reported: make(chan contract.Status, 1)}
	bot.stop = func() {
		cancel()
		_ = cmd.Wait()
		github.Close()
	}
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
			isReport := bytes.Contains(lines.Bytes(), []byte(`"run reported"`)) && json.Unmarshal(lines.Bytes(), &line) == nil
			if isReport && len(b.reported) == 0 {
				b.reported <- line.Status
			}
		}
	}()
	return nil
}

// resident waits for the bot to settle, and returns its resident memory in bytes.
func (b *runningBot) resident(ctx context.Context) (float64, error) {
	time.Sleep(3 * time.Second)
	out, err := command(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(b.pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("asking ps for the bot's memory: %w", err)
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kib * 1024, err
}
