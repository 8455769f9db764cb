package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// registry is an npm registry with one version of Claude Code, whose program is a script.
type registry struct {
	*httptest.Server
	downloads atomic.Int32
}

const registryVersion = "9.9.9"

func newRegistry(t *testing.T, script string) *registry {
	t.Helper()
	const manifest = `"name":"@anthropic-ai/claude-code","version":"` + registryVersion + `","bin":{"claude":"bin/claude.exe"}`
	var tarball bytes.Buffer
	zip := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zip)
	for name, content := range map[string]string{"package.json": "{" + manifest + "}", "bin/claude.exe": "#!/bin/sh\n" + script} {
		must(t, archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o700, Size: int64(len(content))}))
		_, err := io.WriteString(archive, content)
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zip.Close())

	r := &registry{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, ".tgz") {
			r.downloads.Add(1)
			_, _ = w.Write(tarball.Bytes())
			return
		}
		fmt.Fprintf(w, `{"name":"@anthropic-ai/claude-code","versions":{%q:{%s,"dist":{"tarball":"http://%s/claude.tgz"}}}}`,
			registryVersion, manifest, request.Host)
	}))
	t.Cleanup(r.Close)
	return r
}

// sealWithRegistry returns a sandbox whose npm reaches r through the proxy port.
func sealWithRegistry(t *testing.T, r *registry, agents string, flags ...string) sandbox {
	t.Helper()
	rule, err := hostfilter.ParseRule(r.Listener.Addr().String())
	must(t, err)
	proxy := egress.New(egress.Config{Policy: hostfilter.Policy{Private: []hostfilter.Rule{rule}}})
	return seal(t, sandboxOptions{
		flags:     append(flags, "-v", agents+":"+contract.SharedAgentsDir),
		configure: contract.Configure{Env: []string{"NPM_CONFIG_REGISTRY=" + r.URL, "NO_PROXY=", "no_proxy="}},
		ports:     map[int]http.Handler{contract.ProxyPort: proxy},
	})
}

func TestTwoSandboxesInstallOnce(t *testing.T) {
	t.Parallel()
	r, agents := newRegistry(t, "echo works"), mountable(t)
	first, second := sealWithRegistry(t, r, agents), sealWithRegistry(t, r, agents)
	first.sh("mkdir -p " + contract.SharedAgentsDir + "/.partial/left-by-a-killed-run")
	release := contract.AgentRelease{Name: "claude-code", Version: registryVersion}

	a, b := first.call(contract.OpInstallAgent, release), second.call(contract.OpInstallAgent, release)

	for _, exit := range []contract.Exit{first.follow(a, nil), second.follow(b, nil)} {
		if exit != (contract.Exit{}) {
			t.Errorf("exit = %+v, want success", exit)
		}
	}
	if got := r.downloads.Load(); got != 1 {
		t.Errorf("downloads = %d, want 1", got)
	}
	got := second.sh(`cd ` + contract.SharedAgentsDir + `; ls -A . /tmp; find . ! -perm -o=r -o -name 'left-by*'; */node_modules/.bin/claude`)
	if want := ".:\nclaude-code-9.9.9\n\n/tmp:\nworks"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestFailedInstallSaysWhyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := sealWithRegistry(t, newRegistry(t, "echo no binary for this platform; exit 1"), mountable(t))
	for version, reason := range map[string]string{"1.0.0": "No matching version", registryVersion: "no binary for this platform"} {
		exit := s.follow(s.call(contract.OpInstallAgent, contract.AgentRelease{Name: "claude-code", Version: version}), nil)
		wantText(t, exit.Error, "installing Claude Code "+version, reason)
	}
	if left := s.sh("ls -A " + contract.SharedAgentsDir); left != "" {
		t.Errorf("left behind: %s", left)
	}
}
