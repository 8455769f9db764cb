package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"
)

const (
	instructionsFile = "/etc/agent-sandbox/mcp-instructions.md"

	execGuidance = "This server is a Linux sandbox. Run shell, JavaScript or Python there with exec. " +
		"For a server or a long job, set foregroundWaitMs to 0 and follow it with exec_status; exec_list shows tasks and exec_kill ends one."
	browserGuidance = "The sandbox has a browser. Drive it with playwright-cli through exec: `playwright-cli open URL`, " +
		"then `snapshot`, `click REF`, `fill REF TEXT` or `screenshot`. `playwright-cli --help` lists the rest."
)

// instructions are for MCP clients: ours, and then the operator's from file.
func instructions(browser bool, file string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: mount a readable text file there, or nothing", err)
	}
	if !utf8.Valid(content) {
		return "", fmt.Errorf("%s is not UTF-8: save it in that encoding", file)
	}
	text := execGuidance
	if browser {
		text += "\n\n" + browserGuidance
	}
	custom := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	return strings.TrimSpace(text + "\n\n" + strings.TrimSpace(custom)), nil
}
