package fakecloud

import "net/http"

// OIDCRequestToken is what a job with `id-token: write` asks for OIDC tokens with.
const OIDCRequestToken = "oidc-request-3b9e41c07d5a86f2"

// OIDCEnv returns the variables that the runner gives a job with `id-token: write`.
func (s *Server) OIDCEnv() []string {
	return []string{"ACTIONS_ID_TOKEN_REQUEST_URL=" + s.oidcURL(), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=" + OIDCRequestToken}
}

func (s *Server) oidcURL() string { return s.URL + "/github/oidc?api-version=2.0" }

func (s *Server) issueOIDCToken(w http.ResponseWriter, r *http.Request) {
	if bearer(r) != OIDCRequestToken || r.FormValue("api-version") == "" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	send(w, http.StatusOK, object{"value": s.issue("OIDC for " + r.FormValue("audience"))})
}

// redeem reports whether token is GitHub's, for that audience.
// A token works only once, which stands for the real one's life of five minutes.
func (s *Server) redeem(token, audience string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.valid, token)
	return s.valid[token] == "OIDC for "+audience
}
