package e2e

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// webProject has no settings, and its only manifest is in a folder. Its test is talkative, and passes only on Node 24.
func webProject() files {
	return files{
		"web/.nvmrc":       "24\r\n",
		"web/package.json": `{"scripts": {"test": "node test.js"}}`,
		"web/sum.js":       "module.exports = (a, b) => a + b;\n",
		"web/test.js": `const assert = require("node:assert");
			for (let i = 0; i < 2000; i++) console.log("chatter " + i);
			assert.match(process.version, /^v24\./);
			assert.equal(require("./sum")(1, 2), 3);`,
	}
}

func TestAProjectIsVerifiedWithNoSettings(t *testing.T) {
	w := newWorld(t, webProject())
	w.script(step{Shell: "if test -e web/notes; then git checkout web/sum.js; else node --version > web/notes; sed -i s/+/-/ web/sum.js; fi"}, step{Say: "Done."})

	p := w.action(w.step(inputs{"prompt": "Add notes."})).succeeds()

	version := p.result().Tools["node"]
	equal(t, "verified", p.outputs()["verified"], "true")
	w.wantTree(w.onlyPull().HeadCommit, "main", change{Write: files{"web/notes": "v" + version + "\n"}})
	contains(t, "the pull request", w.onlyPull().Body, "with Node 24.", "detected in `web/package.json`", "1 repair round")
	contains(t, "the agent's brief", w.toldModel(), "Your sandbox has Node "+version, "npm test", "-1 == 3")
	p.logs("::group::It passed.")
}

func TestCheck(t *testing.T) {
	w := newWorld(t, webProject())
	w.env = []string{"ANTHROPIC_API_KEY="}

	passing := w.glovebox("check").succeeds().logs("web/package.json", "web/.nvmrc", "npm test) passed", "With Node 24.", "a change here can be verified")
	lacks(t, "the log", passing.text(), "chatter")
	equal(t, "the folder", w.git("status", "--porcelain", "--ignored"), "")

	w.glovebox("check", "--tools", "node@22").exits(1).logs("chatter 1999", "detected in web/package.json, fails", "write your own `verify`")
	w.glovebox("check", "--setup", "sudo apt-get install x").exits(1).logs("it needs root", "`packages`")
	withoutChecks := w.glovebox("check", "--cache=false", "--verify", "").exits(1).logs("These settings have no `verify`")
	lacks(t, "the commands that are shown", withoutChecks.text(), "npm test")
}

func TestADetectedToolThatCannotBeHadIsNamedBeforeTheAgentStarts(t *testing.T) {
	w := newWorld(t, files{".nvmrc": "99\n", "package.json": `{"scripts": {"test": "node -e 0"}}`})
	w.script(step{Shell: "echo b > b"}, step{Say: "Done."})

	lacks(t, "doctor's list", w.glovebox("doctor", "--model-url", w.ModelURL).exits(1).logs("✗ tools", "Node 99", "`tools`", "`image`").text(), "✓ tools")

	p := w.run("Add b.").succeeds()
	beforeAgent, _, _ := strings.Cut(p.text(), "Running Claude Code")
	contains(t, "the log before the agent", beforeAgent, "Node 99")
	equal(t, "verified", p.result().Verified, nil)

	turns := len(w.Model.Requests())
	w.run("--tools", "node@99", "Add b.").fails(contract.CauseSetup, "Node 99")
	equal(t, "requests to the model", len(w.Model.Requests()), turns)
}
