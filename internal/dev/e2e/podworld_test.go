package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/cluster"
	"github.com/glovebox/glovebox/internal/dev/runnerimage"
)

// leastRights are all that the manual asks for, for an account named worker.
const leastRights = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: worker}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: worker}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: worker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: worker}
subjects: [{kind: ServiceAccount, name: worker}]
`

// builtRunnerImage is the name of the runner image with this checkout's entrypoint and no agent.
var builtRunnerImage = sync.OnceValues(func() (string, error) { return runnerImageName() })

// runnerImageName returns the name of the image that a sandbox with these flags gets on Docker.
func runnerImageName(flags ...string) (string, error) {
	return runnerimage.Name(filepath.Join(binDir, "glovebox"), append(machineEnv(), "HOME="+binDir), flags...)
}

// podSpace is a namespace of a test's own, on a node that has the runner image.
type podSpace struct {
	*cluster.Cluster
	t         *testing.T
	namespace string
	image     string
}

func newPodSpace(t *testing.T) *podSpace {
	t.Helper()
	c := cluster.Shared(t)
	image, err := builtRunnerImage()
	must(t, err)
	must(t, c.LoadImage(t.Context(), image))
	// It is for back ends in this process, and the same for every test.
	must(t, os.Setenv("KUBECONFIG", c.Kubeconfig)) //nolint:usetesting // t.Setenv is not for parallel tests
	return &podSpace{Cluster: c, t: t, namespace: c.Namespace(t), image: image}
}

// inPods gives a world's programs the least rights in a new namespace, and a cache folder of their own.
func inPods(w *world) *podSpace {
	w.T.Helper()
	s := newPodSpace(w.T)
	must(w.T, s.Apply(w.T.Context(), s.namespace, leastRights))
	kubeconfig, err := s.KubeconfigFor(w.T.Context(), s.namespace, "worker")
	must(w.T, err)
	w.env = append(w.env, "KUBECONFIG="+kubeconfig, "XDG_CACHE_HOME="+w.T.TempDir())
	return s
}

// flags choose the back end. The pods ask for little, since all tests share one node.
func (s *podSpace) flags(more ...string) []string {
	return append([]string{"--backend", "kubernetes", "--runner-image", s.image, "--cpus", "1", "--memory", "2GiB"}, more...)
}

func (s *podSpace) kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.Kubectl(s.t.Context(), append([]string{"--namespace", s.namespace}, args...)...)
	must(s.t, err)
	return out
}

// pods lists the names of the namespace's pods that pass these further options.
func (s *podSpace) pods(options ...string) []string {
	s.t.Helper()
	return strings.Fields(s.kubectl(append([]string{"get", "pods", "--output", "jsonpath={.items[*].metadata.name}"}, options...)...))
}

// evict does to a pod what draining its node would.
func (s *podSpace) evict(pod string) {
	s.t.Helper()
	eviction := filepath.Join(s.t.TempDir(), "eviction.json")
	must(s.t, os.WriteFile(eviction, []byte(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`), 0o600))
	s.kubectl("create", "--raw", "/api/v1/namespaces/"+s.namespace+"/pods/"+pod+"/eviction", "--filename", eviction)
}

func (s *podSpace) wantNoPods() {
	s.t.Helper()
	equal(s.t, "the pods that are left", strings.Join(s.pods(), " "), "")
}
