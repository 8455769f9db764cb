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
	w.Script(step{Shell: "if test -e web/notes; then git checkout web/sum.js; else node --version > web/notes; sed -i s/+/-/ web/sum.js; fi"}, step{Say: "Done."})

	p := w.action(w.Step(inputs{"prompt": "Add notes."})).Succeeds()

	version := p.Result().Tools["node"]
	equal(t, "verified", p.Outputs()["verified"], "true")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"web/notes": "v" + version + "\n"}})
	contains(t, "the pull request", w.OnlyPull().Body, "with Node 24.", "detected in `web/package.json`", "1 repair round")
	contains(t, "the agent's brief", w.toldModel(), "Your sandbox has Node "+version, "npm test", "-1 == 3")
	p.Logs("::group::It passed.")
}

func TestCheck(t *testing.T) {
	w := newWorld(t, webProject())
	w.env = []string{"ANTHROPIC_API_KEY="}

	passing := w.glovebox("check").Succeeds().Logs("web/package.json", "web/.nvmrc", "npm test) passed", "With Node 24.", "a change here can be verified")
	lacks(t, "the log", passing.Text(), "chatter")
	equal(t, "the folder", w.Git("status", "--porcelain", "--ignored"), "")

	w.glovebox("check", "--tools", "node@22").Exits(1).Logs("chatter 1999", "detected in web/package.json, fails", "write your own `verify`")
	w.glovebox("check", "--setup", "sudo apt-get install x").Exits(1).Logs("it needs root", "`packages`")
	withoutChecks := w.glovebox("check", "--cache=false", "--verify", "").Exits(1).Logs("These settings have no `verify`")
	lacks(t, "the commands that are shown", withoutChecks.Text(), "npm test")
}

func TestADetectedToolThatCannotBeHadIsNamedBeforeTheAgentStarts(t *testing.T) {
	w := newWorld(t, files{".nvmrc": "99\n", "package.json": `{"scripts": {"test": "node -e 0"}}`})
	w.Script(step{Shell: "echo b > b"}, step{Say: "Done."})

	lacks(t, "doctor's list", w.glovebox("doctor", "--model-url", w.ModelURL).Exits(1).Logs("✗ tools", "Node 99", "`tools`", "`image`").Text(), "✓ tools")

	p := w.run("Add b.").Succeeds()
	beforeAgent, _, _ := strings.Cut(p.Text(), "Running Claude Code")
	contains(t, "the log before the agent", beforeAgent, "Node 99")
	equal(t, "verified", p.Result().Verified, nil)

	turns := len(w.Model.Requests())
	w.run("--tools", "node@99", "Add b.").Fails(contract.CauseSetup, "Node 99")
	equal(t, "requests to the model", len(w.Model.Requests()), turns)
}
