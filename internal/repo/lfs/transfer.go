package lfs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/newtoken"
	"github.com/glovebox/glovebox/internal/repo/stall"
)

const (
	mediaType = "application/vnd.git-lfs+json"
	// batchSize is the most objects that GitHub takes in one request.
	batchSize     = 100
	maxAnswerSize = 4 << 20
)

// ErrRefused marks an answer that trying again would not change.
var ErrRefused = errors.New("the Git LFS server refused")

// errNoAccess is the kind of refusal that a token can also get for being new.
var errNoAccess = fmt.Errorf("%w", ErrRefused)

// Endpoint is the address of the LFS server that belongs to a repository on GitHub.
func Endpoint(remote git.Remote) string {
	return strings.TrimSuffix(remote.URL, ".git") + ".git/info/lfs"
}

type batchRequest struct {
	Operation string    `json:"operation"`
	Transfers []string  `json:"transfers"`
	Objects   []Pointer `json:"objects"`
}

// batchObject is what the server wants done about one object. It has no upload action if the server has it.
type batchObject struct {
	Pointer
	Actions struct {
		Download *action `json:"download"`
		Upload   *action `json:"upload"`
		Verify   *action `json:"verify"`
	} `json:"actions"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// action is a request to make. Its headers carry its credentials, so the token never goes with it.
type action struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

// Download fetches the objects that the store lacks. It goes on after one that the server does not have.
func (s *Store) Download(ctx context.Context, remote git.Remote, pointers []Pointer) error {
	missing := slices.DeleteFunc(slices.Clone(pointers), func(p Pointer) bool {
		_, found := s.Find(p)
		return found
	})
	return eachObject(ctx, remote, "download", missing, func(object batchObject) error {
		if object.Actions.Download == nil {
			return nil
		}
		response, err := object.Actions.Download.send(ctx, remote, http.MethodGet, "", nil, 0)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		// Content that is not what the pointer names is stored under another name, and so is never found.
		_, err = s.Add(io.LimitReader(response.Body, object.Size))
		return err
	})
}

// Upload sends the objects that the server lacks.
func (s *Store) Upload(ctx context.Context, remote git.Remote, pointers []Pointer) error {
	return eachObject(ctx, remote, "upload", pointers, func(object batchObject) error {
		if object.Error != nil {
			return fmt.Errorf("%w the object %.12s: %.500s", ErrRefused, object.OID, object.Error.Message)
		}
		if object.Actions.Upload == nil {
			return nil
		}
		content, err := s.Open(object.Pointer)
		if err != nil {
			return fmt.Errorf("%w a pointer to content that it does not have: %w", ErrRefused, err)
		}
		defer content.Close()
		response, err := object.Actions.Upload.send(ctx, remote, http.MethodPut, "application/octet-stream", content, object.Size)
		if err != nil {
			return err
		}
		if err := response.Body.Close(); err != nil || object.Actions.Verify == nil {
			return err
		}
		return object.Actions.Verify.post(ctx, remote, object.Pointer, nil)
	})
}

// eachObject asks the server what to do about each pointer, and calls do with the answer.
func eachObject(ctx context.Context, remote git.Remote, operation string, pointers []Pointer, do func(batchObject) error) error {
	endpoint := action{Href: Endpoint(remote) + "/objects/batch", Header: map[string]string{}}
	if !remote.Token.IsZero() {
		endpoint.Header["Authorization"] = remote.Authorization()
	}
	for batch := range slices.Chunk(pointers, batchSize) {
		var answer struct {
			Objects []batchObject `json:"objects"`
		}
		var err error
		ctxErr := newtoken.Retry(ctx, remote.Token, time.Second, func() (refused bool) {
			err = endpoint.post(ctx, remote, batchRequest{Operation: operation, Transfers: []string{"basic"}, Objects: batch}, &answer)
			return errors.Is(err, errNoAccess)
		})
		if err := cmp.Or(ctxErr, err); err != nil {
			return err
		}
		for _, object := range answer.Objects {
			if !slices.Contains(batch, object.Pointer) {
				continue
			}
			if err := do(object); err != nil {
				return err
			}
		}
	}
	return nil
}

// post sends JSON, and decodes the reply into answer unless that is nil.
func (a action) post(ctx context.Context, remote git.Remote, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	response, err := a.send(ctx, remote, http.MethodPost, mediaType, bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxAnswerSize)).Decode(answer)
}

// send returns a successful response, whose body the caller must close.
// The request, and any read of that body, fails once the server has been silent for the remote's limit.
func (a action) send(ctx context.Context, remote git.Remote, method, contentType string, body io.Reader, size int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.Href, body)
	if err != nil {
		return nil, errors.New("the Git LFS server gave an address that cannot be read")
	}
	request.ContentLength = size
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if contentType == mediaType {
		request.Header.Set("Accept", mediaType)
	}
	for name, value := range a.Header {
		request.Header.Set(name, value)
	}
	client := http.Client{Transport: &stall.Transport{Limit: remote.SilenceLimit}}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // Its text has the address, which is signed.
		return nil, fmt.Errorf("reaching the Git LFS server at %s: %w", request.URL.Host, failure.Err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	return nil, failureOf(response)
}

// failureOf explains a response that is no success. The error wraps ErrRefused unless trying again might help.
func failureOf(response *http.Response) error {
	var said struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxAnswerSize)).Decode(&said) // The status is enough without it.
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return fmt.Errorf("the Git LFS server answered %s: %.500s", response.Status, said.Message)
	}
	refusal := ErrRefused
	if newtoken.IsRefusal(response.StatusCode) {
		refusal = errNoAccess
	}
	return fmt.Errorf("%w the request with %s: %.500s", refusal, response.Status, said.Message)
}
