package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// npmMirror is a registry's handler for one release of a package, whose program has the package's name.
func npmMirror(t *testing.T, name, version, program string) http.HandlerFunc {
	manifest := fmt.Sprintf(`"name": %q, "version": %q, "bin": {%[1]q: "index.js"}`, name, version)
	var tarball bytes.Buffer
	zip := gzip.NewWriter(&tarball)
	_, err := zip.Write(tarOf(t, files{"package/package.json": "{" + manifest + "}", "package/index.js": program}))
	must(t, err)
	must(t, zip.Close())
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			_, _ = w.Write(tarball.Bytes())
			return
		}
		fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": %q}, "versions": {%[2]q: {%[3]s, "dist": {"shasum": "%[5]x", "tarball": "http://%[4]s/%[1]s/-/%[1]s-%[2]s.tgz"}}}}`,
			name, version, manifest, r.Host, sha1.Sum(tarball.Bytes()))
	}
}

// privatePNPM is an npm registry with one release of a stand-in for pnpm. The engine's
// volume of tools is shared, so that is of a series which no other run asks for.
type privatePNPM struct {
	*loopbackSite
	series    string
	downloads atomic.Int32
	// requested gets a value for each download, which then waits until release is called.
	requested chan struct{}
	release   func()
}

func newPrivatePNPM(t *testing.T) *privatePNPM {
	released := make(chan struct{})
	p := &privatePNPM{series: fmt.Sprint(1000 + rand.N(100_000_000)), requested: make(chan struct{}, 100), release: sync.OnceFunc(func() { close(released) })}
	version := p.series + ".0.7"
	serve := npmMirror(t, "pnpm", version, "#!/bin/sh\necho "+version)
	p.loopbackSite = newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			p.downloads.Add(1)
			p.requested <- struct{}{}
			<-released
		}
		serve(w, r)
	})
	t.Cleanup(func() {
		p.release()
		dockerCLI(t, "run", "--rm", "--network", "none", "-v", docker.ToolsVolume+":/tools", "--workdir", "/tools", "--entrypoint", "sh", actionImage,
			"-c", fmt.Sprintf("rm -rf pnpm-%s .locks/pnpm-%[1]s .choices/pnpm@%s*", version, p.series))
	})
	return p
}

func TestAToolIsInstalledOnceByTwoRunsAfterOneWasKilled(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	mirror := newPrivatePNPM(t)
	w.env = []string{"NPM_CONFIG_REGISTRY=" + mirror.URL}
	run := func() *process {
		return w.shell("pnpm --version; touch "+contract.SharedToolsDir+"/mine || true", "--tools", "pnpm@"+mirror.series)
	}

	killed := run().Until("Downloading")
	<-mirror.requested
	killed.signal(os.Kill)
	first := run().Until("Downloading")
	<-mirror.requested
	second := run().Until("Waiting for another run")
	mirror.release()

	for _, p := range []*process{first, second} {
		contains(t, "the output", p.Succeeds().Result().ChangesSummary, mirror.series+".0.7", "Read-only file system")
	}
	equal(t, "downloads", mirror.downloads.Load(), 2)
	before := mirror.connections.Load()
	lacks(t, "a later run's log", run().Succeeds().Text(), "Installing")
	equal(t, "connections to the mirror", mirror.connections.Load(), before)
	equal(t, "the volume's label", dockerCLI(t, "volume", "inspect", "--format", `{{index .Labels "dev.glovebox.cache"}}`, docker.ToolsVolume), "tools")
}

func TestOnlyTheNearestReleaseOfTheSeriesStandsIn(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	mirror := newPrivatePNPM(t)
	mirror.release()
	w.env = []string{"NPM_CONFIG_REGISTRY=" + mirror.URL}

	p := w.shell("pnpm --version", "--tools", "pnpm@"+mirror.series+".0.5").Succeeds()
	p.Logs("pnpm "+mirror.series+".0.5, which is not to be had", "the nearest in its series")
	equal(t, "the version", p.Result().ChangesSummary, mirror.series+".0.7")

	w.run("--tools", "pnpm@999", "Fix it.").Fails(contract.CauseSetup, "`tools` calls for pnpm 999", "has no such release", mirror.series, "`image`")
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestAChannelThatFailsIsNamedWithItsCure(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	channel := newLoopbackSite(t, http.NotFound)
	w.env = []string{"MAMBA_CHANNEL_ALIAS=" + channel.URL}

	w.shell("true", "--tools", "php@5").Fails(contract.CauseSetup, "PHP 5", "conda-forge could not be asked", "MAMBA_CHANNEL_ALIAS")

	if channel.connections.Load() == 0 {
		t.Error("the mirror of conda-forge was not asked")
	}
}

func TestAMirrorIsNamedOnce(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	npm := newLoopbackSite(t, npmMirror(t, "greet", "1.0.0", "#!/usr/bin/env node\nconsole.log('hello from the mirror')"))
	pip := newLoopbackSite(t, sayReached)
	w.env = []string{
		"npm_config_registry=" + strings.Replace(npm.URL, "//", "//ada:lovelace@", 1),
		"PIP_INDEX_URL=" + pip.URL, "GOPROXY=https://operator.test", "GOFLAGS=-mod=vendor",
	}

	p := w.shell("npm install --global --no-audit greet; greet; curl -s $PIP_INDEX_URL || echo no pip; env", "--allow-hosts", "npm", "--env", "GOPROXY=off").Succeeds()

	output := p.Logs("NPM_CONFIG_REGISTRY has a login").Result().ChangesSummary
	contains(t, "the output", output, "hello from the mirror", "no pip", "PIP_INDEX_URL="+pip.URL, "GOPROXY=off")
	lacks(t, "the log", p.Text(), "lovelace", "GOFLAGS")
	equal(t, "connections to a mirror that `allow-hosts` leaves out", pip.connections.Load(), 0)
}
