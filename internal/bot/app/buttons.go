package app

import (
	"encoding/json"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github/event"
)

// ButtonKind is what a button asks for.
type ButtonKind string

// The buttons. Their values are stored in check runs on GitHub, so they cannot change.
const (
	ButtonCancel ButtonKind = "cancel"
	ButtonRerun  ButtonKind = "rerun"
)

// Button is a press of one of a check run's buttons.
type Button struct {
	Kind  ButtonKind
	RunID string
	Actor event.Actor
}

// checkRunEvent is the part of a check_run event that ParseButton reads. go-github's own type fails on some of the event's timestamps.
type checkRunEvent struct {
	Action   string `json:"action"`
	CheckRun struct {
		Name       string `json:"name"`
		ExternalID string `json:"external_id"`
	} `json:"check_run"`
	RequestedAction gh.RequestedAction `json:"requested_action"`
	Sender          gh.User            `json:"sender"`
}

// ParseButton reads a check_run event for one of our buttons, or for GitHub's own Re-run link. It reports false for any
// other event. The caller must check that the run is of the payload's repository, and that the actor may do this.
func ParseButton(eventName string, payload []byte) (Button, bool) {
	var e checkRunEvent
	if eventName != "check_run" || json.Unmarshal(payload, &e) != nil {
		return Button{}, false
	}
	if e.CheckRun.Name != CheckName || e.CheckRun.ExternalID == "" {
		return Button{}, false
	}
	kind, ok := e.buttonKind()
	if !ok {
		return Button{}, false
	}
	actor := event.Actor{Login: e.Sender.GetLogin(), ID: e.Sender.GetID(), Bot: strings.EqualFold(e.Sender.GetType(), "Bot")}
	return Button{Kind: kind, RunID: e.CheckRun.ExternalID, Actor: actor}, true
}

// buttonKind reports false if the event is not the press of a button that the bot knows.
func (e checkRunEvent) buttonKind() (ButtonKind, bool) {
	switch e.Action {
	case "rerequested":
		return ButtonRerun, true
	case "requested_action":
		kind := ButtonKind(e.RequestedAction.Identifier)
		return kind, kind == ButtonCancel || kind == ButtonRerun
	default:
		return "", false
	}
}
