package credential

import (
	"net/url"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
)

func parseAll(t *testing.T, entries ...string) []Credential {
	t.Helper()
	var all []Credential
	for _, entry := range entries {
		c, err := Parse(entry)
		expect.NoError(t, err)
		all = append(all, c)
	}
	return all
}

func TestParse(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string][3]string{
		"https://npm.test=abc==":                    {"https://npm.test", "", "abc=="},
		"\ufeffHTTPS://NPM.test:443/a/ = ada:b:c d": {"https://npm.test/a", "ada", "b:c d"},
		"http://localhost:4873/@acme/=t":            {"http://localhost:4873/@acme", "", "t"},
		"https://git.test=abc:x-oauth-basic":        {"https://git.test", "", "abc"},
		"https://npm.test=":                         {"https://npm.test", "", ""},
		"images.test:5000/acme=ada:b":               {"images.test:5000/acme", "ada", "b"},
		"https://ghcr.io=ada:b":                     {"ghcr.io", "ada", "b"},
	} {
		c := parseAll(t, entry)[0]
		expect.Equal(t, entry, [3]string{c.Address(), c.User, c.Secret.Reveal()}, want)
	}
}

func TestAMalformedEntryIsRefusedAndNeverShown(t *testing.T) {
	t.Parallel()
	for entry, reason := range map[string]string{
		"hunter2":                         "has no `=`",
		"hunter2==":                       "plain address",
		"https://ada:hunter2@npm.test=x":  "plain address",
		"https://npm.test/?token=hunter2": "plain address",
		"https://npm.test/a/../b=hunter2": "plain address",
		"ftp://npm.test=hunter2":          "plain address",
		"https://*.npm.test=hunter2":      "plain address",
		"https://npm.test=Bearer hunter2": "give the token by itself",
	} {
		_, err := Parse(entry)
		if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v, want %q and no secret", entry, err, reason)
		}
		expect.Contains(t, "what is masked", strings.Join(SecretsIn(entry), "\n"), entry)
	}
}

func TestForURL(t *testing.T) {
	t.Parallel()
	all := parseAll(t, "https://a.test/acme/=acme", "https://a.test/acme/deep=deep", "https://a.test/@scope=scope", "https://a.test/p/g%2Fp=project",
		"https://git.test/acme/lib.git=lib", "https://whole.test=whole", "images.test=images")
	for address, want := range map[string]string{
		"https://a.test/acme":            "acme",
		"https://A.test:443/acme/x?y=..": "acme",
		"https://a.test/acme/deep/x":     "deep",
		"https://a.test/acme/@s%2fname":  "acme",
		"https://a.test/@scope%2Fname":   "scope",
		"https://a.test/p/g%2fp/x":       "project",
		"https://whole.test":             "whole",

		"https://git.test/acme/lib/info/refs?service=git-upload-pack": "lib",
		"https://git.test/acme/lib.git/git-upload-pack":               "lib",

		"http://a.test/acme/x":               "",
		"http://a.test:443/acme/x":           "",
		"https://a.test:8443/acme/x":         "",
		"https://sub.a.test/acme/x":          "",
		"https://a.test/acme-labs/x":         "",
		"https://a.test/acme%2Fother/x":      "",
		"https://a.test/@scoped/x":           "",
		"https://a.test/p/g/p/x":             "",
		"https://a.test/acme/../other":       "",
		"https://a.test/acme/%2e%2E/other":   "",
		"https://a.test/acme/x%2F..%2F..%2F": "",
		"https://a.test/acme/..;/other":      "",
		"https://a.test/acme/..%5Cother":     "",
		"https://a.test/acme/%252e%252e/x":   "",
		"https://images.test/x":              "",

		"https://whole.test/v2/acme/app/manifests/1": "",
		"https://whole.test/token?service=registry":  "",
	} {
		u, err := url.Parse(address)
		expect.NoError(t, err)
		c, _ := ForURL(all, u)
		expect.Equal(t, address, c.Secret.Reveal(), want)
	}
}

func TestForImage(t *testing.T) {
	t.Parallel()
	all := parseAll(t, "images.test/acme=acme", "https://index.docker.io/v1/=hub", "https://npm.test=npm")
	for image, want := range map[string]string{
		"images.test/acme/app": "acme", "images.test/acme-labs/app": "", "images.test:5000/acme/app": "", "docker.io/library/node": "hub", "npm.test/app": "",
	} {
		domain, path, _ := strings.Cut(image, "/")
		c, _ := ForImage(all, domain, path)
		expect.Equal(t, image, c.Secret.Reveal(), want)
	}
}
