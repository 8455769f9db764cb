package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// gitServer serves the world's checkout as /git/lib.git, and would take a push.
func (w *world) gitServer() http.Handler {
	root := w.T.TempDir()
	w.Git("init", "--quiet", "--bare", "--initial-branch", "main", root+"/lib.git")
	w.Git("-C", root+"/lib.git", "config", "http.receivepack", "true")
	tree := w.Git("-C", root+"/lib.git", "hash-object", "-w", "-t", "tree", os.DevNull)
	w.Git("-C", root+"/lib.git", "update-ref", "refs/heads/main", w.Git("-C", root+"/lib.git", "commit-tree", "-m", "git installed it", tree))
	git, err := exec.LookPath("git")
	must(w.T, err)
	return &cgi.Handler{Path: git, Root: "/git", Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
}

// commit adds files to the checkout as tracked ones.
func (w *world) commit(content files) {
	w.Write(content)
	w.Git("add", "--all", "--force")
	w.Git("commit", "--quiet", "--message", "Add files")
}

func TestPrivatePackagesInstallWithTheTokenOutside(t *testing.T) {
	w := newWorld(t, files{".gitignore": "node_modules\n*lock*\ngo.sum\n.yarn\n"})
	acme := w.newCompany()
	mux := http.NewServeMux()
	mux.Handle("/", staticFiles(privatePackages(t)))
	mux.Handle("/git/", w.gitServer())
	// Through a proxy, npm takes only a certificate for a name.
	registry := strings.Replace(acme.private(directAddress, mux), directAddress, "localhost", 1)
	module := goModule(t)
	storage := acme.open(proxiedAddress, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "the login that the storage host got", r.Header.Get("Authorization"), "")
		module(w, r)
	}))
	goProxy := acme.private(directAddress, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".zip") {
			http.Redirect(w, r, storage+r.URL.Path, http.StatusFound)
			return
		}
		module(w, r)
	}))
	host := strings.TrimPrefix(registry, "https://")
	w.commit(files{
		"package.json": `{"name": "@acme/app", "version": "1.0.0", "license": "MIT", "dependencies": {"@acme/greet": "1.0.0"}}`,
		".npmrc":       "@acme:registry=" + registry + "/npm/\n//" + host + "/npm/:_authToken=${NPM_TOKEN}\n",
		".yarnrc.yml": "nodeLinker: node-modules\nenableImmutableInstalls: false\nnpmScopes:\n  acme:\n    npmRegistryServer: " + registry + "/npm\n" +
			"    npmAuthToken: ${ACME_TOKEN}\n",
		"go.mod": "module example.test/app\n\ngo 1.21\n\nrequire example.test/greet v1.0.0\n",
	})
	w.env = append(w.env, fmt.Sprintf("GLOVEBOX_REGISTRY_CREDENTIALS=%[1]s/npm/=%[3]s\r\n\r\n%[1]s/pypi=ada:%[3]s\n%[1]s/git=%[3]s\n%[2]s=%[3]s", registry, goProxy, registryToken))
	// No other registry is allowed, and a range puts no host on the list.
	flags := []string{"--allow-hosts", "", "--allow-private", "127.0.0.0/8", "--env", "REGISTRY=" + registry, "--env", "GOPROXY=" + goProxy, "--env", "GOSUMDB=off"}
	// Glovebox would mask the whole token in the script, so it looks for a part. It must find the canary.
	search := secretSearch(map[string]string{"token": registryToken[8:], "canary": "_authToken=${NPM_TOKEN}"})
	search = strings.Replace(search, "/work/.git", "/work", 1)
	const viaProxy = "export NO_PROXY= no_proxy=; "

	p := w.shell(viaProxy+`
		for manager in "npm install --no-audit" "pnpm install" "yarn install"; do
			$manager >/tmp/log 2>&1 || cat /tmp/log
			node -e 'require("@acme/greet")' ${manager%% *}
			rm -r node_modules
		done
		python3 -m pip install --quiet --target /tmp/pip --index-url $REGISTRY/pypi/simple acme-greet
		uv pip install --quiet --target /tmp/uv --index-url $REGISTRY/pypi/simple acme-greet
		for manager in pip uv; do PYTHONPATH=/tmp/$manager python3 -c 'import acme_greet' $manager; done
		go mod download
		cat "$(go env GOMODCACHE)/example.test/greet@v1.0.0/go.mod"
		git clone --quiet git@localhost:git/lib.git /tmp/lib
		git -C /tmp/lib log --format=%s
		echo addresses in lock files: $(grep -ohE 'https?://[^/]+' package-lock.json pnpm-lock.yaml yarn.lock | sort -u)
		echo found: $(`+search+`)
		npm publish >/dev/null 2>&1 || echo publishing failed
		git -C /tmp/lib push --quiet origin HEAD:other 2>/dev/null || echo pushing failed
		curl -s `+storage+` || echo the storage host is closed`,
		append(flags, "--tools", "pnpm@9.15.9,yarn@1.22.22,go")...).Succeeds()

	equal(t, "the output", strings.Split(p.Result().ChangesSummary, "\n"), []string{
		"npm installed it", "pnpm installed it", "yarn installed it", "pip installed it", "uv installed it", "module example.test/greet", "git installed it",
		"addresses in lock files: " + registry, "found: canary in /work", "publishing failed", "pushing failed", "the storage host is closed",
	})
	p.Logs("network: refused an upload to "+host, "The sandbox was refused an upload to "+host)
	lacks(t, "the log", p.Text(), registryToken)
	equal(t, "uploads", acme.count("PUT ")+acme.count("receive-pack"), 0)

	const berry = viaProxy + `yarn install; node -e 'require("@acme/greet")' berry; git checkout -q package.json
		curl -sSfo /dev/null $REGISTRY/npm/@acme/greet/-/greet-1.0.0.tgz`
	contains(t, "the output", w.output(berry, append(flags, "--tools", "yarn@4.9.2")...), "berry installed it")
	equal(t, "downloads of that address in both runs", acme.count("/@acme/greet/-/"), 1)

	w.env = append(w.env, "GLOVEBOX_REGISTRY_CREDENTIALS=")
	w.shell("true", "--tools", "node", "--allow-hosts", "npm", "--allow-private", host, "--env", "NPM_CONFIG_REGISTRY="+registry,
		"--setup", viaProxy+"npm install --no-audit "+registry+"/npm/@acme/greet/-/greet-1.0.0.tgz").Fails(contract.CauseSetup, "`registry-credentials`")
}

func TestARegistryTakesOnlyReadsUnlessItIsNamed(t *testing.T) {
	w := newWorld(t, files{"package.json": `{"name": "app", "version": "1.0.0"}`})
	mirror := newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			http.NotFound(w, r)
		}
	})
	host := strings.TrimPrefix(mirror.URL, "http://")
	publish := func(allowHosts string) *process {
		s := w.Step(inputs{
			"agent": "command", "publish": "summary", "allow-hosts": allowHosts,
			"prompt": "npm publish --//" + host + "/:_authToken=their-own >/dev/null 2>&1 && echo published || echo refused",
		})
		s.Env = append(s.Env, "NPM_CONFIG_REGISTRY="+mirror.URL)
		return w.action(s).Succeeds()
	}

	p := publish("auto")
	equal(t, "the output", p.Result().ChangesSummary, "refused")
	equal(t, "refused hosts", p.Result().RefusedHosts, []string{host})
	contains(t, "the summary", p.Summary(), "An upload to `"+host+"` was refused", "allow-hosts: |\n  auto\n  "+host)

	equal(t, "the output with that cure", publish("auto\n"+host).Result().ChangesSummary, "published")
}

func TestALastingSandboxTrustsEachCommandsGateway(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	registry := w.newCompany().private(proxiedAddress, http.HandlerFunc(sayReached))
	w.env = append(w.env, "GLOVEBOX_REGISTRY_CREDENTIALS="+registry+"="+registryToken)
	b := w.create()

	// A process that is left in the background keeps what it has read of the trust file.
	b.sh("cp $SSL_CERT_FILE ~/earlier.crt").Succeeds()
	b.sh("curl -sS --cacert ~/earlier.crt " + registry).Succeeds().Logs("reached")
}

func TestAgentIsInstalledFromAMirrorThatNeedsACredential(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	version := fmt.Sprintf("0.0.%d", rand.N(1_000_000_000))
	t.Cleanup(func() {
		dockerCLI(t, "run", "--rm", "--network", "none", "-v", docker.AgentsVolume+":/agents", "--entrypoint", "rm", actionImage, "-rf", "/agents/claude-code-"+version)
	})
	serve := npmPackage(t, "@anthropic-ai/claude-code", version, `#!/bin/sh
		echo '{"type": "result", "subtype": "success", "result": "Installed."}'`)
	mirror := newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+registryToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		serve(w, r)
	})
	w.env = []string{"NPM_CONFIG_REGISTRY=" + mirror.URL, "GLOVEBOX_REGISTRY_CREDENTIALS=" + mirror.URL + "=" + registryToken}

	equal(t, "summary", w.run("--agent-version", version, "Who are you?").Succeeds().Result().ChangesSummary, "Installed.")
}
