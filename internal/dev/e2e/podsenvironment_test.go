package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestPodsGetAToolAndAPrivatePackage(t *testing.T) {
	w := newWorld(t, files{".gitignore": "node_modules\n*lock*\n"})
	s := inPods(w)
	acme := w.newCompany()
	// Through a proxy, npm takes only a certificate for a name.
	registry := strings.Replace(acme.private(directAddress, staticFiles(privatePackages(t))), directAddress, "localhost", 1)
	w.commit(files{
		"package.json": `{"name": "@acme/app", "version": "1.0.0", "dependencies": {"@acme/greet": "1.0.0"}}`,
		".npmrc":       "@acme:registry=" + registry + "/npm/\n",
	})
	w.env = append(w.env, "GLOVEBOX_REGISTRY_CREDENTIALS="+registry+"/npm/="+registryToken)
	// Glovebox would mask the whole token in the script, so it looks for a part. It must find the canary.
	search := secretSearch(map[string]string{"token": registryToken[8:], "canary": "@acme:registry"})
	search = strings.Replace(search, "/work/.git", "/work", 1)

	output := w.output(`export NO_PROXY= no_proxy=
		pnpm --version | cut -d . -f 1
		npm install --no-audit >/tmp/log 2>&1 || cat /tmp/log
		node -e 'require("@acme/greet")' npm
		npm publish >/dev/null 2>&1 || echo publishing failed
		echo found: $(`+search+`)`, s.flags("--tools", "pnpm@10", "--allow-private", "127.0.0.0/8")...)

	equal(t, "the output", strings.Split(output, "\n"), []string{"10", "npm installed it", "publishing failed", "found: canary in /work"})
	equal(t, "uploads", acme.count("PUT "), 0)
	s.wantNoPods()
}

func TestPodsRunARealAgentWithToolsAndProof(t *testing.T) {
	if !*full {
		t.Skip("this sends hundreds of megabytes to each of several pods, so it needs -full")
	}
	w := newWorld(t, sizeProject())
	s := inPods(w)
	w.env = append(w.env, "DOCKER_HOST=unix://"+filepath.Join(w.home, "no.sock"))
	w.Script(step{Shell: writes("size.js", "exports.size = (n) => Math.abs(n);") +
		writes("test/negative.test.js", nodeTest("negative", "assert.equal(size(-2), 2);")) +
		"{ node --version; pnpm --version; } > version.txt; find /opt/glovebox/agents /opt/glovebox/tools -writable > writable.txt; cat /tmp/service > service.txt",
	}, step{Say: "Fixed."})

	p := w.run(s.flags("--attempts", "2", "--tools", "node@24,pnpm@10", "--services", "echo up > /tmp/service; sleep 600", "--verify", "pnpm --version && node --test", "Fix size.")...).Succeeds()

	p.Logs("Installing Claude Code", "Verified")
	contains(t, "the patch", p.Patch(), "Math.abs", "+v24.", "+10.", "+up")
	lacks(t, "the patch", p.Patch(), "+/opt/glovebox")
	equal(t, "attempts", len(p.Result().Attempts), 2)
	equal(t, "installs of the agent", strings.Count(p.Text(), "Installing Claude Code"), 1)
	equal(t, "the proof", p.Result().Proof, &contract.Proof{TestsFailWithoutChange: new(true)})
	s.wantNoPods()

	doctor := w.glovebox("doctor", "--backend", "kubernetes", "--runner-image", s.image, "--tools", "node@24,pnpm@10", "--model-url", w.ModelURL).Succeeds()
	doctor.Logs("in the namespace " + s.namespace)
	lacks(t, "the second run's log", doctor.Text(), "Installing")

	w.glovebox("cache", "prune", "--backend", "kubernetes", "agents").Succeeds().Logs("Removed agents claude-code-")
	listed := w.glovebox("cache", "list", "--backend", "kubernetes").Succeeds().Logs("pnpm-10.", "for pods on")
	lacks(t, "the cache", listed.Text(), "claude-code")
}

func TestPodsRunTheBrowser(t *testing.T) {
	if !*full {
		t.Skip("this copies an image of over 2 GB to the node, so it needs -full")
	}
	w := newWorld(t, files{"page.html": "<title>Seen in a pod</title>"})
	s := inPods(w)
	image, err := runnerImageName("--browser")
	must(t, err)
	must(t, s.LoadImage(t.Context(), image))
	step := w.Step(inputs{
		"backend": "kubernetes", "runner-image": image, "cpus": "1", "browser": "true", "agent": "command", "publish": "summary",
		"prompt": `python3 -m http.server 8000 >/dev/null 2>&1 &
			until curl -s localhost:8000 >/dev/null; do sleep 0.1; done
			playwright-cli open http://localhost:8000/page.html
			playwright-cli screenshot --filename ` + contract.ScreenshotsDir + `/page.png`,
	})
	step.Env = w.env

	p := w.action(step).Succeeds()

	contains(t, "the output", p.Result().ChangesSummary, "Seen in a pod")
	contains(t, "the screenshots", p.Outputs()["screenshots"], "screenshot-01-page.png")
	s.wantNoPods()
}
