// Package fakecloud stands in for the services that sign a run in, and for the front ends that put a model behind them:
// GitHub's OIDC endpoint, Anthropic's federation, AWS, Google Cloud and Azure. It checks each signature and token
// with code of its own, and never with the library that made it.
package fakecloud

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// lifetime is how long each credential says that it lasts.
const lifetime = time.Hour

// Server is one cloud, or Anthropic itself, together with all the sign-in services.
type Server struct {
	// URL takes the place of the cloud's endpoint, as `model-url`.
	URL string

	t            testing.TB
	model        http.Handler
	checkRequest requestCheck
	// tlsServer serves Azure's sign-in, whose library takes only HTTPS.
	tlsServer *httptest.Server
	dir       string

	mu sync.Mutex
	// valid maps each credential that works to what it is for: an audience, a scope or a secret key.
	valid   map[string]string
	secrets []string
	// expireAfter counts down the model's requests until all credentials expire.
	expireAfter int
	refusals    int
	// signInStatus, unless it is zero, is what every sign-in service answers.
	signInStatus int
	googleKey    googleKey
}

// requestCheck checks a request for the model as a cloud's front end would.
// It returns the status and the reason of a refusal, or zero.
type requestCheck func(r *http.Request, body []byte) (status int, reason string)

// Start puts model behind a cloud's front end, until the test ends. The model should take any key.
func Start(t testing.TB, cloud contract.Cloud, model http.Handler) *Server {
	s := &Server{t: t, model: model, dir: t.TempDir(), valid: map[string]string{}}
	s.checkRequest = map[contract.Cloud]requestCheck{
		contract.Direct: s.checkAnthropic, contract.Bedrock: s.checkBedrock, contract.Vertex: s.checkVertex, contract.Azure: s.checkAzure,
	}[cloud]
	mux := http.NewServeMux()
	impersonatePath := "/google/iam/projects/-/serviceAccounts/" + GoogleServiceAccount + ":generateAccessToken"
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /github/oidc":        s.issueOIDCToken,
		"POST /v1/oauth/token":    s.exchangeAtAnthropic,
		"POST /aws/sts/":          s.assumeRole,
		"GET /aws/container":      s.issueToContainer,
		"POST /google/token":      s.exchangeGoogleKey,
		"POST /google/sts/token":  s.exchangeAtGoogle,
		"POST " + impersonatePath: s.impersonate,
		"GET /" + AzureTenant + "/v2.0/.well-known/openid-configuration": s.describeTenant,
		"POST /" + AzureTenant + "/oauth2/v2.0/token":                    s.exchangeAtAzure,
	} {
		mux.HandleFunc(pattern, s.signInService(handler))
	}
	mux.HandleFunc("/computeMetadata/", http.NotFound)
	mux.HandleFunc("/", s.serveModel)
	plain := httptest.NewServer(mux)
	t.Cleanup(plain.Close)
	s.URL = plain.URL
	s.tlsServer = httptest.NewTLSServer(mux)
	t.Cleanup(s.tlsServer.Close)
	return s
}

// Env returns the clouds' own variables that lead their libraries to this server, and that keep them from the
// machine's credentials and metadata services. Every program under test needs them. They hold no credential.
func (s *Server) Env() []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + s.URL + "/aws/sts/",
		"AWS_CONFIG_FILE=" + filepath.Join(s.dir, "absent"), "AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(s.dir, "absent"),
		"GCE_METADATA_HOST=" + strings.TrimPrefix(s.URL, "http://"),
		"GHA_ENDPOINT_OVERRIDE_sts=" + s.URL + "/google/sts", "GHA_ENDPOINT_OVERRIDE_iamcredentials=" + s.URL + "/google/iam",
		"AZURE_TOKEN_CREDENTIALS=EnvironmentCredential", "AZURE_AUTHORITY_HOST=" + s.tlsServer.URL,
	}
}

// TrustEnv returns the variable that has a program trust Azure's stand-in, besides what this machine trusts.
func (s *Server) TrustEnv() string {
	var bundle []byte
	for _, name := range []string{os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt"} {
		if bundle, _ = os.ReadFile(name); len(bundle) > 0 {
			break
		}
	}
	own := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.tlsServer.Certificate().Raw})
	return "SSL_CERT_FILE=" + s.writeFile("authorities.pem", slices.Concat(bundle, []byte("\n"), own))
}

func (s *Server) writeFile(name string, content []byte) string {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// ExpireAfter has every credential so far expire, without notice, once the model has had so many requests.
func (s *Server) ExpireAfter(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expireAfter = requests
}

// FailSignIns has the sign-in services answer with this status. Zero has them work again.
func (s *Server) FailSignIns(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.signInStatus = status
}

// Refusals returns how many requests for the model have been refused.
func (s *Server) Refusals() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals
}

// Secrets returns every secret that the server has given out.
func (s *Server) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

// Key issues an API key, which the cloud's front end takes.
func (s *Server) Key() string { return s.issue(apiKey) }

// apiKey is the purpose under which API keys are issued.
const apiKey = "an API key"

// issue returns a new secret, which is valid for the given purpose.
func (s *Server) issue(purpose string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := "issued-" + rand.Text()
	s.valid[token] = purpose
	s.secrets = append(s.secrets, token)
	return token
}

// purposeOf returns what a credential is valid for, or "" if it is unknown or has expired.
func (s *Server) purposeOf(token string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.valid[token]
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// signInService makes a handler obey FailSignIns.
func (s *Server) signInService(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		status := s.signInStatus
		s.mu.Unlock()
		if status != 0 {
			w.WriteHeader(status)
			return
		}
		handler(w, r)
	}
}

func (s *Server) serveModel(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A body that is cut short fails the checks.
	status, reason := s.checkRequest(r, body)
	s.countRequest(status != 0)
	if status != 0 {
		// It repeats the credential, as a careless service may.
		message := reason + ": " + r.Header.Get("Authorization") + r.Header.Get("X-Amz-Security-Token")
		send(w, status, object{"error": object{"message": message}})
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.model.ServeHTTP(w, r)
}

// countRequest counts a request for the model, and expires all credentials when ExpireAfter's count is reached.
func (s *Server) countRequest(refused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refused {
		s.refusals++
		return
	}
	s.expireAfter--
	if s.expireAfter == 0 {
		clear(s.valid)
	}
}

// object is a JSON object in a reply.
type object = map[string]any

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client may leave whenever it likes
}

// sendToken answers an OAuth 2 request with a token for that purpose, or with a refusal if the request is not accepted.
func (s *Server) sendToken(w http.ResponseWriter, accepted bool, purpose string) {
	if !accepted {
		send(w, http.StatusUnauthorized, object{"error": "invalid_grant", "error_description": "the identity is not trusted"})
		return
	}
	send(w, http.StatusOK, object{"access_token": s.issue(purpose), "token_type": "Bearer", "expires_in": int(lifetime.Seconds())})
}

// refuseUnless returns a requestCheck's refusal of a credential, unless the credential is valid.
func refuseUnless(valid bool) (status int, reason string) {
	if !valid {
		return http.StatusUnauthorized, "the credential is not valid, or has expired"
	}
	return 0, ""
}
