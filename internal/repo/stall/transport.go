package stall

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Transport fails an HTTP request with an [*Error] when the server is silent at any stage: connecting,
// taking the request, or giving the answer. The time between the caller's reads does not count.
type Transport struct {
	Next  http.RoundTripper // nil means http.DefaultTransport
	Limit time.Duration     // zero means DefaultLimit

	last atomic.Pointer[Error]
}

// Err returns the error of the last request that stalled, or nil. It is for callers of a library
// that replaces the errors of a response's body with its own.
func (t *Transport) Err() error {
	if stalled := t.last.Load(); stalled != nil {
		return stalled
	}
	return nil
}

// RoundTrip sends one request. The watch lasts until the response's body is closed.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	began := time.Now()
	ctx, watchdog := Watch(req.Context(), req.URL.Host, t.Limit)
	e := &exchange{transport: t, ctx: ctx, watchdog: watchdog}
	resp, err := cmp.Or(t.Next, http.DefaultTransport).RoundTrip(e.watchRequest(req))
	if err != nil {
		defer watchdog.Stop()
		// The standard transport gives up on a silent TLS handshake before the watchdog does.
		if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() && ctx.Err() == nil {
			watchdog.cancel(&Error{Host: req.URL.Host, Silence: time.Since(began).Round(time.Second)})
		}
		return nil, e.explain(err)
	}
	e.answered.Store(true)
	watchdog.Pause()
	resp.Body = &responseBody{ReadCloser: resp.Body, exchange: e}
	return resp, nil
}

// exchange is one request and its response.
type exchange struct {
	transport *Transport
	ctx       context.Context
	watchdog  *Watchdog
	answered  atomic.Bool
}

// watchRequest returns a copy of req whose upload counts as progress.
func (e *exchange) watchRequest(req *http.Request) *http.Request {
	watched := req.WithContext(e.ctx)
	if req.Body == nil || req.Body == http.NoBody {
		return watched
	}
	watched.Body = &requestBody{ReadCloser: req.Body, exchange: e}
	if req.GetBody != nil {
		watched.GetBody = func() (io.ReadCloser, error) {
			body, err := req.GetBody()
			return &requestBody{ReadCloser: body, exchange: e}, err
		}
	}
	return watched
}

// explain replaces err with the stall that caused it, if one did.
func (e *exchange) explain(err error) error {
	if stalled, ok := errors.AsType[*Error](context.Cause(e.ctx)); ok {
		e.transport.last.Store(stalled)
		return stalled
	}
	return err
}

type requestBody struct {
	io.ReadCloser
	*exchange
}

// Read is called when the connection has taken the previous bytes, which is progress.
func (b *requestBody) Read(p []byte) (int, error) {
	if !b.answered.Load() {
		b.watchdog.Progress()
	}
	return b.ReadCloser.Read(p)
}

type responseBody struct {
	io.ReadCloser
	*exchange
}

func (b *responseBody) Read(p []byte) (int, error) {
	b.watchdog.Progress()
	n, err := b.ReadCloser.Read(p)
	b.watchdog.Pause()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *responseBody) Close() error {
	defer b.watchdog.Stop()
	return b.ReadCloser.Close()
}
