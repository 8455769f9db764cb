// Package image finds, pulls or builds the image that a sandbox starts from.
// What it builds is named after its content, so it is built once per engine.
package image

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/containerd/errdefs"
	imagetypes "github.com/docker/docker/api/types/image"

	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/runner"
)

// releasedRunner is the variable by which a release's action.yml names its runner image. As a
// default for `runner-image` it would be taken for the image with a browser too.
const releasedRunner = "GLOVEBOX_RELEASED_RUNNER"

// Image is one that the engine has.
type Image struct {
	Name string
	ID   string
}

// Store is an engine's images.
type Store struct {
	Engine *engine.Engine
	Log    *progress.Log
}

// Runner returns the image of that name or, with none, the one built from
// runner/Dockerfile and the entrypoint that came with this program.
func (s Store) Runner(ctx context.Context, name string) (Image, error) {
	if name = cmp.Or(name, os.Getenv(releasedRunner)); name != "" {
		return s.get(ctx, name)
	}
	return s.target(ctx, "runner", "the runner image")
}

// BrowserRunner is Runner with Chromium. An image that is named must bring its own.
func (s Store) BrowserRunner(ctx context.Context, name string) (Image, error) {
	if name != "" {
		return s.get(ctx, name)
	}
	return s.target(ctx, "browser", "the runner image with a browser")
}

// target builds a stage of runner/Dockerfile.
func (s Store) target(ctx context.Context, stage, about string) (Image, error) {
	entrypoint, err := readEntrypoint()
	if err != nil {
		return Image{}, err
	}
	b := build{
		about:      about,
		dockerfile: runner.Dockerfile,
		target:     stage,
		entrypoint: entrypoint,
		// An engine without NAT, or a proxy on the machine's loopback, is out of a bridged build's reach.
		network: "host",
		cure:    "check that the engine reaches its image and package registries; where it cannot, name other base images in " + basesVariable,
	}
	bases, err := configuredBases()
	if err != nil {
		return Image{}, err
	}
	for _, name := range runnerBases() {
		if bases[name] == "" {
			continue
		}
		base, err := s.get(ctx, bases[name])
		if err != nil {
			return Image{}, err
		}
		b.args = append(b.args, buildArg{baseArgument(name), base.ID})
	}
	return s.build(ctx, b)
}

// Derive returns base with the runner's entrypoint, user and Node added.
func (s Store) Derive(ctx context.Context, runnerImage Image, base string) (Image, error) {
	from, err := s.get(ctx, base)
	if err != nil {
		return Image{}, err
	}
	return s.build(ctx, build{
		about:      "a runner from " + base,
		dockerfile: runner.Derived,
		args:       []buildArg{{"RUNNER", runnerImage.ID}, {"BASE", from.ID}},
		network:    "none",
		cure:       "`image` must be a Linux image with glibc 2.28 or later and libstdc++, such as a Debian or Ubuntu one, not Alpine",
	})
}

// AddBrowser returns an image from Derive with the Chromium of one from BrowserRunner.
func (s Store) AddBrowser(ctx context.Context, browser, derived Image) (Image, error) {
	return s.build(ctx, build{
		about:      "the browser into that image",
		dockerfile: runner.Browser,
		args:       []buildArg{{"BROWSER", browser.ID}, {"BASE", derived.ID}},
		network:    "none",
		cure: "with `browser`, `image` must have glibc 2.36 or later, as Debian 12 and Ubuntu 24.04 do, " +
			"and a `runner-image` must be one that was built with `--target browser`",
	})
}

// get pulls an image unless the engine has it.
func (s Store) get(ctx context.Context, name string) (Image, error) {
	if image, found, err := s.find(ctx, name); found || err != nil {
		return image, err
	}
	s.Log.Step("Pulling %s", name)
	auth, err := s.Engine.Login(name)
	if err == nil {
		err = s.follow(s.Engine.ImagePull(ctx, name, imagetypes.PullOptions{RegistryAuth: auth}))
	}
	if err != nil {
		return Image{}, failure(ctx, "pulling %s: %w; check its name and, if it is private, `docker login`", name, err)
	}
	image, _, err := s.find(ctx, name)
	return image, err
}

func (s Store) find(ctx context.Context, name string) (Image, bool, error) {
	info, err := s.Engine.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return Image{}, false, nil
	}
	if err != nil {
		return Image{}, false, failure(ctx, "looking for the image %s: %w", name, err)
	}
	return Image{Name: name, ID: info.ID}, true, nil
}

// readEntrypoint reads the Linux binary that is installed beside this one.
func readEntrypoint() ([]byte, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, fmt.Errorf("finding this program's folder: %w", err)
	}
	binary, err := os.ReadFile(filepath.Join(filepath.Dir(self), filepath.Base(contract.Entrypoint)))
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings, "%w: keep the two programs that `make build` makes in one folder, or set `runner-image`", err)
	}
	return binary, nil
}

// failure blames the engine, unless the run was stopped.
func failure(ctx context.Context, format string, args ...any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return contract.Failf(contract.CauseEngine, format, args...)
}
