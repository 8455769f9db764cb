package workspace

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/gateway/registry"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

var (
	// mirrorVariable matches the variables by which package managers are pointed to a mirror.
	mirrorVariable = regexp.MustCompile(`^(NPM_CONFIG_REGISTRY|YARN_NPM_REGISTRY_SERVER|GOPROXY|GOSUMDB|GONOSUMDB|` +
		`PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_)?INDEX|UV_(EXTRA_)?INDEX_URL|CARGO_REGISTRIES_\w+_INDEX|MAMBA_CHANNEL_ALIAS)$`)
	// loginInURL matches a user and password. It takes in too much rather than too little, since a password
	// may have characters that it should not. An @ just after a slash begins a scope in npm's paths.
	loginInURL = regexp.MustCompile(`://(?:[^\s:]|:[^/\s]|:/[^/\s])*[^/\s]@`)
	// bareLogin matches a user and password before a host with no scheme, which Go takes too.
	bareLogin  = regexp.MustCompile(`(^|[\s,|])[^\s,|/]*@`)
	queryInURL = regexp.MustCompile(`\?[^\s,|]*`)
	mirrorURL  = regexp.MustCompile(`https?://[^\s,|]+`)
)

// mirrors are the NAME=value entries by which the operator names registries, with no credential in them.
type mirrors []string

// operatorMirrors takes the mirrors from Glovebox's own environment.
func operatorMirrors(environment []string, log *progress.Log) mirrors {
	values := map[string]string{}
	for _, entry := range slices.Sorted(slices.Values(environment)) {
		name, value, _ := strings.Cut(entry, "=")
		if name = canonicalVariable(name); mirrorVariable.MatchString(name) {
			values[name] = cmp.Or(values[name], strings.TrimSpace(value))
		}
	}
	var found mirrors
	for name, value := range values {
		public := queryInURL.ReplaceAllString(withoutLogins(value), "")
		if public != value {
			log.Warn("%s has a login or a query in its address. No credential may enter a sandbox, so that is left out: "+
				"give the login in `registry-credentials`.", name)
		}
		if public != "" {
			found = append(found, name+"="+public)
		}
	}
	slices.Sort(found)
	return found
}

// withoutLogins removes the user and password from each address in value.
func withoutLogins(value string) string {
	// Azure Artifacts names a view of a feed as /_packaging/FEED@VIEW, and that @ ends no login.
	const azureFeeds = "/_packaging/"
	parts := strings.Split(value, azureFeeds)
	for i, part := range parts {
		parts[i] = loginInURL.ReplaceAllString(part, "://")
	}
	return bareLogin.ReplaceAllString(strings.Join(parts, azureFeeds), "$1")
}

// canonicalVariable returns the usual spelling of a variable's name. npm reads its own in any letter case.
func canonicalVariable(name string) string {
	if upper := strings.ToUpper(name); strings.HasPrefix(upper, "NPM_CONFIG_") {
		return upper
	}
	return name
}

// unlessSetIn returns the mirrors whose variables the user's `env` leaves alone.
func (m mirrors) unlessSetIn(env []string) mirrors {
	names := variableNames(env)
	return slices.DeleteFunc(slices.Clone(m), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(entry, canonicalVariable(name)+"=") })
	})
}

// hosts returns the mirrors' hosts as entries of `allow-hosts`.
func (m mirrors) hosts() []string {
	var hosts []string
	for _, address := range mirrorURL.FindAllString(strings.Join(m, " "), -1) {
		if u, err := url.Parse(address); err == nil {
			if _, err := parseRules([]string{u.Host}); err == nil {
				hosts = append(hosts, u.Host)
			}
		}
	}
	return hosts
}

// localDestinations returns those of the hosts that are this machine's loopback.
func localDestinations(hosts []string) []hostfilter.Destination {
	var local []hostfilter.Destination
	for _, host := range hosts {
		if d, err := hostfilter.DestinationOf(&url.URL{Scheme: "http", Host: host}); err == nil && registry.IsLocalhost(d.Host) {
			local = append(local, d)
		}
	}
	return local
}
