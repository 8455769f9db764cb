package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
)

func TestMCPClientsCallTheTools(t *testing.T) {
	t.Parallel()
	const custom = "Ask before you tidy the attic."
	file := filepath.Join(t.TempDir(), "instructions.md")
	must(t, os.WriteFile(file, []byte(custom+"\n"), 0o644))
	s := serveAsRoot(t, "-v", file+":/etc/agent-sandbox/mcp-instructions.md:ro")

	t.Run("TypeScript", func(t *testing.T) {
		node := exec.CommandContext(t.Context(), "node", "testdata/mcp-client.cjs", s.url+"/mcp", s.token)
		node.Env = append(os.Environ(), "NODE_PATH=../.cache/mcp-client/node_modules") // from `make setup`
		instructions := mustRun(t, node)
		if !strings.HasSuffix(instructions, "exec_kill ends one.\n\n"+custom) { // this image has no browser to tell of
			t.Errorf("the instructions are:\n%s", instructions)
		}
	})

	t.Run("Claude Code", func(t *testing.T) {
		model := fakemodel.New(testKey,
			fakemodel.Step{Tool: "mcp__sandbox__exec", Args: []byte(`{"script":"echo $((6 * 7))nd | tee ~/by-claude"}`)},
			fakemodel.Step{Tool: "mcp__sandbox__exec", Args: []byte(`{"script":"sleep 1h","foregroundWaitMs":0}`)},
			fakemodel.Step{Tool: "mcp__sandbox__exec_list", Args: []byte(`{"status":"running"}`)},
			fakemodel.Step{Say: "All done."})
		server := httptest.NewServer(model)
		defer server.Close()
		docker, _ := dockerRun(t, "--network=host", "--entrypoint=sh", "-e", "ANTHROPIC_BASE_URL="+server.URL, "-e", "ANTHROPIC_API_KEY="+testKey,
			"-e", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "-e", "URL="+s.url, "-e", "TOKEN="+s.token, image, "-ec", `
			PATH=$PATH:$(echo /opt/glovebox/builtin/claude-code-*/node_modules/.bin)
			claude mcp add --transport http sandbox $URL/mcp --header "Authorization: Bearer $TOKEN"
			claude -p 'Use the sandbox.' --allowedTools mcp__sandbox`)
		wantText(t, mustRun(t, docker), "All done.")

		wantExactly(t, s.in(t).sh("cat by-claude"), "42nd\n")
		requests := model.Requests()
		wantText(t, string(requests[len(requests)-1].Body), "42nd", "scriptPreview", "mcp__sandbox__exec_kill", custom)
	})
}
