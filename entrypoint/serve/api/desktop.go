package api

import (
	"net/http"
	"net/http/httputil"
	"net/url"
)

// Desktop is a reverse proxy for xpra, which by itself accepts a WebSocket from any web page.
// The proxy admits only xpra's own page, and asks for the token as the password.
func Desktop(xpra *url.URL, token string) http.HandlerFunc {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(xpra)
			r.Out.Header.Del("Authorization") // Since xpra runs as the tasks' user, it must not see the token.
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
		case token == "" && !isLocalName(r.Host):
			http.Error(w, publicNameRefusal(r.Host), http.StatusForbidden)
		case token != "" && !isToken(password, token):
			w.Header().Set("WWW-Authenticate", `Basic realm="desktop"`)
			http.Error(w, "Sign in with any name, and the value of SANDBOX_API_TOKEN as the password.", http.StatusUnauthorized)
		default:
			proxy.ServeHTTP(w, r)
		}
	}
}
