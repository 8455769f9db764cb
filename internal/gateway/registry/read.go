package registry

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/wire/credential"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

const (
	maxRedirects = 10
	copyBuffer   = 64 << 10
)

// read is one request that may be passed on.
type read struct {
	route  *Route
	client *http.Request
	// url is the request's, with the host spelt as it was checked.
	url         *url.URL
	destination hostfilter.Destination
	link        egress.Link
	// login is nil unless url is under a credential's address.
	login *login
}

// pass sends the client's own request, and relays the answer.
func (r *read) pass(w http.ResponseWriter) {
	header := requestHeader(r.client.Header)
	if r.login != nil {
		maps.DeleteFunc(header, func(name string, _ []string) bool { return identifying.MatchString(name) })
		// The answer is searched for the credential, so it must come in a form that can be read here.
		header.Set("Accept-Encoding", "gzip")
		if header.Get("Range") != "" || r.client.Method == http.MethodHead || isUnchanging(r.url) {
			header.Set("Accept-Encoding", "identity")
		}
	}
	response, err := r.fetch(r.client.Context(), header)
	if err != nil {
		r.fail(w, err)
		return
	}
	defer response.Body.Close()
	if r.login != nil && header.Get("Accept-Encoding") == "gzip" {
		decompress(response)
	}
	r.relay(w, response)
}

// fetch sends the request with that header, and follows its redirects. The
// credential goes along only for as long as they stay under its address.
func (r *read) fetch(ctx context.Context, header http.Header) (*http.Response, error) {
	request := (&http.Request{Method: r.client.Method, URL: r.url, Header: header}).WithContext(ctx)
	if r.client.Method == http.MethodPost {
		request.Body = r.client.Body
		request.ContentLength = r.client.ContentLength
	}
	if r.login != nil {
		header.Set("Authorization", r.login.authorization.Reveal())
	}
	link := r.link
	for range maxRedirects + 1 {
		response, err := link.RoundTrip(request)
		if err != nil {
			return nil, r.explain(err)
		}
		target := redirectTarget(response)
		if target == nil || r.leavesRedirectToClient(request.URL, target) {
			return response, nil
		}
		_ = response.Body.Close()
		if link, err = r.linkTo(ctx, request.URL, target); err != nil {
			return nil, r.explain(err)
		}
		if !r.keepsAuthorization(target) {
			request.Header = publicHeader(request.Header)
		}
		request.URL = target
	}
	return nil, fmt.Errorf("it redirected more than %d times", maxRedirects)
}

// redirectTarget returns nil for a response that is no redirect.
func redirectTarget(response *http.Response) *url.URL {
	redirects := []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}
	if !slices.Contains(redirects, response.StatusCode) {
		return nil
	}
	target, _ := response.Location() // One that cannot be followed is the client's to report.
	return target
}

// leavesRedirectToClient is true for a POST, whose body is spent. It is also true for an index
// that has moved within the registry, since git and pip resolve further addresses against the new one.
func (r *read) leavesRedirectToClient(from, target *url.URL) bool {
	if r.client.Method == http.MethodPost {
		return true
	}
	return from == r.url && !isUnchanging(r.url) && r.keepsAuthorization(target)
}

// keepsAuthorization reports whether target is in the same registry, and under the same credential if the read has one.
func (r *read) keepsAuthorization(target *url.URL) bool {
	if r.login != nil {
		_, covered := credential.ForURL([]credential.Credential{r.login.Credential}, target)
		return covered
	}
	return r.isAtOrigin(target)
}

func (r *read) isAtOrigin(target *url.URL) bool {
	destination, err := hostfilter.DestinationOf(target)
	return err == nil && destination == r.destination && target.Scheme == r.url.Scheme
}

// linkTo checks a redirect's target. Its host need not be on the list, since the sandbox gets no connection to it.
func (r *read) linkTo(ctx context.Context, from, target *url.URL) (egress.Link, error) {
	destination, err := hostfilter.DestinationOf(target)
	switch {
	case err != nil:
		return egress.Link{}, fmt.Errorf("it redirected to an address that cannot be used: %w", err)
	case from.Scheme == "https" && target.Scheme != "https":
		return egress.Link{}, fmt.Errorf("it redirected from https to plain http, at %s", destination)
	case r.isAtOrigin(target):
		return r.link, nil
	default:
		return r.route.Egress.OpenRedirect(ctx, target.Scheme, destination)
	}
}

// explain adds the cure to a failure, and keeps the credential out of its text, which may quote the server.
func (r *read) explain(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = fmt.Errorf("%w; if a company's authority signs it, name that in SSL_CERT_FILE where Glovebox runs", err)
	}
	if r.login != nil && r.login.maskText(err.Error()) != err.Error() {
		return errors.New(r.login.maskText(err.Error()))
	}
	return err
}

func (r *read) fail(w http.ResponseWriter, err error) {
	r.route.Egress.Unreachable(r.client.Context(), w, r.destination, err)
}

// relay sends a response to the client as it arrives.
func (r *read) relay(w http.ResponseWriter, response *http.Response) {
	removeHopByHop(response.Header)
	response.Header.Del("Alt-Svc")
	var body io.Reader = response.Body
	if r.login != nil {
		r.login.maskHeader(response.Header)
		body = r.login.maskBody(body)
	}
	w.Header()["Content-Type"] = nil // That keeps the server from guessing one.
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	if _, err := io.CopyBuffer(&flusher{to: w}, body, make([]byte, copyBuffer)); err != nil {
		panic(http.ErrAbortHandler) // That breaks the connection, so the client cannot take a part for the whole.
	}
}

// decompress turns a gzipped response into a plain one.
func decompress(response *http.Response) {
	if response.Header.Get("Content-Encoding") != "gzip" {
		return
	}
	if plain, err := gzip.NewReader(response.Body); err == nil { // Otherwise the client is to find the body broken.
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		response.Body = io.NopCloser(plain)
	}
}

// flusher sends each write to the client at once.
type flusher struct {
	to    http.ResponseWriter
	begun bool
}

func (f *flusher) Write(p []byte) (int, error) {
	f.begun = true
	n, err := f.to.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.to).Flush()
}
