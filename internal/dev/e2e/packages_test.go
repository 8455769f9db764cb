package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// ownBase builds an image from the Debian base and those lines, as a user might have for `image`.
func ownBase(t *testing.T, lines string) string {
	t.Helper()
	name := "glovebox-test-" + strings.ToLower(rand.Text()[:10])
	build := exec.Command("docker", "build", "--network", "none", "--tag", name, "-")
	build.Env = append(machineEnv(), "DOCKER_BUILDKIT=0")
	build.Stdin = strings.NewReader("FROM " + baseImage(t, "debian") + "\n" + lines)
	start(t, build).Succeeds()
	t.Cleanup(func() { dockerCLI(t, "image", "rm", "--no-prune", name) })
	return name
}

func TestPackagesGoIntoAnImageThatNeverHasANetwork(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	// The image names no mirror, and notes the interfaces that it sees when it is built on and when its apt runs.
	image := ownBase(t, `RUN rm -rf /etc/apt/sources.list* && echo 'DPkg::Pre-Invoke {"ls /sys/class/net >>/interfaces";};' >/etc/apt/apt.conf.d/note
ONBUILD RUN ls /sys/class/net >>/interfaces`)

	p := w.shell("hello; id -un; sort -u /interfaces", "--image", image, "--packages", "hello,libstdc++6").Succeeds()

	equal(t, "the output", p.Result().ChangesSummary, "Hello, world!\nagent\nlo")
	again := w.shell("hello", "--image", image, "--packages", "libstdc++6,Hello").Succeeds()
	lacks(t, "the log of a run with the same packages", again.Text(), "Building")
}

func TestPackagesThatCannotBeHadAreNamed(t *testing.T) {
	w := newWorld(t, files{"a": ""})

	// To apt, the first is a regular expression and the last an order to install hello.
	w.shell("true", "--packages", "hel.o,hello,no-such-package,hello+").
		Fails(contract.CauseSettings, "no package named hel.o or hello+ or no-such-package:", "`packages`")

	ubuntu := ownBase(t, `RUN printf 'ID=ubuntu\nVERSION_CODENAME=noble\n' >/etc/os-release`)
	w.shell("true", "--image", ubuntu, "--packages", "hello").Fails(contract.CauseSettings, ubuntu+" is not one", "an image of your own")
}

func TestBasePullIsTriedAgainOnlyIfThatMayHelp(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	serve := privateImage(t, "ada", "lovelace")
	var troubled atomic.Bool
	troubled.Store(true)
	registry := "127.0.0.1:" + newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "/absent/"):
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`)
		case strings.Contains(r.URL.Path, "/manifests/") && troubled.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			serve(w, r)
		}
	}).port
	login := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry, base64.StdEncoding.EncodeToString([]byte("ada:lovelace")))
	must(t, os.MkdirAll(filepath.Join(w.home, ".docker"), 0o700))
	must(t, os.WriteFile(filepath.Join(w.home, ".docker/config.json"), []byte(login), 0o600))

	w.env = []string{fmt.Sprintf("GLOVEBOX_BASE_IMAGES=debian=%s/absent", registry)}
	absent := w.shell("true").Fails(contract.CauseEngine, "pulling "+registry+"/absent", "check its name")
	lacks(t, "the log of a pull that cannot succeed", absent.Text(), "Trying again")

	p := w.shell("true", "--runner-image", registry+"/flaky").Until("Trying again in 1s")
	troubled.Store(false)

	p.Fails(contract.CauseEngine, "the image has no "+contract.Entrypoint) // It was pulled, and is no runner.
	dockerCLI(t, "image", "rm", "--no-prune", registry+"/flaky")
}
