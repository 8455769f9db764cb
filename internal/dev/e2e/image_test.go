package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func engineHasImage(name string) bool {
	return exec.Command("docker", "image", "inspect", name).Run() == nil
}

// baseImage is the "go" or "debian" base that `make setup` has made or pulled. No test pulls one.
func baseImage(t *testing.T, name string) string {
	t.Helper()
	dockerfile, err := os.ReadFile("../../../Dockerfile")
	must(t, err)
	official := regexp.MustCompile(`ARG ` + strings.ToUpper(name) + `_BASE=(\S+)`).FindSubmatch(dockerfile)[1]
	for _, image := range []string{"glovebox-base/" + name, string(official)} {
		if engineHasImage(image) {
			return image
		}
	}
	t.Fatalf("the engine has no %s base image: run `make setup`", name)
	return ""
}

func TestClaudeCodeRunsInAnImageWithNoNodeOrGit(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.Script(step{Shell: "command -v git /usr/bin/node /usr/local/bin/node > tools.txt; id -un >> tools.txt"}, step{Say: "Done."})

	w.run("--image", baseImage(t, "debian"), "--publish", "workspace", "Look.").Succeeds()

	equal(t, "tools.txt", w.Read("tools.txt"), "agent\n")
}

func TestRunnerRunsNodeAndPythonTests(t *testing.T) {
	w := newWorld(t, files{
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"sum.test.js":  `require("node:test")("sums", () => require("node:assert").equal(1 + 1, 2));`,
		"test_sum.py":  "import unittest\n\nclass Sum(unittest.TestCase):\n    def test_sum(self):\n        self.assertEqual(1 + 1, 2)\n",
		".gitignore":   "__pycache__\n",
	})

	p := w.shell("npm test && python -m unittest", "--network", "none").Succeeds()

	contains(t, "the output", p.Result().ChangesSummary, "pass 1", "Ran 1 test", "OK")
	equal(t, "files changed", p.Result().FilesChanged, []string{})
}

func TestRunnerImageReplacesTheBuiltOne(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	script := "ls " + contract.BuiltinAgentsDir + " 2>/dev/null || true"

	contains(t, "its agents", w.shell(script, "--runner-image", "glovebox-runner:dev").Succeeds().Result().ChangesSummary, "claude-code-")
	equal(t, "the built runner's agents", w.shell(script).Succeeds().Result().ChangesSummary, "")
	w.shell("true", "--runner-image", baseImage(t, "debian")).Fails(contract.CauseEngine, "`runner-image`", "`image`")
}

func TestBaseImagesAreTakenFromTheVariable(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	standIn := baseImage(t, "go")

	w.env = []string{"GLOVEBOX_BASE_IMAGES=" + localBases + ",go=" + standIn}
	p := w.shell("go env GOROOT", "--tools", "go").Succeeds().Logs("Using the image "+standIn, "Using Go 1.")
	equal(t, "Go's folder", p.Result().ChangesSummary, "/usr/local/go")

	w.env = []string{"GLOVEBOX_BASE_IMAGES=rusty=" + standIn}
	w.shell("true").Fails(contract.CauseSettings, "GLOVEBOX_BASE_IMAGES", "write NAME=IMAGE")
}

// privateImage is a registry's handler for an image of one file, and so without glibc.
func privateImage(t *testing.T, user, password string) http.HandlerFunc {
	const media = "application/vnd.docker."
	digest := func(blob string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(blob))) }
	describe := func(kind, blob string) string {
		return fmt.Sprintf(`{"mediaType": %q, "size": %d, "digest": %q}`, media+kind, len(blob), digest(blob))
	}
	layer := string(tarOf(t, files{"etc/os-release": "ID=tiny\n"}))
	config := fmt.Sprintf(`{"os": "linux", "architecture": %q, "config": {}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`, runtime.GOARCH, digest(layer))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": "%sdistribution.manifest.v2+json", "config": %s, "layers": [%s]}`,
		media, describe("container.image.v1+json", config), describe("image.rootfs.diff.tar", layer))
	blobs := files{"latest": manifest, digest(manifest): manifest, digest(config): config, digest(layer): layer}
	return func(w http.ResponseWriter, r *http.Request) {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		blob := blobs[path.Base(r.URL.Path)]
		w.Header().Set("Content-Type", media+"distribution.manifest.v2+json")
		w.Header().Set("Content-Length", fmt.Sprint(len(blob)))
		_, _ = io.WriteString(w, blob)
	}
}

func TestImageIsPulledWithTheLoginAndNeedsGlibc(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	registry := "127.0.0.1:" + newLoopbackSite(t, privateImage(t, "ada", "lovelace")).port
	image := registry + "/tiny"

	w.shell("true", "--image", image).Fails(contract.CauseEngine, "pulling "+image, "docker login")

	login := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry, base64.StdEncoding.EncodeToString([]byte("ada:lovelace")))
	must(t, os.MkdirAll(filepath.Join(w.home, ".docker"), 0o700))
	must(t, os.WriteFile(filepath.Join(w.home, ".docker/config.json"), []byte(login), 0o600))
	w.shell("true", "--image", image).Fails(contract.CauseEngine, image, "glibc", "not Alpine")
	dockerCLI(t, "image", "rm", image) // which shows that it was pulled
}
