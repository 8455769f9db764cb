package git_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/stall"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const (
	silenceLimit = 3 * time.Second
	// patience only keeps a broken test from hanging.
	patience = time.Minute
)

type world struct {
	*testing.T
	server *fakegithub.Server
	repo   *fakegithub.Repo
	remote git.Remote
}

// newWorld has a repository whose pack is about 1 MiB, in too few objects for git's progress meter to show.
func newWorld(t *testing.T) *world {
	t.Parallel()
	server, err := fakegithub.Start(t)
	must(t, err)
	t.Cleanup(server.Close)
	noise := make([]byte, 1<<20)
	rand.Read(noise)
	repo := server.CreateRepo("acme/app", fakegithub.Files{"noise": string(noise)})
	token := secret.New(repo.Token(fakegithub.Permissions{Contents: fakegithub.Read}))
	return &world{t, server, repo, git.Remote{URL: repo.URL, Token: token, SilenceLimit: silenceLimit}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fetch(ctx context.Context, t *testing.T, remote git.Remote) (string, error) {
	g, err := git.Init(t.TempDir())
	must(t, err)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return g.Fetch(ctx, remote, "refs/heads/main", 0)
}

func wantStall(t *testing.T, remote git.Remote) {
	t.Helper()
	_, err := fetch(t.Context(), t, remote)
	if !stall.Is(err) || !strings.Contains(err.Error(), "was silent for 3s: check the server's status") {
		t.Errorf("error = %v, want a stall with its cure", err)
	}
}

// wantHungUp shows that git-remote-http is gone, since that is the process which holds the connection.
func wantHungUp(t *testing.T, hungUp <-chan struct{}) {
	t.Helper()
	select {
	case <-hungUp:
	case <-time.After(10 * time.Second):
		t.Error("a git process still holds the connection")
	}
}

// sendPackBy puts a proxy before the server, which leaves it to send to pass on the packets of the pack.
func (w *world) sendPackBy(send func(r *http.Request, write func([]byte), pack []byte)) {
	target, err := url.Parse(w.server.URL)
	must(w.T, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(answer, r)
		maps.Copy(out.Header(), answer.Header())
		out.Header().Del("Content-Length")
		write := func(data []byte) {
			_, _ = out.Write(data) // Git may have left.
			_ = http.NewResponseController(out).Flush()
		}
		const section = "000dpackfile\n"
		before, pack, hasPack := bytes.Cut(answer.Body.Bytes(), []byte(section))
		write(before)
		if hasPack {
			write([]byte(section))
			send(r, write, pack)
		}
	}))
	w.Cleanup(proxy.Close)
	w.Cleanup(proxy.CloseClientConnections)
	w.remote.URL = proxy.URL + "/acme/app"
}

func TestFetchEndsWhenTheServerOnlyAcceptsTheConnection(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			defer listener.Close()
			hungUp := make(chan struct{})
			go func() {
				if conn, err := listener.Accept(); err == nil {
					defer conn.Close()
					_, _ = io.Copy(io.Discard, conn) // Any end of the stream will do.
					close(hungUp)
				}
			}()
			wantStall(t, git.Remote{URL: scheme + "://" + listener.Addr().String() + "/acme/app", SilenceLimit: silenceLimit})
			wantHungUp(t, hungUp)
		})
	}
}

func TestFetchEndsWhenARequestGetsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, op := range []fakegithub.Operation{fakegithub.GitListForFetch, fakegithub.GitFetch} {
		t.Run(string(op), func(t *testing.T) {
			w := newWorld(t)
			hold := w.server.HoldRequest(op) // A second try would succeed.
			wantStall(t, w.remote)
			wantHungUp(t, hold.Abandoned)
		})
	}
}

func TestFetchEndsWhenThePackStops(t *testing.T) {
	w := newWorld(t)
	hungUp := make(chan struct{})
	w.sendPackBy(func(r *http.Request, write func([]byte), pack []byte) {
		write(pack[:len(pack)/2])
		<-r.Context().Done()
		close(hungUp)
	})
	wantStall(t, w.remote)
	wantHungUp(t, hungUp)
}

func TestFetchGoesOnWhileItMakesProgress(t *testing.T) {
	t.Parallel()
	const steps, pause = 10, silenceLimit / 5
	for name, send := range map[string]func(*http.Request, func([]byte), []byte){
		"keepalives": func(_ *http.Request, write func([]byte), pack []byte) {
			for range steps {
				time.Sleep(pause)
				write([]byte("0005\x01"))
			}
			write(pack)
		},
		"a slow pack": func(_ *http.Request, write func([]byte), pack []byte) {
			for part := range slices.Chunk(pack, len(pack)/steps) {
				time.Sleep(pause)
				write(part)
			}
		},
		"a wait after the pack is complete": func(_ *http.Request, write func([]byte), pack []byte) {
			write(pack)
			time.Sleep(steps * pause)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sendPackBy(send)
			began := time.Now()
			commit, err := fetch(t.Context(), t, w.remote)
			if took := time.Since(began); err != nil || commit != w.repo.Head("main") || took < silenceLimit {
				t.Errorf("fetched %q in %s with error %v, want main after more than the limit", commit, took, err)
			}
		})
	}
}

func TestFetchErrorLeavesOutTheServersProgress(t *testing.T) {
	w := newWorld(t)
	w.sendPackBy(func(_ *http.Request, write func([]byte), _ []byte) {
		write([]byte("0023\x02Counting objects:  50% (1/2)\r\n" + "0012\x03disk is full\n"))
	})
	_, err := fetch(t.Context(), t, w.remote)
	if err == nil || !strings.Contains(err.Error(), "disk is full") || strings.Contains(err.Error(), "Counting") {
		t.Errorf("error = %v, want the server's reason without its progress", err)
	}
}

func TestCancelledFetchLeavesNoProcess(t *testing.T) {
	w := newWorld(t)
	w.remote.SilenceLimit = time.Hour
	hold := w.server.HoldRequest(fakegithub.GitListForFetch)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("somebody pressed Cancel")
	go func() {
		<-hold.Reached
		cancel(cause)
	}()
	if _, err := fetch(ctx, t, w.remote); !errors.Is(err, cause) {
		t.Errorf("error = %v, want the cancellation's cause", err)
	}
	wantHungUp(t, hold.Abandoned)
}
