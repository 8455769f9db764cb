package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/imagecache"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// probeMemory is the memory limit of the pod that tries an image.
const probeMemory = 256 << 20

// Images names the images of a run, which the nodes pull. It builds none, and refuses a request that would take a build.
func (b *Backend) Images(ctx context.Context, request sandbox.ImageRequest) (sandbox.Images, error) {
	runner := cmp.Or(request.RunnerImage, os.Getenv(sandbox.ReleasedRunnerVariable))
	if err := checkNeedsNoBuild(request, runner); err != nil {
		return sandbox.Images{}, err
	}
	if err := b.Connect(ctx); err != nil {
		return sandbox.Images{}, err
	}
	b.runnerImage.Store(&runner)
	if request.Log != nil {
		b.log.Store(request.Log) // Whoever asked for the run should see what its pods wait for.
	}
	images := sandbox.Images{Runner: runner, Project: cmp.Or(request.Base(), runner), Name: request.Base()}
	if images.Project == runner {
		return images, nil
	}
	// A tag may move, so an image that has passed is tried again the next day.
	today := time.Now().UTC().Format(time.DateOnly)
	tried := imagecache.Entry[string]{Topic: "pod-images", Key: []string{runner, images.Project}}
	if day, _ := tried.Load(); day != today {
		if err := b.tryImage(ctx, request.Run, images.Project); err != nil {
			return sandbox.Images{}, err
		}
		tried.Store(today)
	}
	return images, nil
}

// checkNeedsNoBuild refuses a request for which the Docker back end would build an image.
func checkNeedsNoBuild(request sandbox.ImageRequest, runner string) error {
	switch {
	case runner == "":
		return contract.Failf(contract.CauseSettings, "no image can be built on Kubernetes, so `runner-image` must name one that the cluster can pull: "+
			"take that of this release, or build it with `make runner-image` and push it")
	case len(request.Packages) > 0:
		return contract.Failf(contract.CauseSettings, "`packages` takes an image build, which Kubernetes cannot do: remove it, and name an `image` that has %s",
			strings.Join(request.Packages, ", "))
	case request.Browser && (request.RunnerImage == "" || request.Base() != ""):
		return contract.Failf(contract.CauseSettings, "on Kubernetes, `browser` works only in a `runner-image` that was built with `--target browser`: "+
			"name such a one, and leave out `image`")
	}
	return nil
}

// tryImage fails unless the cluster can pull an image, and the runner's Node starts in it.
func (b *Backend) tryImage(ctx context.Context, run, image string) error {
	box, err := sandbox.Start(ctx, b, sandbox.Spec{Image: image, Run: run, Lifetime: time.Minute, Memory: probeMemory, Runtime: b.settings.Runtime})
	if err != nil {
		return err
	}
	exit, err := box.Script(ctx, contract.HomeDir, contract.NodeDir+"/bin/node --version", func(contract.Event) {})
	if err == nil && exit.Code != 0 {
		err = contract.Failf(contract.CauseEngine, "the image %s cannot run an agent: `image` must be a Linux image with glibc 2.28 or later and libstdc++, "+
			"such as a Debian or Ubuntu one, not Alpine (%.300s)", image, strings.TrimSpace(exit.Message))
	}
	return errors.Join(err, box.Close())
}
