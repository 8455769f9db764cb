// Package workspace turns a run's settings into sandboxes that hold its checkout,
// wires them to the gateway, and runs the agent in one.
package workspace

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/gateway/egress"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
	"github.com/glovebox/glovebox/internal/sandbox/docker/image"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/text/redact"
)

// lifetimeMargin keeps the entrypoint's own deadline behind the run's timeout.
const lifetimeMargin = 15 * time.Minute

// Plan is what every sandbox of one run has in common.
type Plan struct {
	ID       string
	Settings settings.Settings
	Checkout *checkout.Checkout
	// Dir is where in the checkout commands run.
	Dir string
	// Policy is where manifests are read from, to choose the image and the registries.
	Policy  fs.FS
	Secrets *redact.Redactor
	Scratch string
	Log     *progress.Log
	// Keep, if set, makes the workspace that Open returns a lasting sandbox.
	Keep *Keep
}

// Runner starts a plan's sandboxes.
type Runner struct {
	Plan
	// Image is the name of the image that the user would know the sandbox by; empty for the plain runner.
	Image string

	engine    *engine.Engine
	plain     image.Image // the runner image
	chosen    image.Image // the same, or one derived for the project's toolchain
	hosts     []string    // the allowlist
	caCerts   string
	egress    *egress.Proxy
	decisions *decisions

	closing   sync.WaitGroup
	mu        sync.Mutex
	closeErrs []error
}

// Prepare connects to the engine and gets the images and the network policy
// ready. The caller must Close the runner.
func Prepare(ctx context.Context, plan Plan) (*Runner, error) {
	r := &Runner{Plan: plan}
	var err error
	if r.engine, err = engine.Connect(ctx); err != nil {
		return nil, err
	}
	r.background(func() error { return sandbox.Sweep(context.WithoutCancel(ctx), r.engine) })
	if err := r.prepare(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Runner) prepare(ctx context.Context) (err error) {
	if r.Keep != nil {
		if err := sandbox.CheckFree(ctx, r.engine, r.Keep.Name); err != nil {
			return err
		}
	}
	if err := r.checkMountable(); err != nil {
		return err
	}
	if r.caCerts, err = operatorCerts(); err != nil {
		return err
	}
	if err := r.chooseImage(ctx); err != nil {
		return err
	}
	if r.hosts, err = r.allowlist(ctx); err != nil {
		return err
	}
	return r.openEgress()
}

func (r *Runner) chooseImage(ctx context.Context) (err error) {
	images := image.Store{Engine: r.engine, Log: r.Log}
	if r.plain, err = images.Runner(ctx, r.Settings.RunnerImage); err != nil {
		return err
	}
	switch name := r.Settings.Image; name {
	case settings.ImageRunner:
	case settings.ImageAuto:
		if err := r.detectImage(ctx, images); err != nil || r.Image != "" {
			return err
		}
	default:
		r.Image = name
	}
	r.chosen, err = r.imageFrom(ctx, images, r.Image)
	return err
}

// imageFrom adds what the run needs to base, or with none to the runner image.
func (r *Runner) imageFrom(ctx context.Context, images image.Store, base string) (from image.Image, err error) {
	if from = r.plain; base != "" {
		from, err = images.Derive(ctx, r.plain, base)
	}
	if err != nil || !r.Settings.Browser {
		return from, err
	}
	browser, err := images.BrowserRunner(ctx, r.Settings.RunnerImage)
	if err != nil || base == "" {
		return browser, err
	}
	return images.AddBrowser(ctx, browser, from)
}

func (r *Runner) detectImage(ctx context.Context, images image.Store) error {
	choice := image.Detect(r.Policy, r.Dir, ".")
	if choice.Image == "" {
		return nil
	}
	name, err := images.Prefer(ctx, choice)
	if err != nil {
		return err
	}
	r.Log.Step("Using the image %s, because of %s (set `image` to choose another)", name, choice.Manifest)
	derived, err := r.imageFrom(ctx, images, name)
	if err == nil {
		r.Image, r.chosen = name, derived
	} else if ctx.Err() == nil { // the user never asked for that image, so its absence does not end the run
		r.Log.Warn("Going on in the plain runner image, without the project's toolchain: %v", err)
	}
	return context.Cause(ctx)
}

// spec is a sandbox with the run's limits and no way out.
func (r *Runner) spec(from image.Image) sandbox.Spec {
	return sandbox.Spec{
		Image: from.ID, Run: r.ID, Lifetime: r.Settings.Timeout + lifetimeMargin,
		CPUs: r.Settings.CPUs, Memory: r.Settings.Memory, CACerts: r.caCerts,
	}
}

// background does clean-up that the run need not wait for until it closes.
func (r *Runner) background(cleanUp func() error) {
	r.closing.Go(func() {
		err := cleanUp()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.closeErrs = append(r.closeErrs, err)
	})
}

// Close waits until the containers of every closed Workspace are gone.
func (r *Runner) Close() error {
	r.closing.Wait()
	return errors.Join(append(r.closeErrs, r.engine.Close())...)
}
