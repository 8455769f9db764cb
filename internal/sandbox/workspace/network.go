package workspace

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/glovebox/glovebox/internal/gateway/downloads"
	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/gateway/registry"
	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/registries"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/credential"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// network is what a run's sandboxes may reach, and the gateway's routes to that.
type network struct {
	// hosts are those that the user has named, and registryHosts those that `auto` and the ecosystems stand for.
	hosts         []string
	registryHosts []string
	// tokenVariables are those in which the repository's package managers expect a token.
	tokenVariables []string

	// caCerts are the authorities that a sandbox trusts besides its image's, and roots those that the gateway trusts.
	caCerts   string
	roots     func() *x509.CertPool
	authority *registry.Authority
	route     *registry.Route
	decisions *decisions
}

// prepareGateway settles what the routes of installers and of workspaces have in common. The id is that of the run that makes the sandboxes.
func (r *Runner) prepareGateway(id string, lasting bool) error {
	r.Credentials = r.Credentials.sorted(r.Settings, r.Log)
	certs, err := operatorCerts()
	if err != nil {
		return err
	}
	if r.authority, err = registry.NewAuthority(authoritySeed(lasting), id); err != nil {
		return err
	}
	r.roots = sync.OnceValue(func() *x509.CertPool { return systemRootsWith(certs) })
	r.caCerts = certs + r.authority.PEM()
	return nil
}

func (r *Runner) openEgress() error {
	policy, err := r.hostPolicy()
	if err != nil {
		return err
	}
	r.decisions = newDecisions(r.Log)
	r.route = r.newRoute(policy, r.Credentials.Project, r.decisions)
	r.route.Downloads = r.downloadCache()
	return nil
}

func (r *Runner) closeEgress() {
	if r.route != nil {
		r.route.Egress.Close()
	}
}

func (r *Runner) hostPolicy() (hostfilter.Policy, error) {
	if r.Settings.Network == settings.NetworkNone {
		return hostfilter.Policy{Off: true}, nil // The proxy still answers, so that the report can say what was tried.
	}
	allow, allowErr := parseRules(r.hosts)
	readOnly, readOnlyErr := parseRules(r.registryHosts)
	private, privateErr := parseRules(slices.Concat(r.Settings.AllowPrivate, r.allowedMirrors()))
	policy := hostfilter.Policy{AllowAll: r.Settings.Network == settings.NetworkFull, Allow: allow, Registries: readOnly, Private: private}
	return policy, cmp.Or(allowErr, readOnlyErr, privateErr)
}

// newRoute returns a sandbox's proxy, which reaches the credentials' addresses besides what the policy allows.
func (r *Runner) newRoute(policy hostfilter.Policy, credentials []credential.Credential, log *decisions) *registry.Route {
	for _, c := range credentials {
		policy.Credentialed = append(policy.Credentialed, c.Destination)
	}
	proxy := egress.New(egress.Config{Policy: policy, Log: log.record, OnFailure: log.recordFailure, RootCAs: r.roots})
	return &registry.Route{Egress: proxy, Authority: r.authority, Credentials: credentials}
}

// downloadCache returns nil if there is no folder for one.
func (r *Runner) downloadCache() *downloads.Cache {
	var dir string
	if r.Settings.Cache {
		dir = r.DownloadsDir
		if dir == "" {
			dir, _ = downloads.Dir() // A user with no home folder keeps nothing between runs.
		}
	}
	if dir == "" && r.Scratch != "" {
		dir = filepath.Join(r.Scratch, "downloads")
	}
	if dir == "" {
		return nil
	}
	return downloads.New(dir, downloads.MaxBytes)
}

// allowedMirrors returns the hosts of the operator's mirrors that the run may reach. They may have private addresses.
func (r *Runner) allowedMirrors() []string {
	return slices.DeleteFunc(r.mirrors.unlessSetIn(r.Settings.Env).hosts(), func(host string) bool {
		return r.Settings.Network != settings.NetworkFull && !slices.Contains(r.hosts, host) && !slices.Contains(r.registryHosts, host)
	})
}

// findHosts sorts the entries of `allow-hosts` into hosts and registries, and replaces each ecosystem with its registry.
func (r *Runner) findHosts(ctx context.Context) error {
	if r.Settings.Network != settings.NetworkAllowlist {
		return nil
	}
	var ecosystems []string
	for _, entry := range r.Settings.AllowHosts {
		switch {
		case entry != settings.HostsAuto && !slices.Contains(settings.Ecosystems(), entry):
			r.hosts = append(r.hosts, entry)
		case len(r.Settings.Allowed.Registries) > 0:
			r.registryHosts = r.Settings.Allowed.Registries
		case entry == settings.HostsAuto:
			ecosystems = append(ecosystems, r.Environment.Ecosystems...)
			r.registryHosts = append(r.registryHosts, r.Environment.Hosts...)
		default:
			ecosystems = append(ecosystems, entry)
		}
	}
	spec := r.spec(r.images.Project)
	spec.Env = r.Settings.Env
	found, err := r.registries(ctx, spec, ecosystems)
	r.registryHosts = slices.Concat(r.registryHosts, found)
	return err
}

// registries asks the tools in a sandbox that holds no repository file where they download from.
func (r *Runner) registries(ctx context.Context, spec sandbox.Spec, ecosystems []string) ([]string, error) {
	var box *sandbox.Sandbox // It is started only if an answer is not cached.
	defer func() {
		if box != nil {
			r.background(box.Close)
		}
	}()
	key := slices.Concat([]string{spec.Image, fmt.Sprint(spec.Tools)}, spec.Mirrors, spec.Env)
	return registries.Hosts(key, ecosystems, func(script string) (_ string, err error) {
		if box == nil {
			if box, err = sandbox.Start(ctx, r.Backend, spec); err != nil {
				return "", err
			}
		}
		exit, err := box.Script(ctx, contract.HomeDir, script, func(contract.Event) {})
		if err == nil && exit.OutOfMemory {
			err = r.outOfMemory("the search for package registries")
		}
		// A tool that was cut short has not answered, and its silence must not be cached.
		return exit.Message, cmp.Or(err, context.Cause(ctx))
	})
}

func parseRules(entries []string) ([]hostfilter.Rule, error) {
	rules := make([]hostfilter.Rule, len(entries))
	for i, entry := range entries {
		var err error
		if rules[i], err = hostfilter.ParseRule(entry); err != nil {
			return nil, err
		}
	}
	return rules, nil
}
