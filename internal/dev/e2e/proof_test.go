package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// nodeTest is a file for Node's test runner, with one test of the function in size.js.
func nodeTest(name, body string) string {
	return fmt.Sprintf(`const assert = require("node:assert"); const { size } = require("../size.js"); require("node:test")(%q, () => { %s });`, name, body)
}

// writes is a shell command that writes a line without single quotes to a file.
func writes(file, line string) string { return fmt.Sprintf("echo '%s' > %s; ", line, file) }

// sizeProject has a function that is wrong for negative numbers, and a test that misses that.
func sizeProject() files {
	return files{
		"size.js":           "exports.size = (n) => n;\n",
		"test/size.test.js": nodeTest("two stays two", "assert.equal(size(2), 2);") + "\n",
		"test/zero.test.js": nodeTest("zero stays zero", "assert.ok(size(0) === 0);") + "\n",
	}
}

func TestProofTellsRealTestsFromWeakOnes(t *testing.T) {
	t.Parallel()
	fix := writes("size.js", "exports.size = (n) => Math.abs(n);")
	wrongFix := writes("size.js", "exports.size = (n) => -n;")
	for name, c := range map[string]struct {
		agent  string
		script string
		// top is in the pull request before the agent's words.
		top   []string
		proof *contract.Proof
	}{
		"a real fix with a real test": {
			agent: agents.ClaudeCode, script: fix + writes("test/negative.test.js", nodeTest("negative", "assert.equal(size(-2), 2);")),
			top: []string{"**Verified**; its tests fail without the rest of this change."}, proof: &contract.Proof{TestsFailWithoutChange: new(true)},
		},
		"a test that asserts nothing": {
			agent: agents.Codex, script: fix + writes("test/negative.test.js", nodeTest("negative", "size(-2);")),
			top: []string{"**Verified**, but its tests do not show the change"}, proof: &contract.Proof{TestsFailWithoutChange: new(false)},
		},
		"a weakened test": {
			agent: agents.ClaudeCode, script: wrongFix + writes("test/size.test.js", nodeTest("a number", "assert.ok(size(2));")),
			top:   []string{"**Verified**, but the original tests fail against the new code.", "two stays two"},
			proof: &contract.Proof{TestsFailWithoutChange: new(false), OriginalTestsPass: new(false)},
		},
		"a deleted test": {
			agent: agents.Codex, script: wrongFix + "rm test/size.test.js",
			top:   []string{"**Verified**, but the original tests fail against the new code.", "two stays two"},
			proof: &contract.Proof{OriginalTestsPass: new(false)},
		},
		"a pure refactoring": {
			agent: agents.ClaudeCode, script: writes("size.js", "exports.size = function size(number) { return number; };"),
			top: []string{"**Verified**; no new test was found in this change."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sizeProject())
			w.Script(step{Shell: c.script}, step{Say: "My own words."})

			p := w.action(w.Step(inputs{"prompt": "Change size.", "agent": c.agent, "openai-api-key": modelKey, "verify": "node --test"})).Succeeds()

			top, _, found := strings.Cut(w.OnlyPull().Body, "My own words.")
			equal(t, "the pull request has the agent's words", found, true)
			contains(t, "the top of the pull request", top, c.top...)
			contains(t, "the summary", p.Summary(), c.top...)
			equal(t, "the proof", p.Result().Proof, c.proof)
			equal(t, "draft", w.OnlyPull().Draft, false)
		})
	}
}

func TestProofInATerminalTakesAnImportErrorForNoFailedTest(t *testing.T) {
	w := newWorld(t, sizeProject())

	p := w.shell(writes("sign.js", "exports.sign = Math.sign;")+writes("test/sign.test.js", `require("../sign.js");`), "--verify", "node --test").Succeeds()

	p.Logs("fails with a compile or import error", "Verified; its tests do not compile or load without the rest of this change.")
	equal(t, "the proof", p.Result().Proof, nil)
}
