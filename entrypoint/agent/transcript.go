package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// transcript is what the parser of a JSON stream remembers of it.
type transcript struct {
	message  string
	failure  string
	finished bool // the stream had its final event

	conversation string
}

// conversationID matches what is safe to hand back to an agent as an argument.
var conversationID = regexp.MustCompile(`^\w[\w-]{0,127}$`)

// noteConversation keeps the first ID in the stream. A later one may be a subagent's.
func (t *transcript) noteConversation(id string) {
	if t.conversation == "" && conversationID.MatchString(id) {
		t.conversation = id
	}
}

func (t *transcript) Conversation() string { return t.conversation }

func (t *transcript) Flush() []contract.Event { return nil }

func (t *transcript) Outcome(exitCode int) Outcome {
	outcome := Outcome{Message: t.message, Error: t.failure}
	switch {
	case t.failure != "":
	case exitCode != 0:
		outcome.Error = fmt.Sprintf("the agent exited with code %d", exitCode)
	case !t.finished:
		outcome.Error = "the agent exited without finishing its answer"
	}
	return outcome
}

// say shows the agent's words, and keeps them in case they are its last.
func (t *transcript) say(text string) []contract.Event {
	t.remember(text)
	return event(contract.EventSay, strings.TrimSpace(text))
}

func (t *transcript) remember(text string) {
	if text = strings.TrimSpace(text); text != "" {
		t.message = head(text, contract.MaxFinalMessage)
	}
}

func (t *transcript) fail(reason string) {
	reason = cmp.Or(strings.TrimSpace(reason), "the agent reported an error and gave no reason")
	t.failure = head(reason, contract.MaxEventText)
}

// decodeLine passes a line that is a JSON object to handle, and shows any other
// as output. A field whose type has changed in a newer release is left empty.
func decodeLine[E any](line []byte, handle func(E) []contract.Event) []contract.Event {
	line = bytes.TrimSpace(line)
	if !bytes.HasPrefix(line, []byte("{")) {
		return event(contract.EventOutput, string(line))
	}
	var e E
	if _, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &e)); broken {
		return event(contract.EventOutput, oneLine(string(line)))
	}
	return handle(e)
}
