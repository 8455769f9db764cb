package standalone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/gateway/model"

	"github.com/glovebox/glovebox/entrypoint/install"
	"github.com/glovebox/glovebox/entrypoint/job"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// gate is the gateway, on loopback ports of the kernel's choosing, since the
// container may share the host's network.
type gate struct {
	model     *model.Route // nil for an agent that calls none
	route     modelRoute
	egress    *egress.Proxy
	modelURL  string
	proxyPort int
	activity  job.Activity

	cancel  context.CancelFunc
	serving sync.WaitGroup
}

func openGate(route modelRoute, policy hostfilter.Policy, log *log) (_ *gate, err error) {
	g := &gate{route: route, egress: egress.New(egress.Config{Policy: policy, Log: log.decision, OnFailure: log.unreachable})}
	if route.credential.Provider != contract.NoProvider {
		if g.model, err = route.open(); err != nil {
			return nil, err
		}
		g.model.LogTo(log)
	}
	var ctx context.Context
	ctx, g.cancel = context.WithCancel(context.Background())
	g.proxyPort, err = g.serve(ctx, g.egress)
	if err == nil && g.model != nil {
		var port int
		port, err = g.serve(ctx, g.model)
		g.modelURL = fmt.Sprintf("http://127.0.0.1:%d", port)
	}
	if err != nil {
		g.close()
		return nil, fmt.Errorf("starting the gateway: %w", err)
	}
	return g, nil
}

func (g *gate) serve(ctx context.Context, handler http.Handler) (port int, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	g.serving.Go(func() {
		for conn := range g.activity.Accept(ctx, listener) {
			g.serving.Go(func() { gateway.ServeConn(ctx, conn, handler) })
		}
	})
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// close returns once replies that were cut short have been counted.
func (g *gate) close() {
	g.cancel()
	g.serving.Wait()
}

// limit returns a context that also ends when the gateway stops the run.
func (g *gate) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if g.model != nil {
		go func() {
			select {
			case <-g.model.Stopped():
				cancel()
			case <-ctx.Done():
			}
		}()
	}
	return ctx, cancel
}

// stopped says why the gateway stopped the run, if it did.
func (g *gate) stopped() error {
	if g.model == nil {
		return nil
	}
	return g.route.reword(g.model.Err())
}

// lastFailure is the provider's last answer, if that was an error.
func (g *gate) lastFailure() error {
	if g.model == nil {
		return nil
	}
	return g.route.reword(g.model.LastFailure())
}

func (g *gate) report(result *contract.Result) {
	for _, refusal := range g.egress.Refused() {
		result.RefusedHosts = append(result.RefusedHosts, refusal.Destination())
	}
	if g.model != nil {
		usage := g.model.Usage()
		result.TokenUsage = usage.Tokens
		result.Turns = usage.Turns
		result.CostUSD = usage.CostUSD
		result.Model = usage.Model
	}
}

// policy allows the listed hosts and npm's registry. Only the registry may have
// a private address, as a company's mirror does.
func (r *run) policy(ctx context.Context) hostfilter.Policy {
	policy := hostfilter.Policy{Allow: r.hosts}
	if registry, err := r.npmRegistry(ctx); err == nil {
		policy.Private = []hostfilter.Rule{registry}
	} else if ctx.Err() == nil {
		r.log.note("No npm registry is allowed: " + err.Error())
	}
	return policy
}

// npmRegistry asks npm outside the repository, whose .npmrc has no say in the policy.
func (r *run) npmRegistry(ctx context.Context) (hostfilter.Rule, error) {
	var output bytes.Buffer
	code, err := r.processes.Run(ctx, process.Command{
		Argv: install.NPM(r.Node, "config", "get", "registry", "--no-update-notifier", "--logs-max=0"),
		Env:  r.env.With("HOME=" + r.Home).List(), Dir: "/", Stdout: &output, Stderr: io.Discard,
	})
	if err != nil {
		return hostfilter.Rule{}, err
	}
	registry, err := url.Parse(strings.TrimSpace(output.String()))
	if code != 0 || err != nil {
		return hostfilter.Rule{}, errors.New(`"npm config get registry" gave no address`)
	}
	return hostfilter.ParseRule(registry.Host)
}
