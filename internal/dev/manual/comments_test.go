package manual

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/github/command"
)

// parseComment returns the command in an example comment, in a repository whose one task is called NAME.
func parseComment(t *testing.T, comment string) command.Command {
	t.Helper()
	parsed, found, err := command.Find(strings.ReplaceAll(comment, "<task>", "NAME"), "/agent", "NAME")
	if err == nil {
		_, err = parsed.Layer()
	}
	if !found || err != nil {
		t.Errorf("%q is no valid command: found = %t, error = %v", comment, found, err)
	}
	return parsed
}

func TestCommentExamplesDoWhatTheManualSays(t *testing.T) {
	t.Parallel()
	// In all other examples, the word after the trigger is the kind of command.
	kinds := map[string]command.Kind{
		"/agent":                       command.Request,
		"/agent <request>":             command.Request,
		"/agent add a CONTRIBUTING.md": command.Request,
		"/agent make it shorter":       command.Request,
		"/agent fix this, and add a test for leap years": command.Request,
		"/agent --agent codex":                           command.Request,
		"/agent --agent codex fix the parser":            command.Request,
		"/agent --attempts 3 fix the parser":             command.Request,
		"/agent fix the parser --attempts 3":             command.Request,
		"/agent cancel the order when payment fails":     command.Request,
		"/agent plan.md is stale":                        command.Request,
		"/agent ask:why":                                 command.Ask,
		"/agent **ask** why":                             command.Ask,
		"/agent **review**":                              command.Review,
	}
	var manual strings.Builder
	for _, page := range pages(t) {
		manual.WriteString(readFile(t, page))
	}

	for _, comment := range captured(t, "(?m)(?:^|`)(/agent\\b[^`\n]*)", manual.String()) {
		want, isListed := kinds[comment]
		if !isListed {
			want = command.Kind(strings.Fields(comment)[1])
		}
		parsed := parseComment(t, comment)
		if parsed.Kind != want {
			t.Errorf("%q is the command %q, want %q", comment, parsed.Kind, want)
		}
		if strings.Contains(parsed.Text, "--") {
			t.Errorf("%q has a flag that is taken for part of the request", comment)
		}
	}
}
