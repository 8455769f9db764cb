package api

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// guard refuses every request from a web page, and every request without the token.
// If the token is empty, it refuses requests for a public host name instead.
func guard(token string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case isFromWebPage(r):
			refuse(w, http.StatusForbidden, "this request comes from a web page, and the service answers none")
		case token == "" && !isLocalName(r.Host):
			refuse(w, http.StatusForbidden, publicNameRefusal(r.Host))
		case token != "" && !hasBearerToken(r, token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the header Authorization: Bearer, followed by the value of SANDBOX_API_TOKEN")
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func isFromWebPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site") // A browser sends "none" for an address that the user typed.
	return r.Header.Get("Origin") != "" || (site != "" && site != "none")
}

func hasBearerToken(r *http.Request, token string) bool {
	scheme, offered, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && isToken(strings.TrimSpace(offered), token)
}

func isToken(offered, token string) bool {
	return subtle.ConstantTimeCompare([]byte(offered), []byte(token)) == 1
}

// isLocalName reports whether nobody on the internet can own that host name. The owner of a public name can point
// it at this machine (DNS rebinding), and a browser then treats the owner's page as one of the service's own.
func isLocalName(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, err := netip.ParseAddr(name)
	return err == nil || slices.Contains([]string{"", ".localhost", ".local", ".internal"}, path.Ext(name))
}

func publicNameRefusal(host string) string {
	return fmt.Sprintf("without a token, the service does not answer to the public name %.100q: use localhost or an IP address, or set SANDBOX_API_TOKEN", host)
}
