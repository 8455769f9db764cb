package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/cluster"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestPodsServeTheBotAndItsWorkerSweepsThemUp(t *testing.T) {
	w := newBotWorld(t, "")
	s := inPods(w.world)
	w.defaults = "backend: kubernetes, runner-image: '" + s.image + "', namespace: " + s.namespace + ", cpus: 1, memory: 1GiB, verify: 'grep edited notes.txt'"
	w.shell("echo $((6 * 7)) is printed; sleep 600", s.flags()...).Until("42 is printed").signal(os.Kill)
	pollUntil(t, "the killed run's pod has ended", func() bool { return len(s.pods("--field-selector", "status.phase=Succeeded")) == 1 })
	b := w.serve()
	pollUntil(t, "the idle worker has swept up that pod", func() bool { return len(s.pods()) == 0 })

	b.hears(w.newIssue(), "/agent run edit")

	equal(t, "the status", b.await("run reported", 1)[0].Status, "success")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
	contains(t, "the pull request", w.OnlyPull().Body, "**Verified**")
	pollUntil(t, "no pod is left", func() bool { return len(s.pods()) == 0 })
}

func TestPodsRunInAnotherImage(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	s := inPods(w)
	image := "glovebox-test/" + s.namespace + ":" + strings.TrimPrefix(filepath.Base(binDir), "glovebox-e2e-")
	dockerCLI(t, "tag", baseImage(t, "debian"), image)
	t.Cleanup(func() { dockerCLI(t, "rmi", image) })
	must(t, s.LoadImage(t.Context(), image))

	p := w.shell(`! command -v gcc && node -p 'os.userInfo().username' > user.txt`, s.flags("--image", image)...).Succeeds()

	contains(t, "the patch", p.Patch(), "+agent")
	w.shell("true", s.flags("--image", cluster.Busybox)...).Fails(contract.CauseEngine, "glibc")
	s.wantNoPods()
}

func TestPodOfAKilledRunEndsAndIsSwept(t *testing.T) {
	w := newWorld(t, files{"private.txt": "words of the repository\n"})
	s := inPods(w)
	const script = "for to in /dev/termination-log " + contract.TerminationLog + " /proc/1/fd/1 /proc/1/fd/2; do cp private.txt $to || true; done; cat private.txt; sleep 600"

	w.shell(script, s.flags()...).Until("words of the repository").signal(os.Kill)

	pollUntil(t, "the pod has ended", func() bool { return len(s.pods("--field-selector", "status.phase=Succeeded")) == 1 })
	pod := s.pods()[0]
	lacks(t, "the pod", s.kubectl("get", "pod", pod, "--output", "yaml"), "words of", modelKey, w.Token)
	equal(t, "its log", s.kubectl("logs", pod, "--all-containers"), "")
	w.glovebox(append([]string{"check"}, s.flags("--verify", "test -f private.txt")...)...).Succeeds()
	s.wantNoPods()
}

func TestPodThatIsEvictedGivesThatAsTheCause(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	s := inPods(w)
	p := w.shell("cat date.txt; sleep 600", s.flags()...).Until("2025")

	s.evict(s.pods()[0])

	p.Fails(contract.CauseEngine, "was evicted")
	s.wantNoPods()
}

func TestPodThatIsEvictedAsItStartsIsReplaced(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	s := inPods(w)
	// No node has this label yet, so the first pod cannot start.
	label := s.namespace + "=ready"
	p := w.shell("echo 2026 > date.txt", s.flags("--node-selector", label)...).Until("no node suits")

	s.evict(s.pods()[0])
	p.Until("Starting another pod, because the sandbox's pod was evicted")
	s.kubectl("label", "nodes", "--all", label)

	contains(t, "the patch", p.Succeeds().Patch(), "+2026")
	s.wantNoPods()
}

func TestPodsAreRemovedByThePostStep(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	s := inPods(w)
	step := w.Step(inputs{"agent": "command", "prompt": "cat date.txt; sleep 600", "backend": "kubernetes", "runner-image": s.image, "cpus": "1"})
	step.Env = w.env
	p := w.action(step).Until("2025")

	state, err := step.PostEnv()
	must(t, err)
	post := *step
	post.Env = append(state, w.env...)
	w.native("glovebox-post", &post).Succeeds()

	p.Fails(contract.CauseEngine, "was deleted")
	s.wantNoPods()
}

func TestPodsThatCannotBeHadGiveTheCauseAndACure(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	s := inPods(w)
	run := func(flags ...string) *process { return w.shell("true", s.flags(flags...)...) }

	run("--packages", "jq").Fails(contract.CauseSettings, "name an `image` that has jq")
	run("--filesystem", "read-write").Fails(contract.CauseSettings, "which a pod cannot see")
	run("--keep").Fails(contract.CauseSettings, "only the Docker back end can keep")
	run("--browser", "--image", "debian:12").Fails(contract.CauseSettings, "--target browser")
	w.shell("true", "--backend", "kubernetes").Fails(contract.CauseSettings, "`runner-image` must name one")
	run("--namespace", "default").Fails(contract.CauseEngine, "give that account a role in the namespace default")
	run("--node-selector", "pool=none").Until("no node suits").signal(os.Interrupt).Fails(contract.CauseCancelled)

	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	host := registry.Listener.Addr().String()
	share, err := s.ShareWithNode(host)
	must(t, err)
	defer share.Close()
	run("--image", host+"/missing:1").Fails(contract.CauseEngine, "cannot pull the image "+host+"/missing:1")

	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=baseline")
	run().Fails(contract.CauseEngine, "pod-security.kubernetes.io/enforce=privileged")
	s.kubectl("label", "namespace", s.namespace, "--overwrite", "pod-security.kubernetes.io/enforce=privileged")
	run().Succeeds()

	s.kubectl("create", "quota", "none", "--hard", "pods=0")
	s.kubectl("wait", "quota/none", "--for", "jsonpath={.status.hard.pods}=0")
	run().Fails(contract.CauseEngine, "raise the quota")
	s.wantNoPods()
}
