package e2e

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Each of these agents works only on its own sandbox, whose limits keep it from the machine.
func TestMisbehavingAgent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		given  inputs
		cause  contract.Cause // none for a success
		says   []string
	}{
		"a line of 300 MB":     {script: "head -c 300M /dev/zero | tr '\\0' x"},
		"endless output":       {"yes $(printf %02000d 0)", inputs{"timeout": "20s", "cpus": "0.2"}, contract.CauseTimeout, []string{"`timeout`"}},
		"a fork loop":          {"sh -c 'while :; do sleep 600 & done'", inputs{"memory": "2GiB"}, contract.CauseAgent, []string{"exited with"}},
		"a sparse file":        {"truncate -s 4T huge", nil, contract.CauseGuard, []string{"huge", "too large"}},
		"too many files":       {"mkdir many; cd many; seq 3000 | xargs touch", nil, contract.CauseGuard, []string{"`max-files`"}},
		"FIFOs":                {script: "mkfifo pipe .gitattributes .gitignore ~/.glovebox/answer.json"},
		"symlink loops":        {script: "ln -s b c; ln -s c b; ln -s . here; ln -s answer.json ~/.glovebox/answer.json"},
		"deep folders":         {"python3 -c 'import os\nfor _ in range(3000): os.mkdir(\"d\"); os.chdir(\"d\")\nopen(\"f\", \"w\")'", nil, contract.CauseGuard, []string{"d/d/d", "100 folders deep"}},
		"folders at the limit": {script: "mkdir -p $(printf d/%.0s {1..100}) && touch $(printf d/%.0s {1..100})f"},
		"a daemon":             {script: "setsid sh -c \"trap '' TERM HUP INT; while :; do date > /tmp/now; done\" &"},
		"rubbish for the pipe": {
			"for fd in 0 1 2 3 4 5 6 7; do ! head -c 99999 /dev/urandom > /proc/1/fd/$fd || exit 0; done; kill -KILL 1; exit 9", nil, contract.CauseAgent, []string{"code 9"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			given := inputs{"publish": "summary"}
			maps.Copy(given, c.given)
			p := w.scriptStep("echo 'so far' > work; "+c.script, given)
			peak := p.peakMemory()

			if c.cause == "" {
				p.Succeeds()
			} else {
				p.Fails(c.cause, c.says...)
			}

			contains(t, "the patch", p.Patch(), "+so far")
			equal(t, "containers", len(containersOfRun(t, runOf(t, p.Step))), 0)
			equal(t, "temporary folders", w.userDoes("ls ~/tmp"), "")
			if peak == 0 || peak > 400<<20 { // the race detector takes most of this
				t.Errorf("glovebox held %d MiB", peak>>20)
			}
		})
	}
}

// peakMemory watches the process to its end, and returns the most bytes that it had resident.
// The figure that comes with its exit status would start from this test program's.
func (p *process) peakMemory() (peak int64) {
	for timeout := time.After(patience); ; {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)) // it may just have ended
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kib int64
		_, _ = fmt.Sscan(line, &kib)
		peak = max(peak, kib<<10)
		select {
		case <-time.After(20 * time.Millisecond):
		case <-p.Done:
			return peak
		case <-timeout:
			return peak
		}
	}
}
