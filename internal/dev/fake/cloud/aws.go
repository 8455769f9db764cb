package fakecloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// What AWS's stand-in trusts, and where it is.
const (
	AWSRole   = "arn:aws:iam::123456789012:role/glovebox"
	AWSRegion = "eu-west-1"
)

const (
	awsAccessKey      = "ASIAIOSFODNN7EXAMPLE"
	awsContainerToken = "container-token-91d4c7e2b08f"
)

// issueAWS returns a session's secret key and token. The token's purpose is the key, so that checkBedrock can find the key.
func (s *Server) issueAWS() (secretKey, sessionToken string) {
	secretKey = s.issue("signing")
	return secretKey, s.issue(secretKey)
}

// AWSSessionEnv returns the variables that aws-actions/configure-aws-credentials exports.
func (s *Server) AWSSessionEnv() []string {
	secretKey, sessionToken := s.issueAWS()
	return []string{
		"AWS_ACCESS_KEY_ID=" + awsAccessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_SESSION_TOKEN=" + sessionToken,
		"AWS_REGION=" + AWSRegion, "AWS_DEFAULT_REGION=" + AWSRegion,
	}
}

// AWSContainerEnv returns the variables of a container that has a role, whose credentials can be renewed.
func (s *Server) AWSContainerEnv() []string {
	return []string{
		"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + s.URL + "/aws/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN=" + awsContainerToken,
		"AWS_REGION=" + AWSRegion,
	}
}

func expiry() string { return time.Now().Add(lifetime).UTC().Format(time.RFC3339) }

func (s *Server) issueToContainer(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != awsContainerToken {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	secretKey, sessionToken := s.issueAWS()
	send(w, http.StatusOK, object{"AccessKeyId": awsAccessKey, "SecretAccessKey": secretKey, "Token": sessionToken, "Expiration": expiry()})
}

func (s *Server) assumeRole(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/xml")
	asksForRole := r.FormValue("Action") == "AssumeRoleWithWebIdentity" && r.FormValue("RoleArn") == AWSRole
	if !asksForRole || !s.redeem(r.FormValue("WebIdentityToken"), "sts.amazonaws.com") {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>the identity is not trusted</Message></Error></ErrorResponse>`)
		return
	}
	secretKey, sessionToken := s.issueAWS()
	fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, awsAccessKey, secretKey, sessionToken, expiry())
}

var (
	bedrockPath   = regexp.MustCompile(`^/(anthropic/v1/messages(/count_tokens)?|v1/models)$`)
	bedrockModel  = regexp.MustCompile(`"model": ?"anthropic\.claude-`)
	authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=` + awsAccessKey +
		`/(\d{8}/` + AWSRegion + `/bedrock-mantle/aws4_request), ?SignedHeaders=([\w;-]+), ?Signature=(\w+)$`)
)

func (s *Server) checkBedrock(r *http.Request, body []byte) (int, string) {
	switch {
	case !bedrockPath.MatchString(r.URL.Path):
		return http.StatusNotFound, "no such endpoint"
	case r.Method == http.MethodPost && !bedrockModel.Match(body):
		return http.StatusNotFound, "no such model"
	case r.Header.Get("X-Api-Key") != "":
		return refuseUnless(s.purposeOf(r.Header.Get("X-Api-Key")) == apiKey)
	}
	match := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	secretKey := s.purposeOf(r.Header.Get("X-Amz-Security-Token"))
	if match == nil || secretKey == "" {
		return refuseUnless(false)
	}
	scope := match[1]
	signed := strings.Split(match[2], ";")
	given := match[3]
	return refuseUnless(slices.Contains(signed, "host") && given == signatureV4(r, body, signed, scope, secretKey))
}

// signatureV4 works out a request's signature from what has arrived of it.
func signatureV4(r *http.Request, body []byte, signedHeaders []string, scope, secretKey string) string {
	lines := []string{r.Method, r.URL.EscapedPath(), r.URL.Query().Encode()}
	for _, name := range signedHeaders {
		value := strings.Join(r.Header.Values(name), ",")
		switch name {
		case "host":
			value = r.Host
		case "content-length":
			value = strconv.Itoa(len(body))
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	lines = append(lines, "", strings.Join(signedHeaders, ";"), hexHash(body))
	toSign := strings.Join([]string{"AWS4-HMAC-SHA256", r.Header.Get("X-Amz-Date"), scope, hexHash([]byte(strings.Join(lines, "\n")))}, "\n")

	key := []byte("AWS4" + secretKey)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

func hexHash(data []byte) string {
	hash := sha256.Sum256(data)
	return hex.EncodeToString(hash[:])
}
