package docker

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// emptyEngine answers as an engine with no containers or volumes, and counts what it is asked.
type emptyEngine struct {
	down     atomic.Bool
	requests atomic.Int32
	sweeps   atomic.Int32
}

func useEmptyEngine(t *testing.T) *emptyEngine {
	e := &emptyEngine{}
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	t.Setenv("DOCKER_CERT_PATH", "")
	return e
}

func (e *emptyEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.requests.Add(1)
	if e.down.Load() {
		http.Error(w, "the engine is down", http.StatusServiceUnavailable)
		return
	}
	switch path.Base(r.URL.Path) {
	case "info":
		fmt.Fprintf(w, `{"OSType": "linux", "SystemTime": %q}`, time.Now().Format(time.RFC3339))
	case "volumes":
		e.sweeps.Add(1)
		fmt.Fprint(w, "{}")
	default:
		fmt.Fprint(w, "[]")
	}
}

func TestUnusedBackendNeverTouchesTheEngine(t *testing.T) {
	e := useEmptyEngine(t)
	backend := NewBackend(nil)

	must(t, backend.Close())

	if err := backend.Connect(t.Context()); !errors.Is(err, errClosed) || e.requests.Load() != 0 {
		t.Errorf("connecting after Close gave %v, and the engine had %d requests", err, e.requests.Load())
	}
}

func TestBackendSweepsOnceForAllItsUsers(t *testing.T) {
	e := useEmptyEngine(t)
	backend := NewBackend(nil)
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			if err := backend.RemoveRun(t.Context(), "run"); err != nil {
				t.Error(err)
			}
		})
	}
	users.Wait()

	must(t, backend.Close())

	if got := e.sweeps.Load(); got != 1 {
		t.Errorf("sweeps = %d, want 1", got)
	}
}

func TestConnectFollowsAnEngineThatComesAndGoes(t *testing.T) {
	e := useEmptyEngine(t)
	backend := NewBackend(nil)
	defer backend.Close()
	for _, down := range []bool{true, false, true, false} {
		e.down.Store(down)
		err := backend.Connect(t.Context())
		if blamed := contract.CauseOf(err) == contract.CauseEngine; blamed != down || !down && err != nil {
			t.Errorf("with the engine down = %t, Connect gave %v", down, err)
		}
	}
}
