package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// tarOf is an archive of executable files, the same bytes every time.
func tarOf(t *testing.T, content files) []byte {
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		must(t, tw.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content[name]))}))
		_, err := io.WriteString(tw, content[name])
		must(t, err)
	}
	must(t, tw.Close())
	return archive.Bytes()
}

// npmPackage is an npm registry's handler for one version of one package.
func npmPackage(t *testing.T, name, version, program string) http.HandlerFunc {
	manifest := fmt.Sprintf(`"name": %q, "version": %q, "bin": {"claude": "index.js"}`, name, version)
	var tarball bytes.Buffer
	zip := gzip.NewWriter(&tarball)
	_, err := zip.Write(tarOf(t, files{"package/package.json": "{" + manifest + "}", "package/index.js": program}))
	must(t, err)
	must(t, zip.Close())
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/" + name:
			fmt.Fprintf(w, `{"name": %q, "versions": {%q: {%s, "dist": {"tarball": "http://%s/package.tgz"}}}}`, name, version, manifest, r.Host)
		case "/package.tgz":
			_, _ = w.Write(tarball.Bytes())
		default:
			http.NotFound(w, r)
		}
	}
}

// dockerCLI returns what a docker command prints.
func dockerCLI(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// The engine's volume of agents is shared, so this installs a version that no
// other run asks for, and takes it out again.
func TestAgentIsInstalledOnce(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	version := fmt.Sprintf("0.0.%d", rand.N(1_000_000_000))
	t.Cleanup(func() {
		dockerCLI(t, "run", "--rm", "--network", "none", "-v", docker.AgentsVolume+":/agents", "--entrypoint", "rm", actionImage, "-rf", "/agents/claude-code-"+version)
	})
	serve := npmPackage(t, "@anthropic-ai/claude-code", version, `#!/bin/sh
		echo '{"type": "result", "subtype": "success", "result": "I am `+version+`."}'`)
	var downloads atomic.Int32
	bothBegun := make(chan struct{})
	mirror := newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		<-bothBegun
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			downloads.Add(1)
		}
		serve(w, r)
	})
	release := sync.OnceFunc(func() { close(bothBegun) })
	defer release()
	w.env = []string{"NPM_CONFIG_REGISTRY=" + mirror.URL}
	run := func(version string) *process { return w.run("--agent-version", version, "Who are you?") }

	first, second := run(version), run(version)
	first.Until("Installing")
	second.Until("Installing")
	release()
	for _, p := range []*process{first, second} {
		equal(t, "summary", p.Succeeds().Result().ChangesSummary, "I am "+version+".")
		equal(t, "version", p.Result().AgentVersion, version)
	}
	equal(t, "downloads", downloads.Load(), 1)

	before := mirror.connections.Load()
	lacks(t, "a later run's log", run(version).Succeeds().Text(), "Installing")
	equal(t, "connections to the mirror", mirror.connections.Load(), before)

	run("0.1.0").Fails(contract.CauseSetup, "check `agent-version`", "Claude Code 0.1.0", "No matching version")
}

// The mirror answers neither request until it has both, and has neither package.
func TestAgentAndToolsAreInstalledTogether(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	var both sync.WaitGroup
	both.Add(2)
	agentAsked := sync.OnceFunc(both.Done)
	toolAsked := sync.OnceFunc(both.Done)
	mirror := newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "claude-code"):
			agentAsked()
		case strings.Contains(r.URL.Path, "pnpm"):
			toolAsked()
		}
		both.Wait()
		http.NotFound(w, r)
	})
	defer agentAsked()
	defer toolAsked()
	w.env = []string{"NPM_CONFIG_REGISTRY=" + mirror.URL}

	w.run("--agent-version", "0.1.1", "--tools", "pnpm@1.2.3", "Go.").Fails(contract.CauseSetup, "`tools` calls for pnpm")
}
