package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	"github.com/glovebox/glovebox/internal/dev/cluster"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	chartDir     = "../../../runner/chart"
	chartRelease = "glovebox"
	workerPods   = "app.kubernetes.io/component=worker"
	receiverPods = "app.kubernetes.io/component=receiver"
)

// helmRelease is an installation of the chart, in namespaces of the test's own.
type helmRelease struct {
	t                    *testing.T
	cluster              *cluster.Cluster
	namespace, sandboxes string
	valuesFile           string
}

// newHelmRelease prepares a release with the required values. It installs nothing yet.
func newHelmRelease(t *testing.T, image string) *helmRelease {
	c := cluster.Shared(t)
	r := &helmRelease{t: t, cluster: c, namespace: c.Namespace(t), valuesFile: filepath.Join(t.TempDir(), "values.yml")}
	r.sandboxes = r.namespace + "-sandboxes"
	must(t, os.WriteFile(r.valuesFile, fmt.Appendf(nil, `
image: %[1]s
owners: [acme]
secrets: {app: app, database: database}
sandboxes: {runnerImage: %[1]s, namespace: %[2]s}
receivers: {replicas: 1, resources: {requests: {cpu: 100m}}}
workers: {resources: {requests: {cpu: 100m}}}
`, image, r.sandboxes), 0o600))
	t.Cleanup(func() {
		ctx := context.Background()
		if t.Failed() {
			logs, _ := c.Kubectl(ctx, "logs", "--namespace", r.namespace, "--selector", "app.kubernetes.io/name=glovebox", "--prefix", "--tail", "20")
			sandboxes, _ := c.Kubectl(ctx, "get", "pods,events", "--namespace", r.sandboxes)
			t.Logf("the bot's pods say:\n%s\nin the sandboxes' namespace:\n%s", logs, sandboxes)
		}
		_, uninstallErr := c.Helm(ctx, "uninstall", chartRelease, "--namespace", r.namespace, "--ignore-not-found")
		_, deleteErr := c.Kubectl(ctx, "delete", "pods", "--all", "--namespace", r.namespace, "--grace-period", "1")
		must(t, errors.Join(uninstallErr, deleteErr))
	})
	return r
}

// tryUpgrade installs or upgrades the release, with these flags over its values.
func (r *helmRelease) tryUpgrade(flags ...string) (string, error) {
	args := []string{"upgrade", "--install", chartRelease, chartDir, "--namespace", r.namespace, "--values", r.valuesFile}
	return r.cluster.Helm(r.t.Context(), append(args, flags...)...)
}

func (r *helmRelease) upgrade(flags ...string) {
	r.t.Helper()
	_, err := r.tryUpgrade(flags...)
	must(r.t, err)
}

func (r *helmRelease) tryKubectl(namespace string, args ...string) (string, error) {
	out, err := r.cluster.Kubectl(r.t.Context(), append([]string{"--namespace", namespace}, args...)...)
	return strings.TrimSpace(out), err
}

func (r *helmRelease) kubectl(namespace string, args ...string) string {
	r.t.Helper()
	out, err := r.tryKubectl(namespace, args...)
	must(r.t, err)
	return out
}

// share lets the bot's pods reach a server of the test's at a loopback address.
func (r *helmRelease) share(address string, server net.Addr) {
	share := r.cluster.Share(r.namespace, address, server)
	r.t.Cleanup(func() { must(r.t, share.Close()) })
}

// connect gives the release the world's GitHub and App, and a PostgreSQL database.
func (r *helmRelease) connect(w *botWorld) {
	github, err := net.ResolveTCPAddr("tcp", strings.TrimPrefix(w.GitHub.URL, "http://"))
	must(r.t, err)
	r.share(github.String(), github)
	r.kubectl(r.namespace, "create", "secret", "generic", "app", "--from-literal", "app-id="+strconv.FormatInt(w.app.ID, 10),
		"--from-literal", "webhook-secret="+w.app.WebhookSecret, "--from-literal", "private-key="+string(w.app.PrivateKey))

	const postgresInPod = "127.0.0.1:5432"
	database, err := url.Parse(databasetest.Postgres(r.t))
	must(r.t, err)
	r.share(postgresInPod, &net.UnixAddr{Net: "unix", Name: filepath.Join(database.Query().Get("host"), ".s.PGSQL.5432")})
	database.Host = postgresInPod
	database.RawQuery = ""
	r.kubectl(r.namespace, "create", "secret", "generic", "database", "--from-literal", "url="+database.String())
}

// serviceURL waits until the release's Service has a ready pod, and returns an address of that pod for this process.
// The node has no kube-proxy that would route the Service's own address.
func (r *helmRelease) serviceURL() string {
	const firstReady = `jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].addresses[0]}:{.items[*].ports[0].port}`
	var address string
	pollUntil(r.t, "the Service has a ready pod", func() bool {
		address, _ = r.tryKubectl(r.namespace, "get", "endpointslices", "--selector", "kubernetes.io/service-name="+chartRelease, "--output", firstReady)
		return address != "" && !strings.HasPrefix(address, ":")
	})
	relay, err := r.cluster.Reach(address)
	must(r.t, err)
	r.t.Cleanup(func() { relay.Close() })
	return "http://" + relay.Addr().String()
}

// logs returns what the pods with a label have logged.
func (r *helmRelease) logs(selector string) string {
	out, _ := r.tryKubectl(r.namespace, "logs", "--selector", selector, "--tail", "-1", "--ignore-errors") // a pod may be starting or ending
	return out
}

func (r *helmRelease) sandboxPods() []string {
	return strings.Fields(r.kubectl(r.sandboxes, "get", "pods", "--output", "name"))
}

// chartImage builds one small image that serves as both the bot's and the runner, so that the node loads only one.
func chartImage(t *testing.T) string {
	c := cluster.Shared(t)
	dir := entrypointContext(t)
	compile := exec.Command("go", "build", "-trimpath", "-o", filepath.Join(dir, "glovebox-bot"), "-ldflags", "-s", "../../../cmd/glovebox-bot")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0")
	start(t, compile).Succeeds()

	image := "glovebox-test-" + strings.ToLower(rand.Text()[:10]) + ":chart"
	build := exec.Command("docker", "build", "--network", "none", "--force-rm", "--tag", image, "--file", "-", dir)
	build.Env = append(machineEnv(), "DOCKER_BUILDKIT=0")
	build.Stdin = strings.NewReader(fmt.Sprintf(`FROM %[1]s
COPY glovebox-bot /usr/local/bin/
COPY glovebox-entrypoint %[2]s
RUN ln -sf %[2]s /usr/local/bin/ && %[2]s prepare-image
USER 1000:1000
ENTRYPOINT [%[2]q]`, actionImage, contract.Entrypoint))
	start(t, build).Succeeds()
	defer dockerCLI(t, "image", "rm", image)
	must(t, c.LoadImage(t.Context(), image))
	return image
}
