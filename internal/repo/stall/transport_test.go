package stall_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/glovebox/glovebox/internal/repo/stall"
)

// pacedServer takes a request and gives its answer a byte at a time, with a pause before each byte.
type pacedServer struct{ upload, download time.Duration }

func (s pacedServer) RoundTrip(req *http.Request) (*http.Response, error) {
	if _, err := io.ReadAll(pacedReader{req, req.Body, s.upload}); err != nil {
		return nil, err
	}
	return &http.Response{Body: io.NopCloser(pacedReader{req, strings.NewReader("answer"), s.download})}, nil
}

type pacedReader struct {
	req   *http.Request
	from  io.Reader
	pause time.Duration
}

func (r pacedReader) Read(p []byte) (int, error) {
	select {
	case <-time.After(r.pause):
		return iotest.OneByteReader(r.from).Read(p)
	case <-r.req.Context().Done():
		return 0, r.req.Context().Err()
	}
}

func TestOnlySilenceEndsATransfer(t *testing.T) {
	const slow, silent = 19 * time.Second, 21 * time.Second
	for name, c := range map[string]struct {
		server      pacedServer
		callerPause time.Duration
		stalls      bool
	}{
		"slow upload":     {server: pacedServer{upload: slow}},
		"slow download":   {server: pacedServer{download: slow}},
		"slow caller":     {server: pacedServer{download: time.Second}, callerPause: time.Hour},
		"silent upload":   {server: pacedServer{upload: silent}, stalls: true},
		"silent download": {server: pacedServer{download: silent}, stalls: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://server.test", strings.NewReader("request"))
				if err != nil {
					t.Fatal(err)
				}
				var answer []byte
				resp, err := (&stall.Transport{Next: c.server}).RoundTrip(req)
				if err == nil {
					defer resp.Body.Close()
					time.Sleep(c.callerPause)
					answer, err = io.ReadAll(resp.Body)
				}
				if c.stalls && (!stall.Is(err) || !strings.Contains(err.Error(), "server.test was silent for 20s: check")) {
					t.Errorf("error = %v, want a stall with its cure", err)
				}
				if !c.stalls && (err != nil || string(answer) != "answer") {
					t.Errorf("answer = %q, %v, want all of it", answer, err)
				}
			})
		})
	}
}
