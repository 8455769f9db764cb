package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/glovebox/glovebox/internal/dev/cluster"
	"github.com/glovebox/glovebox/internal/dev/runnerimage"
	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/kubernetes"
	"github.com/glovebox/glovebox/internal/settings"
)

const podRounds = 7

// benchKubernetes shows what a sandbox costs on a cluster, and what a worker needs for each run.
func benchKubernetes(ctx context.Context, dir string) (err error) {
	node, err := cluster.Start(ctx)
	if errors.Is(err, cluster.ErrUnavailable) {
		fmt.Printf("\nKubernetes is left out, since %v\n", err)
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Stop()) }()
	binary, err := filepath.Abs("bin/glovebox")
	if err != nil {
		return err
	}
	image, err := runnerimage.Name(binary, append(engineEnv(), "XDG_STATE_HOME="+dir, "XDG_CACHE_HOME="+dir))
	if err != nil {
		return err
	}
	if err := errors.Join(node.LoadImage(ctx, image), os.Setenv("KUBECONFIG", node.Kubeconfig)); err != nil {
		return err
	}
	if err := comparePodStarts(ctx, node, image); err != nil {
		return err
	}
	return measureWorker(ctx, dir, node, image)
}

func comparePodStarts(ctx context.Context, node *cluster.Cluster, image string) error {
	config, err := clientcmd.BuildConfigFromFlags("", node.Kubeconfig)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	backend := kubernetes.NewBackend(settings.Backend{}, nil)
	defer backend.Close()
	if _, err := backend.Images(ctx, sandbox.ImageRequest{RunnerImage: image}); err != nil {
		return err
	}
	ours := func(ctx context.Context) (sample, error) {
		start := time.Now()
		box, err := sandbox.Start(ctx, backend, sandbox.Spec{Image: image, Run: "bench", Lifetime: time.Minute, Memory: 1 << 30})
		if err != nil {
			return sample{}, err
		}
		return sample{time: time.Since(start)}, box.Close()
	}
	bare := barePod{client: client, pods: config.Host + "/api/v1/namespaces/default/pods", image: image}
	fmt.Println("\nUntil a sandbox answers on its pipe, beside a pod of the same image until it is running (the aim is at most 1.5 ×)")
	return compare(ctx, podRounds, contender{"a bare pod", bare.start}, contender{"a sandbox", ours})
}

// barePod is a pod of one container that sleeps. It is made without kubectl, whose own start would count against it.
type barePod struct {
	client      *http.Client
	pods, image string
}

func (p barePod) start(ctx context.Context) (sample, error) {
	name := "bare-" + strings.ToLower(rand.Text()[:8])
	manifest := fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"containers": [{"name": "bare", "image": %q, "command": ["sleep", "60"]}]}}`, name, p.image)
	start := time.Now()
	if err := p.requestUntil(ctx, http.MethodPost, "", manifest, name); err != nil {
		return sample{}, err
	}
	if err := p.requestUntil(ctx, http.MethodGet, "?watch=true&timeoutSeconds=120&fieldSelector=metadata.name="+name, "", `"phase":"Running"`); err != nil {
		return sample{}, err
	}
	return sample{time: time.Since(start)}, p.requestUntil(ctx, http.MethodDelete, "/"+name+"?gracePeriodSeconds=0", "", name)
}

// requestUntil reads the answer to a request until a line has the wanted text.
func (p barePod) requestUntil(ctx context.Context, method, suffix, body, wanted string) error {
	request, err := http.NewRequestWithContext(ctx, method, p.pods+suffix, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	succeeded := response.StatusCode < http.StatusBadRequest
	for lines := bufio.NewScanner(response.Body); succeeded && lines.Scan(); {
		if strings.Contains(lines.Text(), wanted) {
			return nil
		}
	}
	return fmt.Errorf("%s %s answered %s, without %s", method, request.URL, response.Status, wanted)
}
