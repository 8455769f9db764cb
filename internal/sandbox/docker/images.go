package docker

import (
	"context"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/docker/image"
	"github.com/glovebox/glovebox/internal/settings"
)

// Images chooses the images of a run, and pulls or builds those that the engine lacks.
func (b *Backend) Images(ctx context.Context, request sandbox.ImageRequest) (sandbox.Images, error) {
	e, err := b.connect(ctx)
	if err != nil {
		return sandbox.Images{}, err
	}
	chooser := imageChooser{request: request, store: image.Store{Engine: e, Log: request.Log}}
	if chooser.runner, err = chooser.store.Runner(ctx, request.RunnerImage); err != nil {
		return sandbox.Images{}, err
	}
	switch request.Image {
	case settings.ImageRunner:
		return chooser.fromBase(ctx, "")
	case settings.ImageAuto:
		return chooser.detect(ctx)
	default:
		return chooser.fromBase(ctx, request.Image)
	}
}

// imageChooser answers one request for images.
type imageChooser struct {
	request sandbox.ImageRequest
	store   image.Store
	runner  image.Image
}

// detect uses the image of the project's toolchain, or the runner image if there is none to be had.
func (c imageChooser) detect(ctx context.Context) (sandbox.Images, error) {
	choice := image.Detect(c.request.Project, c.request.Dir, ".")
	if choice.Image == "" {
		return c.fromBase(ctx, "")
	}
	base, err := c.store.Prefer(ctx, choice)
	if err != nil {
		return sandbox.Images{}, err
	}
	c.request.Log.Step("Using the image %s, because of %s (set `image` to choose another)", base, choice.Manifest)
	images, err := c.fromBase(ctx, base)
	if ctx.Err() != nil {
		return sandbox.Images{}, context.Cause(ctx)
	}
	if err != nil {
		// The user never asked for that image, so its absence does not end the run.
		c.request.Log.Warn("Going on in the plain runner image, without the project's toolchain: %v", err)
		return c.fromBase(ctx, "")
	}
	return images, nil
}

// fromBase returns the images of a run that works in base. An empty base means the runner image.
func (c imageChooser) fromBase(ctx context.Context, base string) (sandbox.Images, error) {
	project, err := c.derive(ctx, base)
	if err != nil {
		return sandbox.Images{}, err
	}
	return sandbox.Images{Runner: c.runner.ID, Project: project.ID, Name: base}, nil
}

// derive adds the entrypoint to base, and the browser if the run needs one.
func (c imageChooser) derive(ctx context.Context, base string) (derived image.Image, err error) {
	derived = c.runner
	if base != "" {
		derived, err = c.store.Derive(ctx, c.runner, base)
	}
	if err != nil || !c.request.Browser {
		return derived, err
	}
	browser, err := c.store.BrowserRunner(ctx, c.request.RunnerImage)
	if err != nil || base == "" {
		return browser, err
	}
	return c.store.AddBrowser(ctx, browser, derived)
}
