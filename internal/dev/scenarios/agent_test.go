package scenarios

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	fakebackend "github.com/glovebox/glovebox/internal/dev/fake/backend"
)

// scriptedAgent stands in for an agent's CLI. It plays the model's script, and records what it was given.
type scriptedAgent struct {
	steps []step

	mu    sync.Mutex
	given []briefing
}

// briefing is what one run of the agent was given.
type briefing struct {
	// conversation is the same for every run of one agent in one sandbox.
	conversation string
	// prompt is what a CLI would send to the model unasked: the instructions and the request.
	prompt string
	model  string
	// contextFiles is the text of the files that the agent could choose to read.
	contextFiles string
}

// play spends a turn on each step, as a CLI would, so that the gateway counts and may refuse it.
// The model answers every turn with the script's first step, so only that one can be a Status.
func (a *scriptedAgent) play(ctx context.Context, call *fakebackend.Call) (string, error) {
	if err := a.record(call); err != nil {
		return "", err
	}
	for _, s := range a.steps {
		if err := call.AskModel(ctx); err != nil {
			return "", err
		}
		switch {
		case s.Shell != "":
			// A shell tool does not stop at a command that fails, and neither does its agent.
			_, _ = call.Run(ctx, "set +e +o pipefail\n"+s.Shell)
		case s.Say != "":
			call.Say(s.Say)
			return s.Say, nil
		default:
			return "", fmt.Errorf("the scripted agent cannot play the step %+v", s)
		}
	}
	return "", errors.New("the script has no last message")
}

func (a *scriptedAgent) record(call *fakebackend.Call) error {
	contextFiles, err := readAll(os.DirFS(call.ContextDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading the context files: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	task := call.Task
	conversation := task.Agent.Name + " in " + call.WorkDir
	begun := slices.ContainsFunc(a.given, func(b briefing) bool { return b.conversation == conversation })
	request := task.Prompt
	if begun && task.Resume && task.ResumePrompt != "" {
		request = task.ResumePrompt
	}
	a.given = append(a.given, briefing{
		conversation: conversation,
		prompt:       task.Instructions + "\n" + request,
		model:        task.Model,
		contextFiles: contextFiles,
	})
	return nil
}

func (a *scriptedAgent) briefings() []briefing {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.given)
}

// readAll joins the text of every file in a folder and below it.
func readAll(folder fs.FS) (string, error) {
	var all strings.Builder
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		fmt.Fprintf(&all, "%s\n", data)
		return err
	})
	return all.String(), err
}

// toldModel is all that the agent has been given since the script was set: its prompts, its model and its context files.
func (w *world) toldModel() string {
	var all strings.Builder
	for _, b := range w.agent.briefings() {
		fmt.Fprintf(&all, "model: %s\n%s\n%s\n", b.model, b.prompt, b.contextFiles)
	}
	return all.String()
}

// prompted is the part of toldModel that reaches the model even if the agent opens no file.
func (w *world) prompted() string {
	var all strings.Builder
	for _, b := range w.agent.briefings() {
		fmt.Fprintln(&all, b.prompt)
	}
	return all.String()
}
