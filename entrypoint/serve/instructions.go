package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/usertext"
)

const (
	instructionsFile = "/etc/agent-sandbox/mcp-instructions.md"

	execGuidance = "This server is a Linux sandbox. Run shell, JavaScript or Python there with exec. " +
		"For a server or a long job, set foregroundWaitMs to 0 and follow it with exec_status; exec_list shows tasks and exec_kill ends one."
	browserGuidance = "The sandbox has a browser. Drive it with playwright-cli through exec: `playwright-cli open URL`, " +
		"then `snapshot`, `click REF`, `fill REF TEXT` or `screenshot`. `playwright-cli --help` lists the rest."
)

// instructions returns the text for MCP clients: our guidance, followed by the operator's file if that exists.
func instructions(browser bool, file string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: mount a readable text file there, or nothing", err)
	}
	custom, err := usertext.Decode(content)
	if err != nil {
		return "", fmt.Errorf("%s %w: save it as UTF-8", file, err)
	}
	text := execGuidance
	if browser {
		text += "\n\n" + browserGuidance
	}
	return strings.TrimSpace(text + "\n\n" + strings.TrimSpace(custom)), nil
}
