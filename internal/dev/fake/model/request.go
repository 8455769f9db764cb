package fakemodel

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const maxBody = 64 << 20

// Request is a request that the server received, whether or not it was accepted.
type Request struct {
	Method string
	Path   string // without the query
	Header http.Header
	Key    string // the API key or bearer token
	Body   []byte // decompressed
}

// Requests returns every request so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait blocks until n requests of any kind have arrived, or ctx ends.
func (s *Server) Wait(ctx context.Context, n int) error {
	for {
		s.mu.Lock()
		arrived, next := len(s.requests), s.arrival
		s.mu.Unlock()
		if arrived >= n {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return fmt.Errorf("waiting for %d model requests, after %d: %w", n, arrived, ctx.Err())
		}
	}
}

// record logs a request, and returns its number, counting from 1.
func (s *Server) record(r Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	close(s.arrival)
	s.arrival = make(chan struct{})
	return len(s.requests)
}

// readRequest returns the request even if its body cannot be read, so that it can be recorded.
func readRequest(r *http.Request) (Request, error) {
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), bearer)
	body, err := readBody(r)
	return Request{Method: r.Method, Path: r.URL.Path, Header: r.Header.Clone(), Key: key, Body: body}, err
}

func readBody(r *http.Request) ([]byte, error) {
	body := r.Body
	switch encoding := r.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return nil, fmt.Errorf("decompressing the request: %w", err)
		}
	default:
		return nil, fmt.Errorf("unsupported Content-Encoding %q", encoding)
	}
	return io.ReadAll(http.MaxBytesReader(nil, body, maxBody))
}
