package fakecloud

import (
	"encoding/json"
	"net/http"
	"strings"
)

// What Anthropic's stand-in trusts.
const (
	AnthropicRule           = "fdrl_01Rule"
	AnthropicOrganization   = "5e1f0000-0000-4000-8000-000000000001"
	AnthropicServiceAccount = "svac_01Account"
	AnthropicWorkspace      = "wrkspc_01Space"
)

const anthropicAccess = "Anthropic's API"

func (s *Server) exchangeAtAnthropic(w http.ResponseWriter, r *http.Request) {
	var body struct {
		GrantType      string `json:"grant_type"`
		Rule           string `json:"federation_rule_id"`
		Organization   string `json:"organization_id"`
		ServiceAccount string `json:"service_account_id"`
		Workspace      string `json:"workspace_id"`
		Assertion      string `json:"assertion"`
	}
	_ = json.NewDecoder(r.Body).Decode(&body) // What is not JSON is refused below.
	isFederation := body.GrantType == jwtBearerGrant && strings.Contains(r.Header.Get("Anthropic-Beta"), "oidc-federation-2026-04-01")
	isTrusted := body.Rule == AnthropicRule && body.Organization == AnthropicOrganization &&
		body.ServiceAccount == AnthropicServiceAccount && body.Workspace == AnthropicWorkspace
	accepted := isFederation && isTrusted && s.redeem(body.Assertion, "https://api.anthropic.com")
	s.sendToken(w, accepted, anthropicAccess)
}

// checkAnthropic takes a federated token, or a key that spans workspaces.
func (s *Server) checkAnthropic(r *http.Request, _ []byte) (int, string) {
	workspace := r.Header.Get("Anthropic-Workspace-Id")
	if key := r.Header.Get("X-Api-Key"); key != "" {
		if workspace != AnthropicWorkspace {
			return http.StatusBadRequest, "anthropic-workspace-id is required for this API key"
		}
		return refuseUnless(s.purposeOf(key) == apiKey)
	}
	hasOAuthBeta := strings.Contains(strings.Join(r.Header.Values("Anthropic-Beta"), ","), "oauth-2025-04-20")
	return refuseUnless(s.purposeOf(bearer(r)) == anthropicAccess && hasOAuthBeta && workspace == "")
}
