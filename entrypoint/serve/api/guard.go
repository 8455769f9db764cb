package api

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// guard lets through programs that have the token, and no web page.
func guard(token string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, offered, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		site := r.Header.Get("Sec-Fetch-Site") // "none" is an address that the user typed
		switch {
		case r.Header.Get("Origin") != "" || site != "" && site != "none":
			refuse(w, http.StatusForbidden, "this request comes from a web page, and the service answers none")
		case token == "" && !localName(r.Host):
			refuse(w, http.StatusForbidden, publicName(r.Host))
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || !same(strings.TrimSpace(offered), token)):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the header Authorization: Bearer, followed by the value of SANDBOX_API_TOKEN")
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// Desktop stands before xpra, which by itself takes a WebSocket from any page.
// It lets through xpra's own page, and asks for the token as the password.
func Desktop(xpra *url.URL, token string) http.HandlerFunc {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(xpra)
			r.Out.Header.Del("Authorization") // xpra runs as the tasks' user
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "The desktop is not running. Run start-xpra as a task, or set XPRA_AUTO_START=true.", http.StatusBadGateway)
		},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		origin := r.Header.Get("Origin")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'self'")
		switch {
		case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host:
			http.Error(w, "Only the desktop's own page may connect to it.", http.StatusForbidden)
		case token == "" && !localName(r.Host):
			http.Error(w, publicName(r.Host), http.StatusForbidden)
		case token != "" && !same(password, token):
			w.Header().Set("WWW-Authenticate", `Basic realm="desktop"`)
			http.Error(w, "Sign in with any name, and the value of SANDBOX_API_TOKEN as the password.", http.StatusUnauthorized)
		default:
			proxy.ServeHTTP(w, r)
		}
	}
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// localName reports whether nobody on the internet can own that host. One who
// does can point it at this machine, and their page then counts as our own.
func localName(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, err := netip.ParseAddr(name)
	return err == nil || slices.Contains([]string{"", ".localhost", ".local", ".internal"}, path.Ext(name))
}

func publicName(host string) string {
	return fmt.Sprintf("without a token, the service does not answer to the public name %.100q: use localhost or an IP address, or set SANDBOX_API_TOKEN", host)
}
