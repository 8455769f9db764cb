// Package registry is the gateway's route to package registries. It ends the sandbox's TLS, passes on only
// reads, adds the registry's credential, follows redirects, and keeps the files that never change.
package registry

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/gateway/downloads"
	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/wire/credential"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// Route is an HTTP proxy. It serves the destinations that the policy opens for reads only, and leaves the rest to Egress.
type Route struct {
	// Egress has the policy, which must list the destination of each of Credentials.
	Egress      *egress.Proxy
	Authority   *Authority
	Credentials []credential.Credential
	// Downloads may be nil, and nothing is then kept.
	Downloads *downloads.Cache
}

// origin is the registry that a request is for.
type origin struct {
	scheme string
	hostfilter.Destination
	// link is the way to it, if that has been checked already.
	link *egress.Link
}

func (rt *Route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, destination, err := egress.Target(r)
	switch {
	case err != nil || !rt.Egress.Policy().ReadsOnly(destination):
		rt.Egress.ServeHTTP(w, r)
	case r.Method == http.MethodConnect:
		rt.intercept(w, r, destination)
	default:
		rt.serveRequest(w, r, origin{scheme: scheme, Destination: destination})
	}
}

func (rt *Route) serveRequest(w http.ResponseWriter, r *http.Request, to origin) {
	read, err := rt.admit(r, to)
	switch {
	case err != nil:
		rt.Egress.Unreachable(r.Context(), w, to.Destination, err)
	case rt.Downloads != nil && read.isSharable():
		read.serveFile(w)
	default:
		read.pass(w)
	}
}

// admit returns the read that a request asks for, or the reason why it may not be passed on.
func (rt *Route) admit(r *http.Request, to origin) (*read, error) {
	if !isRead(r) {
		return nil, rt.refuseUpload(to.Destination)
	}
	address := &url.URL{Scheme: to.scheme, Host: to.URLHost(to.scheme), Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
	link, err := rt.linkFor(r.Context(), to, address)
	if err != nil {
		return nil, err
	}
	read := &read{route: rt, client: r, destination: to.Destination, url: address, link: link}
	if c, found := credential.ForURL(rt.Credentials, address); found {
		read.login = newLogin(c, address)
	}
	return read, nil
}

func (rt *Route) linkFor(ctx context.Context, to origin, address *url.URL) (egress.Link, error) {
	policy := rt.Egress.Policy()
	_, covered := credential.ForURL(rt.Credentials, address)
	if !covered && slices.Contains(policy.Credentialed, to.Destination) {
		// A credential opens its own address, and not the rest of its host.
		return rt.Egress.Open(ctx, policy.WithoutCredentials(), to.scheme, to.Destination)
	}
	if to.link != nil {
		return *to.link, nil
	}
	return rt.Egress.Open(ctx, policy, to.scheme, to.Destination)
}

func (rt *Route) refuseUpload(d hostfilter.Destination) error {
	refusal := egress.Decision{Host: d.Host, Port: d.Port, Upload: true}
	if slices.Contains(rt.Egress.Policy().Credentialed, d) {
		refusal.Reason = "a host in " + credential.Setting + " takes only reads, whatever " + hostfilter.AllowHosts + " says"
	} else {
		refusal.Reason = "a package registry takes only reads"
		refusal.Setting = hostfilter.AllowHosts
		refusal.Entry = d.String()
	}
	return rt.Egress.Refuse(refusal)
}

// These match where package managers ask for advisories: npm, pnpm, Yarn and Bun at the first, and Composer at the second.
var (
	npmAuditPath      = regexp.MustCompile(`/-/npm/v1/security/(advisories/bulk|audits|audits/quick)$`)
	composerAuditPath = regexp.MustCompile(`^/api/security-advisories/?$`)
)

// isRead reports whether a request can change nothing at a registry that keeps to HTTP's rules.
func isRead(r *http.Request) bool {
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		// A push begins with a GET, and is best refused there.
		return r.ContentLength == 0 && !slices.Contains(r.URL.Query()["service"], "git-receive-pack")
	case http.MethodPost:
		// An escape or a parameter could make the end of the path mean something else to the server.
		if r.URL.RawQuery != "" || !credential.IsPlainPath(r.URL) || strings.Contains(r.URL.Path, ";") {
			return false
		}
		path := r.URL.EscapedPath()
		contentType := r.Header.Get("Content-Type")
		isFetch := strings.HasSuffix(path, "/git-upload-pack") && contentType == "application/x-git-upload-pack-request"
		isAudit := npmAuditPath.MatchString(path) && strings.HasPrefix(contentType, "application/json") || composerAuditPath.MatchString(path)
		return isFetch || isAudit
	default:
		return false
	}
}
