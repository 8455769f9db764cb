package workspace

import (
	"cmp"
	"context"
	"os"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// installMemory is the installer's memory limit, whatever limit the run has set for its agent.
const installMemory = 2 << 30

// ensureAgent installs a release into the engine's shared volume unless box can already run it.
func (r *Runner) ensureAgent(ctx context.Context, box *sandbox.Sandbox, release contract.AgentRelease) error {
	if release.Version == "" {
		return nil
	}
	if found, err := box.HasAgent(ctx, release); found || err != nil {
		return err
	}
	r.Log.Step("Installing %s %s (once; later runs reuse it)", release.Name, release.Version)

	// Every run on this engine will use what is installed, so nothing that a
	// repository chooses takes part: not its image, its `env` or its hosts.
	spec := r.spec(r.images.Runner)
	spec.Memory, spec.CPUs = installMemory, 0
	spec.Env = []string{"NO_PROXY=", "no_proxy="} // A mirror on localhost is this machine's, not the sandbox's.
	if registry := cmp.Or(os.Getenv("NPM_CONFIG_REGISTRY"), os.Getenv("npm_config_registry")); registry != "" {
		spec.Env = append(spec.Env, "NPM_CONFIG_REGISTRY="+registry)
	}
	hosts, err := r.registries(ctx, spec, []string{"npm"})
	if err != nil {
		return err
	}
	registry, err := parseRules(hosts)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	proxy := egress.New(egress.Config{Policy: hostfilter.Policy{Private: registry}, Log: newDecisions(r.Log).record})
	spec.Installer, spec.Routes = true, routes{contract.ProxyPort: serve(ctx, proxy)}
	installer, err := sandbox.Start(ctx, r.Backend, spec)
	if err != nil {
		return err
	}
	defer r.background(installer.Close)

	exit, err := installer.InstallAgent(ctx, release, r.Log.Event)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil && exit.Code != 0:
		return contract.Failf(contract.CauseSetup, "the agent could not be installed: check `agent-version`, "+
			"or set NPM_CONFIG_REGISTRY to a mirror that this machine reaches. It ended while %s", exit.Error)
	}
	return err
}

// Try starts an empty sandbox and makes sure that it has the agent, as a run would.
func (r *Runner) Try(ctx context.Context, release contract.AgentRelease) error {
	box, err := sandbox.Start(ctx, r.Backend, r.spec(r.images.Project))
	if err != nil {
		return err
	}
	defer r.background(box.Close)
	return r.ensureAgent(ctx, box, release)
}
