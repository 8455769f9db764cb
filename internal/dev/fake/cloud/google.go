package fakecloud

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// What Google's stand-in trusts, and where it is.
const (
	GoogleProvider       = "projects/123456789/locations/global/workloadIdentityPools/github/providers/acme"
	GoogleServiceAccount = "glovebox@" + GoogleProject + ".iam.gserviceaccount.com"
	GoogleProject        = "acme-models"
	GoogleLocation       = "us-east5"
)

const (
	jwtBearerGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	googleScope    = "https://www.googleapis.com/auth/cloud-platform"
	googlePool     = "//iam.googleapis.com/" + GoogleProvider
)

// googleKey is the service account's private key. It is made on first use, because that is slow and most tests do not need it.
type googleKey struct {
	once sync.Once
	key  *rsa.PrivateKey
}

func (k *googleKey) get() *rsa.PrivateKey {
	k.once.Do(func() { k.key, _ = rsa.GenerateKey(rand.Reader, 2048) }) // It fails only for a size that is not allowed.
	return k.key
}

// GoogleKeyFile returns the content of a service account's key file.
func (s *Server) GoogleKeyFile() string {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(s.googleKey.get())})
	return s.encode(object{
		"type": "service_account", "project_id": GoogleProject, "client_email": GoogleServiceAccount,
		"private_key": string(key), "token_uri": s.URL + "/google/token",
	})
}

// GoogleActionFile returns the content of the file that google-github-actions/auth leaves in the workspace.
func (s *Server) GoogleActionFile() string {
	return s.encode(object{
		"type": "external_account", "audience": googlePool, "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"token_url": s.URL + "/google/sts/token",
		"credential_source": object{
			"url":     s.oidcURL() + "&audience=" + url.QueryEscape("https:"+googlePool),
			"headers": object{"Authorization": "Bearer " + OIDCRequestToken},
			"format":  object{"type": "json", "subject_token_field_name": "value"},
		},
	})
}

func (s *Server) encode(file object) string {
	content, err := json.Marshal(file)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

func (s *Server) exchangeGoogleKey(w http.ResponseWriter, r *http.Request) {
	parts := strings.Split(r.FormValue("assertion"), ".")
	if len(parts) != 3 || r.FormValue("grant_type") != jwtBearerGrant {
		s.sendToken(w, false, "")
		return
	}
	// A part that cannot be decoded fails the checks.
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	hash := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	signed := rsa.VerifyPKCS1v15(&s.googleKey.get().PublicKey, crypto.SHA256, hash[:], signature) == nil
	s.sendToken(w, signed && bytes.Contains(claims, []byte(googleScope)), googleScope)
}

func (s *Server) exchangeAtGoogle(w http.ResponseWriter, r *http.Request) {
	accepted := r.FormValue("grant_type") == "urn:ietf:params:oauth:grant-type:token-exchange" &&
		r.FormValue("audience") == googlePool && s.redeem(r.FormValue("subject_token"), "https:"+googlePool)
	s.sendToken(w, accepted, r.FormValue("scope"))
}

func (s *Server) impersonate(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A body that is cut short fails the check.
	federated := s.purposeOf(bearer(r)) == googleScope
	if !federated || !bytes.Contains(body, []byte(googleScope)) {
		s.sendToken(w, false, "")
		return
	}
	send(w, http.StatusOK, object{"accessToken": s.issue(googleScope), "expireTime": expiry()})
}

var vertexPath = regexp.MustCompile(`^/v1(beta1)?/projects/` + GoogleProject + `/locations/` + GoogleLocation +
	`/publishers/(anthropic/models/[\w@-]+:(streamRawPredict|rawPredict)|google/models/[\w.-]+:\w+)$`)

func (s *Server) checkVertex(r *http.Request, body []byte) (int, string) {
	switch {
	case !vertexPath.MatchString(r.URL.Path):
		return http.StatusNotFound, "no such endpoint"
	case strings.HasSuffix(r.URL.Path, ":streamRawPredict") && !bytes.Contains(body, []byte("vertex-2023-10-16")):
		return http.StatusBadRequest, "anthropic_version: Field required"
	}
	return refuseUnless(s.purposeOf(bearer(r)) == googleScope && r.Header.Get("X-Goog-Api-Key") == "")
}
