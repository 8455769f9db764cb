// Package credential reads the entries of `registry-credentials`, and says which requests and images each is for.
package credential

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/hostfilter"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// Setting is the name of the setting, and Variable is where a terminal finds it.
const (
	Setting  = "registry-credentials"
	Variable = "GLOVEBOX_REGISTRY_CREDENTIALS"
)

// Credential is a token or a password, and the address that it is for.
type Credential struct {
	// Scheme is "https" or "http". It is empty for an image registry, which no sandbox may reach with the credential.
	Scheme      string
	Destination hostfilter.Destination
	// User is empty if Secret is a token.
	User string
	// Secret is the zero Key if the entry has none, as when GitHub withholds a workflow's secrets.
	Secret secret.Key

	// path has the decoded segments of the address's path.
	path []string
}

// imageHost matches the hosts that serve nothing but images, however an entry spells their address.
var imageHost = regexp.MustCompile(`(^|\.)(ghcr\.io|docker\.io|quay\.io|gcr\.io|azurecr\.io|registry\.gitlab\.com)$|-docker\.pkg\.dev$|\.dkr\.ecr\.`)

// Parse reads URL=TOKEN or URL=USER:PASSWORD. An address with no scheme is the start of an image's name.
// The error never repeats a secret, or a part of a malformed entry that could be one.
func Parse(entry string) (Credential, error) {
	address, login, found := strings.Cut(strings.TrimPrefix(entry, "\ufeff"), "=")
	if !found {
		return Credential{}, errors.New("an entry has no `=`: write URL=TOKEN or URL=USER:PASSWORD, one a line")
	}
	c, err := parseAddress(strings.TrimSpace(address))
	if err != nil {
		return Credential{}, err
	}
	user, password := splitLogin(login)
	isControl := func(r rune) bool { return r < ' ' || r == 0x7f }
	isNotInTokens := func(r rune) bool { return r <= ' ' || r > '~' }
	if strings.ContainsFunc(user+password, isControl) || user == "" && strings.ContainsFunc(password, isNotInTokens) {
		return Credential{}, fmt.Errorf("the entry for %s has a space or a character that no token has: "+
			"give the token by itself, with each entry on its own line", c.Address())
	}
	c.User = user
	c.Secret = secret.New(password)
	return c, nil
}

func parseAddress(address string) (Credential, error) {
	malformed := errors.New("an entry does not start with a plain address: write https://HOST/PATH with no user or query, or HOST/PATH for images")
	if !strings.Contains(address, "://") {
		if host, _, _ := strings.Cut(address, "/"); !strings.ContainsAny(host, ".:") && host != "localhost" {
			return Credential{}, malformed
		}
		address = "//" + address
	}
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"https", "http", ""}, u.Scheme) || u.User != nil || strings.ContainsAny(address, "?#*") || !IsPlainPath(u) {
		return Credential{}, malformed
	}
	destination, err := hostfilter.ParseDestination(u.Hostname(), cmp.Or(u.Port(), defaultPort(u.Scheme)))
	if err != nil {
		return Credential{}, malformed
	}
	c := Credential{Scheme: u.Scheme, Destination: destination, path: segments(strings.TrimRight(u.EscapedPath(), "/"))}
	if imageHost.MatchString(destination.Host) {
		c.Scheme = ""
	}
	return c, nil
}

// tokenIsUser is the password with which GitHub and Gitea take a token in the place of the user's name.
const tokenIsUser = "x-oauth-basic"

// splitLogin returns no user for a token.
func splitLogin(login string) (user, password string) {
	login = strings.TrimSpace(login)
	user, password, found := strings.Cut(login, ":")
	password = strings.TrimSpace(password)
	switch {
	case !found:
		return "", login
	case password == tokenIsUser: // The token is the secret, and those words are in many packages.
		return "", strings.TrimSpace(user)
	default:
		return user, password
	}
}

// SecretsIn returns the texts of an entry that must be masked. Of a malformed entry, that is all of it too.
func SecretsIn(entry string) []string {
	_, login, _ := strings.Cut(entry, "=")
	_, password := splitLogin(login)
	var texts []string
	if password != "" {
		texts = []string{password, strings.TrimSpace(login)}
	}
	if _, err := Parse(entry); err != nil {
		texts = append(texts, entry)
	}
	return slices.Compact(texts)
}

// ForImages reports whether the credential serves only Glovebox's own pulls.
func (c Credential) ForImages() bool { return c.Scheme == "" }

// Address returns what the credential is for, with no slash at its end.
func (c Credential) Address() string {
	parts := []string{c.Destination.URLHost(cmp.Or(c.Scheme, "https"))}
	for _, segment := range c.path {
		parts = append(parts, url.PathEscape(segment))
	}
	if c.ForImages() {
		return strings.Join(parts, "/")
	}
	return c.Scheme + "://" + strings.Join(parts, "/")
}

func defaultPort(scheme string) string {
	if scheme == "http" {
		return "80"
	}
	return "443"
}
