package e2e

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
)

// goModule is a Go module proxy's handler for example.test/greet v1.0.0.
func goModule(t *testing.T) http.HandlerFunc {
	const module, goMod = "example.test/greet", "module example.test/greet\n"
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	file, err := zw.Create(module + "@v1.0.0/go.mod")
	must(t, err)
	_, err = io.WriteString(file, goMod)
	must(t, err)
	must(t, zw.Close())
	content := files{".info": `{"Version": "v1.0.0"}`, ".mod": goMod, ".zip": archive.String()}
	return func(w http.ResponseWriter, r *http.Request) {
		if body, ok := content[strings.TrimPrefix(r.URL.Path, "/"+module+"/@v/v1.0.0")]; ok {
			_, _ = io.WriteString(w, body)
		} else {
			http.NotFound(w, r)
		}
	}
}

// Go sends nothing for a loopback address through a proxy, so the servers get
// names, which only the Action's own container can be given.
func TestPackagesComeThroughTheGateway(t *testing.T) {
	w := newWorld(t, files{
		"package.json": `{"dependencies": {"greet": "1.0.0"}}`,
		"go.mod":       "module example.test/app\n\ngo 1.21\n\nrequire example.test/greet v1.0.0\n",
		".gitignore":   "node_modules\npackage-lock.json\ngo.sum\n",
	})
	npm := newLoopbackSite(t, npmPackage(t, "greet", "1.0.0", `console.log("hello from npm")`))
	proxy := newLoopbackSite(t, goModule(t))
	unlisted := newLoopbackSite(t, sayReached)
	offList := "unlisted.test:" + unlisted.port

	p := w.actionInDocker(w.Step(inputs{
		"agent": "command", "publish": "summary", "image": baseImage(t, "go"),
		"env": "NPM_CONFIG_REGISTRY=http://npm.test:" + npm.port + "\nGOPROXY=http://go.test:" + proxy.port + "\nGOSUMDB=off",
		// A range lifts the ban on loopback, and puts no host on the list: the manifests must.
		"allow-private": "127.0.0.0/8",
		"prompt": `
			npm install --silent --no-audit
			node -e 'require("greet")'
			go mod download
			cat "$(go env GOMODCACHE)/example.test/greet@v1.0.0/go.mod"
			node -e 'fetch("http://` + offList + `").then((reply) => console.log(reply.status), () => console.log("refused"))'
			(exec 3<>/dev/tcp/127.0.0.1/` + unlisted.port + `) 2>/dev/null || echo no way round the proxy`,
	}), "--add-host", "npm.test:127.0.0.1", "--add-host", "go.test:127.0.0.1", "--add-host", "unlisted.test:127.0.0.1").Succeeds()

	equal(t, "the output", p.Result().ChangesSummary, "hello from npm\nmodule example.test/greet\nrefused\nno way round the proxy")
	equal(t, "refused hosts", p.Result().RefusedHosts, []string{offList})
	contains(t, "the summary", p.Summary(), "allow-hosts: |\n  auto\n  "+offList)
	equal(t, "connections to the host off the list", unlisted.connections.Load(), 0)
}

func TestNetworkPolicies(t *testing.T) {
	t.Parallel()
	// Once resolved, localhost could only be refused as loopback: a refusal by the list shows that it was not.
	const offList, loopback = "it is not on the list of allowed hosts", "its address is loopback"
	for name, c := range map[string]struct {
		flags           string // SITE stands for the test's server
		reason, setting string // of a refusal
	}{
		"off the list":         {"", offList, "allow-hosts"},
		"listed but private":   {"--allow-hosts SITE", loopback, "allow-private"},
		"allow-private":        {"--allow-private SITE", "", ""},
		"none":                 {"--network none", "network is none", "allow-hosts"},
		"full":                 {"--network full", loopback, "allow-private"},
		"full + allow-private": {"--network full --allow-private SITE", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": ""})
			site := newLoopbackSite(t, sayReached)
			address := "localhost:" + site.port

			// Plain HTTP, then CONNECT.
			p := w.shell("for how in --no-proxytunnel --proxytunnel; do curl -sS --noproxy '' $how http://"+address+" || true; done",
				strings.Fields(strings.ReplaceAll(c.flags, "SITE", address))...).Succeeds()

			result := p.Result()
			if c.reason == "" {
				equal(t, "the output", result.ChangesSummary, "reached\nreached")
				equal(t, "refused hosts", result.RefusedHosts, nil)
				return
			}
			contains(t, "the output", result.ChangesSummary, c.reason, "403")
			p.Logs("--" + c.setting + " " + address)
			equal(t, "refused hosts", result.RefusedHosts, []string{address})
			equal(t, "connections", site.connections.Load(), 0)
		})
	}
}

func TestForwardPutsAServiceOnLocalhost(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	service, other := newLoopbackSite(t, sayReached), newLoopbackSite(t, sayReached)

	p := w.shell("curl -sS localhost:"+service.port+" 127.0.0.1:80; curl -s localhost:"+other.port+" || echo not forwarded",
		"--network", "none", "--forward", "127.0.0.1:"+service.port, "--forward", "80:127.0.0.1:"+service.port).Succeeds()

	equal(t, "the output", p.Result().ChangesSummary, "reached\nreached\nnot forwarded")
	equal(t, "connections to the other service", other.connections.Load(), 0)
}
