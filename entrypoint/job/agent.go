package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/install"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Agent runs an installed agent. When it returns, all that the agent started has ended. Services, and what scripts left
// in the background, go on. If the task is to resume a conversation that the agent cannot load, it starts a new one.
func (r Runner) Agent(ctx context.Context, task contract.Task, emit Emit) (contract.Exit, error) {
	release, err := install.Resolve(task.Agent)
	if err != nil {
		return contract.Exit{}, err
	}
	if conversation := r.Conversations.last(task.Agent.Name); task.Resume && conversation != "" {
		resumed := task
		resumed.Prompt = cmp.Or(task.ResumePrompt, task.Prompt)
		exit, err := r.runAgent(ctx, release, resumed, conversation, emit)
		// An agent that cannot load a conversation fails before it names one, and so before it calls the model.
		notLoaded := exit.Error != "" && r.Conversations.last(task.Agent.Name) == ""
		stopped := ctx.Err() != nil || exit.Silent || exit.OutOfDisk
		if !notLoaded || stopped {
			return exit, err
		}
		emit.Event(contract.EventWarning, release.Driver.Info().Title+" could not continue its conversation, and starts a new one")
	}
	return r.runAgent(ctx, release, task, "", emit)
}

// runAgent starts the agent once, in the conversation with that ID or, if it is empty, in a new one.
func (r Runner) runAgent(ctx context.Context, release install.Release, task contract.Task, conversation string, emit Emit) (contract.Exit, error) {
	command, err := r.command(release, task, conversation)
	if err != nil {
		return contract.Exit{}, err
	}
	parser := release.Driver.NewParser()
	t := newTranscript(parser, emit, r.Raw)
	command.Stdout = io.MultiWriter(r.Activity, &t.stdout)
	if release.Driver.Info().Package != "" { // An agent without a package is a script, whose two outputs stay one stream.
		command.Stderr = io.MultiWriter(r.Activity, &t.stderr)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if task.Silence > 0 {
		go func() { stop(r.awaitSilence(ctx, task.Silence)) }()
	}
	exit, err := r.run(ctx, r.Processes.Run, command)
	exit.Silent = errors.Is(context.Cause(ctx), errSilent)
	r.Processes.KillUnkept()
	if err != nil {
		return contract.Exit{}, err
	}
	exit.Message, exit.Error = t.finish(exit.Code)
	r.Conversations.remember(task.Agent.Name, parser.Conversation())
	return exit, nil
}

// command writes the agent's files, and returns what starts it.
func (r Runner) command(release install.Release, task contract.Task, conversation string) (process.Command, error) {
	prefix, found := release.Find(r.AgentDirs()...)
	if !found {
		return process.Command{}, fmt.Errorf("%s is not installed", release)
	}
	site := r.site(prefix)
	site.Conversation = conversation
	launch, err := release.Driver.Launch(task, site)
	if err != nil {
		return process.Command{}, err
	}
	for _, file := range launch.Files {
		if err := writeFile(r.Home, file); err != nil {
			return process.Command{}, fmt.Errorf("configuring %s: %w", release, err)
		}
	}
	env := environ.Env{}.With(launch.Defaults...).With(r.Env.List()...).With(launch.Env...)
	return process.Command{Argv: launch.Argv, Env: env.List(), Dir: task.Dir, Stdin: launch.Stdin}, nil
}

// site describes the container to the driver of an agent that is installed at prefix.
func (r Runner) site(prefix string) agent.Site {
	return agent.Site{Install: prefix, Node: r.Node + "/bin/node", Home: r.Home, ModelURL: r.ModelURL}
}
