package e2e

import (
	"strings"
	"testing"
)

// These tests install real tools into the engine's shared volume, and leave them there for the next run.

// addOn is a Node project with a C add-on that uses libuv's headers, as many do.
func addOn() files {
	return files{
		".gitignore":   "node_modules\nbuild\n",
		"package.json": `{"name": "app", "version": "1.0.0", "scripts": {"install": "node-gyp rebuild", "test": "NODE_OPTIONS=--max-old-space-size=256 node test.js"}}`,
		"binding.gyp":  `{"targets": [{"target_name": "answer", "sources": ["answer.c"]}]}`,
		"answer.c": `#include <node_api.h>
			#if NEEDS_LIBUV
			#include <uv.h>
			#endif
			NAPI_MODULE_INIT() { napi_value answer; napi_create_int32(env, 42, &answer); return answer; }`,
		"test.js": `console.log("answer", require("./build/Release/answer.node"), "on", process.version);`,
	}
}

// output returns all that a script printed, and checks that it succeeded and changed no file.
func (w *world) output(script string, flags ...string) string {
	w.T.Helper()
	result := w.shell(script, flags...).Succeeds().Result()
	equal(w.T, "files changed", result.FilesChanged, []string{})
	return result.ChangesSummary
}

func TestNodeBuildsAnAddOn(t *testing.T) {
	w := newWorld(t, addOn())

	output := w.output("CFLAGS=-DNEEDS_LIBUV npm install --no-package-lock --no-audit; npm test", "--tools", "node@24", "--network", "none")

	contains(t, "the output", output, "answer 42 on v24.")
	lacks(t, "the output", output, "warn", "Warning")
}

func TestTheRunnersOwnToolsNeedNoRegistry(t *testing.T) {
	w := newWorld(t, addOn())
	silent := newLoopbackSite(t, sayReached)
	w.env = []string{"MAMBA_CHANNEL_ALIAS=" + silent.URL}

	p := w.shell(`npm install --no-package-lock --no-audit; npm test; corepack enable; find /opt/glovebox/node/bin -xtype l -printf 'dangling %p'`,
		"--tools", "node@22,npm,python@3.11,uv", "--network", "none").Succeeds()

	p.Logs("Using Node 22.", "Using npm 10.", "Using Python 3.11.", "Using uv 0.9.", "answer 42 on v22.")
	lacks(t, "the output", p.Result().ChangesSummary, "Warning", "dangling")
	equal(t, "connections to the channel", silent.connections.Load(), 0)
}

func TestNodesPackageManagers(t *testing.T) {
	const manifest = `{"name": "app", "version": "1.0.0", "license": "MIT", "dependencies": {"greet": "1.0.0"},
		"scripts": {"test": "NODE_OPTIONS=--max-old-space-size=256 node -e 'require(\"greet\")'"}}`
	for _, tool := range []string{"pnpm@9.15.9", "yarn@1.22.22", "yarn@4.9.2", "bun@1"} {
		t.Run(tool, func(t *testing.T) {
			w := newWorld(t, files{
				"package.json": manifest, ".yarnrc.yml": "nodeLinker: node-modules\nenableImmutableInstalls: false\n",
				".gitignore": "node_modules\n*lock*\n.yarn\n",
			})
			mirror := newLoopbackSite(t, npmMirror(t, "greet", "1.0.0", `console.log("hello from the mirror")`))
			name, version, _ := strings.Cut(tool, "@")
			// Yarn rewrites package.json in its own layout.
			script := strings.ReplaceAll("corepack enable; echo version $(PM --version); PM install; PM run test; git checkout -q package.json", "PM", name)

			output := w.output(script, "--tools", tool,
				"--env", "NPM_CONFIG_REGISTRY="+mirror.URL, "--forward", "127.0.0.1:"+mirror.port, "--allow-private", mirror.URL)

			contains(t, "the output", output, "version "+version, "hello from the mirror")
			lacks(t, "the output", output, "UNDICI")
		})
	}
}

func TestCorepackFetchesAPackageManagerFromNPMsRegistry(t *testing.T) {
	w := newWorld(t, files{"a": ""})

	// With a hash to check, corepack does not need npm's signature, which a mirror may lack.
	output := w.output(`corepack enable
		corepack prepare --activate "yarn@1.22.21+sha1.$(npm view yarn@1.22.21 dist.shasum)"
		echo version $(yarn --version)`, "--tools", "node@24", "--allow-hosts", "npm")

	contains(t, "the output", output, "version 1.22.21")
}

// pythonProject has a test, and builds itself with no package from a registry.
func pythonProject() files {
	return files{
		".gitignore": "__pycache__\n*.lock\n.venv\n",
		"pyproject.toml": `[project]
name = "app"
version = "1.0"
requires-python = ">=3.13"
dependencies = []
[tool.poetry]
package-mode = false
`,
		"test_app.py": `import sqlite3, ssl, sys, unittest
class App(unittest.TestCase):
    def test_version(self):
        self.assertEqual(sys.version_info[:2], (3, 13))
`,
	}
}

func TestPythonWithPipAndUV(t *testing.T) {
	w := newWorld(t, pythonProject())
	const makeWheel = `mkdir -p /tmp/w/greet-1.dist-info; (cd /tmp/w; echo 'print("hello from a wheel")' >greet.py
		printf 'Metadata-Version: 2.1\nName: greet\nVersion: 1\n' >greet-1.dist-info/METADATA; touch greet-1.dist-info/RECORD
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >greet-1.dist-info/WHEEL
		python -m zipfile -c /tmp/greet-1-py3-none-any.whl *)`

	output := w.output(makeWheel+`
		pip install --no-index /tmp/greet-*.whl; python -c 'import greet'
		uv run python -m unittest
		python -m venv ~/.venv; hash -r; command -v python pip git`, "--tools", "python@3.13,uv", "--network", "none")

	contains(t, "the output", output, "hello from a wheel", "Ran 1 test", "OK", "/home/agent/.venv/bin/python\n/home/agent/.venv/bin/pip\n/usr/bin/git")
}

func TestGoWithCgo(t *testing.T) {
	w := newWorld(t, files{
		"go.mod":  "module example.test/app\n\ngo 1.26\n",
		"main.go": "package main\n\n// static int answer(void) { return 42; }\nimport \"C\"\n\nfunc answer() int { return int(C.answer()) }\n\nfunc main() {}\n",
		"main_test.go": `package main
			import "testing"
			func TestAnswer(t *testing.T) { t.Log("answer", answer()) }`,
	})

	output := w.output("go test -vet=off -v; go version; echo toolchain $(go env GOTOOLCHAIN); echo cgo $(GOOS=windows go env CGO_ENABLED)",
		"--tools", "go@1.26", "--network", "none")

	contains(t, "the output", output, "answer 42", "--- PASS", "go version go1.26.", "toolchain auto", "cgo 0")
}

func TestAUsersImageGetsOnlyTheToolsThatTheyName(t *testing.T) {
	w := newWorld(t, files{"a": ""})

	output := w.output("node --version; python --version; go version; echo cgo $(go env CGO_ENABLED); command -v uv || echo no uv",
		"--image", baseImage(t, "debian"), "--tools", "node@24,python@3.13,go@1.26")

	contains(t, "the output", output, "v24.", "Python 3.13.", "go1.26.", "cgo 0", "no uv")
}

func TestALastingSandboxKeepsItsToolsAndMirrors(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	mirror := newLoopbackSite(t, sayReached)
	w.env = []string{"PIP_INDEX_URL=" + mirror.URL}
	b := w.create("--tools", "node@24", "--allow-hosts", "pip")
	w.env = nil

	b.do("stop").Succeeds()
	b.do("start").Succeeds()

	b.sh("node --version; curl -sS $PIP_INDEX_URL").Succeeds().Logs("v24.", "reached")
}
