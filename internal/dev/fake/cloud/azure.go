package fakecloud

import (
	"net/http"
	"strings"
)

// What Azure's stand-in trusts.
const (
	AzureTenant = "7e4a0000-0000-4000-8000-000000000002"
	AzureClient = "c11e0000-0000-4000-8000-000000000003"
	AzureSecret = "client-secret-6f20d8b4a97c"
)

// The scopes of the tokens that Azure's front end takes.
const (
	FoundryScope     = "https://ai.azure.com/.default"
	AzureOpenAIScope = "https://cognitiveservices.azure.com/.default"
)

// AzureSecretEnv returns the variables of an application that has a secret.
func AzureSecretEnv() []string {
	return []string{"AZURE_TENANT_ID=" + AzureTenant, "AZURE_CLIENT_ID=" + AzureClient, "AZURE_CLIENT_SECRET=" + AzureSecret}
}

// AzureToken issues a token, as `az account get-access-token` would print it.
func (s *Server) AzureToken(scope string) string { return s.issue(scope) }

func (s *Server) describeTenant(w http.ResponseWriter, _ *http.Request) {
	tenant := s.tlsServer.URL + "/" + AzureTenant
	send(w, http.StatusOK, object{
		"issuer": tenant + "/v2.0", "authorization_endpoint": tenant + "/oauth2/v2.0/authorize", "token_endpoint": tenant + "/oauth2/v2.0/token",
	})
}

func (s *Server) exchangeAtAzure(w http.ResponseWriter, r *http.Request) {
	proven := r.FormValue("client_secret") == AzureSecret || s.redeem(r.FormValue("client_assertion"), "api://AzureADTokenExchange")
	scope, _, _ := strings.Cut(r.FormValue("scope"), " ") // The library adds OpenID's scopes after the first.
	s.sendToken(w, proven && r.FormValue("grant_type") == "client_credentials" && r.FormValue("client_id") == AzureClient, scope)
}

func (s *Server) checkAzure(r *http.Request, _ []byte) (int, string) {
	var keyHeader, scope string
	switch r.URL.Path {
	case "/anthropic/v1/messages", "/anthropic/v1/messages/count_tokens":
		keyHeader, scope = "X-Api-Key", FoundryScope
	case "/openai/v1/responses", "/openai/v1/models":
		keyHeader, scope = "Api-Key", AzureOpenAIScope
	default:
		return http.StatusNotFound, "no such endpoint"
	}
	if key := r.Header.Get(keyHeader); key != "" {
		return refuseUnless(s.purposeOf(key) == apiKey)
	}
	return refuseUnless(s.purposeOf(bearer(r)) == scope)
}
