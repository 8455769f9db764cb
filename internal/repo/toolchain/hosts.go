package toolchain

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxHosts is how many hosts a repository's files may add to the allowlist.
const maxHosts = 20

var (
	// publicName is a host's name with a domain, which no address and no wildcard is.
	publicName = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z]{2,}$`)
	// generalDomains hold more than packages, and anyone can have an account there to upload to.
	generalDomains = strings.Fields(`github.com githubusercontent.com github.io gitlab.com gitlab.io bitbucket.org codeberg.org gitee.com sr.ht
		sourceforge.net amazonaws.com cloudfront.net googleapis.com google.com windows.net azure.com visualstudio.com r2.dev
		cloudflarestorage.com workers.dev digitaloceanspaces.com aliyuncs.com dropbox.com huggingface.co localhost`)
)

// hosts lists the package registries that the projects' files name.
func (r *repository) hosts() []string {
	var hosts []string
	seen := map[string]bool{}
	for _, p := range r.projects {
		for _, registry := range p.Registries(r.files) {
			address, err := url.Parse(strings.TrimSpace(registry.URL))
			if err != nil && strings.Contains(registry.URL, "://") { // The address is not repeated, since it may hold a password.
				r.files.Skip("a registry in "+registry.Source, "its address cannot be read; name its host in `allow-hosts` if the project needs it")
			}
			if err != nil || address.Host == "" { // A registry can also be a folder.
				continue
			}
			host := strings.ToLower(address.Host)
			if seen[host] {
				continue
			}
			seen[host] = true
			why := objectionToRegistry(address)
			if why == "" && len(hosts) == maxHosts {
				why = fmt.Sprintf("at most %d hosts are allowed this way", maxHosts)
			}
			if why != "" {
				r.files.Skip("the host "+host+" in "+registry.Source, why+"; "+howToAllow(address))
				continue
			}
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return hosts
}

// howToAllow names the settings with which a sandbox can reach a host.
func howToAllow(address *url.URL) string {
	name := strings.ToLower(address.Hostname())
	switch {
	case name == "localhost" || net.ParseIP(name).IsLoopback():
		return "name its server and port in `forward` if the project needs it"
	case !publicName.MatchString(name):
		return "name it in `allow-hosts` if the project needs it, and also in `allow-private` if its address is private"
	default:
		return "name it in `allow-hosts` if the project needs it"
	}
}

// objectionToRegistry returns why a host is not allowed automatically, or "".
func objectionToRegistry(address *url.URL) string {
	name := strings.ToLower(address.Hostname())
	port, err := strconv.ParseUint(cmp.Or(address.Port(), "443"), 10, 16)
	switch {
	case slices.ContainsFunc(generalDomains, func(domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }):
		return "it is a general host that accepts uploads"
	case !publicName.MatchString(name) || err != nil || port == 0 || strings.HasSuffix(address.Host, ":"):
		return "it is not a public host's name"
	case address.Scheme != "https" && address.Scheme != "http", strings.HasSuffix(address.Path, ".git"):
		return "it is a git server and no package registry"
	case strings.HasSuffix(address.Path, "gz") && !strings.Contains(address.Path, "/-/") && !strings.Contains(address.Path, "/download/"):
		return "it serves a single archive and is no package registry"
	}
	return ""
}
