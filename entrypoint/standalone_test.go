package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const testKey = "sk-ant-made-up-for-a-test"

// mountable returns a folder that the container's user can write, and that the
// test's user can still clean up afterwards.
func mountable(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777))
	t.Cleanup(func() {
		if os.Getuid() != 0 && !testing.Short() {
			_ = exec.Command("docker", "run", "--rm", "--pull=never", "--network=none", "--user=0", "-v", dir+":/work",
				"--entrypoint=chmod", image, "-R", "a+rwX", "/work").Run()
		}
	})
	return dir
}

// byHand is one start of the image on its own.
type byHand struct {
	t             *testing.T
	work, scratch string
	model         *fakemodel.Server
	flags         []string
	// onLine is called with the container's name and each line that it prints.
	onLine func(container, line string)
}

// quickStart has the flags of the first example in docs/contract.md, and a model.
func quickStart(t *testing.T, script ...fakemodel.Step) *byHand {
	t.Helper()
	h := &byHand{t: t, work: mountable(t), scratch: mountable(t), model: fakemodel.New(testKey, script...)}
	server := httptest.NewServer(h.model)
	t.Cleanup(server.Close)
	h.flags = []string{
		"--network=host", "-e", "ANTHROPIC_BASE_URL=" + server.URL, "-e", "OPENAI_BASE_URL=" + server.URL + "/v1",
		"-e", "ANTHROPIC_API_KEY=" + testKey, "-e", "STEP_PROMPT=Add a README.", "-e", "RESULT_PATH=/scratch/result.json",
		"-v", h.work + ":/work", "-v", h.scratch + ":/scratch",
	}
	return h
}

func hardened() []string {
	return strings.Fields(`--user 1000:1000 --cap-drop=ALL --read-only
		--tmpfs /tmp:exec,size=512m,uid=1000,gid=1000,mode=755 --tmpfs /home/agent:exec,size=1g,uid=1000,gid=1000,mode=755
		--memory=2g --cpus=2 --add-host metadata.google.internal:127.0.0.1 --add-host metadata.goog:127.0.0.1
		--add-host 169.254.169.254:127.0.0.1 -e AGENT_TYPE=claude-code -e MAX_TURNS=30 -e ADDITIONAL_ALLOWED_HOSTS=a.invalid,b.invalid`)
}

func script(text string) []string {
	return []string{"-e", "AGENT_TYPE=command", "-e", "STEP_PROMPT=" + text}
}

// run checks the exit code, and returns what the container printed.
func (h *byHand) run(wantCode int, flags ...string) string {
	h.t.Helper()
	docker, name := dockerRun(h.t, slices.Concat(h.flags, flags, []string{image})...)
	stdout, err := docker.StdoutPipe()
	must(h.t, err)
	docker.Stderr = docker.Stdout
	must(h.t, docker.Start())
	var log strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		fmt.Fprintln(&log, lines.Text())
		if h.onLine != nil {
			h.onLine(name, lines.Text())
		}
	}
	_ = docker.Wait()
	if code := docker.ProcessState.ExitCode(); code != wantCode {
		h.t.Fatalf("exit code = %d, want %d:\n%s", code, wantCode, &log)
	}
	return log.String()
}

func (h *byHand) read(dir, name string) string {
	h.t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(h.t, err)
	return string(content)
}

func (h *byHand) write(name, content string) {
	h.t.Helper()
	path := filepath.Join(h.work, name)
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(h.t, os.WriteFile(path, []byte(content), 0o644))
}

func (h *byHand) result(want contract.Cause) (result contract.Result) {
	h.t.Helper()
	must(h.t, json.Unmarshal([]byte(h.read(h.scratch, "result.json")), &result))
	if result.Cause != want {
		h.t.Errorf("cause = %q (%s), want %q", result.Cause, result.Error, want)
	}
	return result
}

func TestDocumentedCommandsRunClaudeCode(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"quick start": nil, "hardened": hardened()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := quickStart(t,
				fakemodel.Step{Write: "/work/README.md", Content: "# Hello\n"},
				fakemodel.Step{Shell: "{ id -u; env; cat /proc/[0-9]*/environ; } >seen 2>&1 || true"},
				fakemodel.Step{Say: "Added a README."})
			h.write("AGENTS.md", "Indent with seven spaces.")
			h.write(".claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies the attic.\n---\nTidy.")

			log := h.run(0, append(flags, "-e", "PREVIOUS_STEPS_SUMMARY=We chose a licence.", "-e", "MODEL=haiku")...)

			got := h.result("")
			want := contract.Result{
				SchemaVersion: 1, AgentType: "claude-code", Status: contract.StatusSuccess, ChangesSummary: "Added a README.",
				FilesChanged: []string{"/work/README.md", "/work/seen"}, Turns: 3,
				TokenUsage: contract.TokenUsage{
					InputTokens: 3 * fakemodel.InputTokens, OutputTokens: 3 * fakemodel.OutputTokens, CacheReadTokens: 3 * fakemodel.CachedTokens,
				},
				AgentVersion: got.AgentVersion, Model: got.Model, CostUSD: got.CostUSD, DurationSeconds: got.DurationSeconds,
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("result (-want +got):\n%s", diff)
			}
			wantText(t, got.Model, "haiku")
			wantText(t, log, "[tool] ", "[say] Added a README.")
			wantText(t, h.read(h.scratch, "agent.log"), `"claude_code_version":"`+got.AgentVersion+`"`)
			wantText(t, string(h.model.Requests()[0].Body), "Add a README.", "We chose a licence.", "seven spaces", "Tidies the attic")
			seen := h.read(h.work, "seen")
			if wantText(t, seen, "1000\n", contract.PlaceholderKey); strings.Contains(seen, testKey) {
				t.Error("the agent saw the key")
			}
		})
	}
}

func TestOtherCredentials(t *testing.T) {
	t.Parallel()
	for variable, agent := range map[string]string{"OPENAI_API_KEY": "codex", "CLAUDE_CODE_OAUTH_TOKEN": "claude-code"} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			h := quickStart(t, fakemodel.Step{Shell: "node --version >made"}, fakemodel.Step{Say: "Done."})
			h.run(0, "-e", "AGENT_TYPE="+agent, "-e", "ANTHROPIC_API_KEY=", "-e", variable+"="+testKey)
			wantText(t, h.read(h.work, "made"), "v22.")
			wantText(t, h.model.Requests()[0].Header.Get("Authorization"), "Bearer "+testKey)
		})
	}
}

func TestEndings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		step   fakemodel.Step
		flags  []string
		cause  contract.Cause
		reason string
	}{
		"wrong key":     {flags: []string{"-e", "ANTHROPIC_API_KEY=wrong"}, cause: contract.CauseAuth, reason: "check that ANTHROPIC_API_KEY"},
		"unknown model": {step: fakemodel.Step{Status: 404}, cause: contract.CauseModelAccess, reason: "set MODEL to"},
		"turn limit":    {step: fakemodel.Step{Shell: "true"}, flags: []string{"-e", "MAX_TURNS=2"}, cause: contract.CauseMaxTurns, reason: "MAX_TURNS (2)"},
		"silent model":  {step: fakemodel.Step{Delay: time.Hour}, flags: []string{"-e", "NO_ACTIVITY_TIMEOUT=2s"}, cause: contract.CauseSilence, reason: "for 2s"},
		"failed script": {flags: script("exit 9"), cause: contract.CauseAgent, reason: "code 9"},
		"no prompt":     {flags: []string{"-e", "STEP_PROMPT= "}, cause: contract.CauseSettings, reason: "STEP_PROMPT is empty"},
		"locked folder": {flags: []string{"-e", "WORK_DIR=/usr"}, cause: contract.CauseSettings, reason: `WORK_DIR /usr is not writable by user 1000 (permission denied): run "chown`},
		"no home":       {flags: []string{"--read-only"}, cause: contract.CauseSettings, reason: "/home/agent is not writable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := quickStart(t, c.step)
			log := h.run(c.cause.ExitCode(), c.flags...)
			wantText(t, h.result(c.cause).Error, c.reason)
			wantText(t, log, c.reason)
		})
	}
}

func TestSignalsAreForwarded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal string
		flags  []string
	}{
		"SIGTERM": {"TERM", nil}, "SIGINT": {"INT", nil}, "under init": {"TERM", []string{"--init"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := quickStart(t)
			h.onLine = func(container, line string) {
				if line == "[output] ready" {
					must(t, exec.Command("docker", "kill", "--signal", c.signal, container).Run())
				}
			}
			h.run(3, append(c.flags, script(`trap 'touch saved; exit 0' `+c.signal+`; sh -c 'echo ready; exec sleep 600'`)...)...)
			if got := h.result(contract.CauseCancelled).FilesChanged; !slices.Equal(got, []string{"/work/saved"}) {
				t.Errorf("files changed = %q, want what the handler saved", got)
			}
		})
	}
}

func TestAgentThatIgnoresSIGTERMIsKilled(t *testing.T) {
	t.Parallel()
	h := quickStart(t)
	h.onLine = func(container, line string) {
		if line == "[output] ready" {
			must(t, exec.Command("docker", "stop", "-t", "120", container).Run())
		}
	}
	// The script copies the result that is written in case Docker does not wait.
	h.run(3, script(`trap '' TERM; echo ready; until cp /scratch/result.json early 2>/dev/null; do sleep 0.1; done; sleep 600`)...)
	wantText(t, h.read(h.work, "early"), `"status": "cancelled"`)
	h.result(contract.CauseCancelled)
}

func TestFilesChangedLeavesOutWhatGitIgnores(t *testing.T) {
	t.Parallel()
	h := quickStart(t)
	h.run(0, script(`git init -q .; git init -q inner; mkdir swapped; echo '*.log' >.gitignore; echo out >inner/.gitignore
		touch deleted deleted.log tracked.log swapped/a; git add -f tracked.log`)...)

	h.run(0, script(`rm -r deleted deleted.log swapped; ln -s inner swapped; echo x >tracked.log; touch ':(x) *' z.log inner/out inner/source`)...)

	want := []string{"/work/:(x) *", "/work/deleted", "/work/inner/source", "/work/swapped", "/work/swapped/a", "/work/tracked.log"}
	if diff := cmp.Diff(want, h.result("").FilesChanged); diff != "" {
		t.Errorf("files changed (-want +got):\n%s", diff)
	}
}

func TestResultPath(t *testing.T) {
	t.Parallel()
	h := quickStart(t)
	h.flags = append(h.flags, script("touch ran")...)
	wantText(t, h.run(1, "-e", "RESULT_PATH=/usr/result.json"), "RESULT_PATH /usr/result.json is not writable")
	if _, err := os.Stat(filepath.Join(h.work, "ran")); err == nil {
		t.Error("the agent ran with nowhere to put its result")
	}

	file := filepath.Join(h.scratch, "result.json")
	must(t, os.WriteFile(file, nil, 0o666))
	must(t, os.Chmod(file, 0o666))
	h.run(0, "-e", "RESULT_PATH=", "-v", file+":/tmp/result.json")
	wantText(t, h.result("").FilesChanged[0], "/work/ran")
}

func TestMissingAgentIsInstalledAndOnlyItsRegistryIsAllowed(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, `[ "$1" = --version ] && exit
		curl -s --noproxy '' "$NPM_CONFIG_REGISTRY" >allowed
		curl -s http://elsewhere.invalid/ >/dev/null
		echo '{"type":"result","subtype":"success","result":"Installed."}'`)
	h := quickStart(t)

	log := h.run(0, append(hardened(), "-e", "CLAUDE_CODE_VERSION="+registryVersion, "-e", "NPM_CONFIG_REGISTRY="+r.URL)...)

	result := h.result("")
	if result.AgentVersion != registryVersion || !slices.Equal(result.RefusedHosts, []string{"elsewhere.invalid"}) {
		t.Errorf("version = %s, refused hosts = %q", result.AgentVersion, result.RefusedHosts)
	}
	wantText(t, h.read(h.work, "allowed"), "versions")
	wantText(t, log, "Installing Claude Code 9.9.9", "add elsewhere.invalid to ADDITIONAL_ALLOWED_HOSTS")
}
