package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// skip ends a run that has nothing to do, with the reason. It is no failure.
type skip string

func (s skip) Error() string { return string(s) }

// admit settles what is asked, and whether whoever asks may. Until it has,
// nothing is written to GitHub and no container starts.
func (j *job) admit(ctx context.Context, policy fs.FS) error {
	if j.Trigger == nil {
		return j.loadSettings(ctx, policy)
	}
	wrong, err := j.decide(ctx, policy)
	if err != nil {
		return err
	}
	if err := j.checkPause(ctx); err != nil {
		return err
	}
	j.greet(ctx)
	if wrong != nil {
		return wrong
	}
	return j.builtIn(ctx)
}

// decide returns a skip unless the event calls for a run that its author may
// start. What is wrong with the settings or the command is kept apart, since
// it must not fail the job for every comment, nor be told to strangers.
func (j *job) decide(ctx context.Context, policy fs.FS) (wrong, err error) {
	if wrong = j.loadSettings(ctx, policy); wrong != nil {
		if _, unread := errors.AsType[*fs.PathError](wrong); j.Host != nil && (unread || contract.CauseOf(wrong) != contract.CauseSettings) {
			return nil, wrong // GitHub's fault, perhaps, and not the file's
		}
		j.settings = j.bareSettings()
	}
	decision, unclear := command.For(j.Trigger.Event, j.settings, j.file.Tasks())
	switch {
	case decision.Skip != "":
		return nil, skip(decision.Skip)
	case j.Host != nil && !decision.Asked && j.Trigger.Name != "schedule":
		return nil, skip("nobody gave a command")
	}
	j.asked, j.command = decision.Asked, decision.Command
	if wrong = cmp.Or(wrong, unclear); wrong == nil {
		wrong = j.adopt(j.command)
	}
	if err := j.authorise(ctx); err != nil {
		return nil, err
	}
	return wrong, j.skipPowerless()
}

// bareSettings are enough to tell whether an event is meant for us.
func (j *job) bareSettings() settings.Settings {
	s, _ := settings.Resolve(nil) // the built-in defaults are valid
	s.Trigger, s.TriggerLabel = cmp.Or(j.given("trigger"), s.Trigger), cmp.Or(j.given("trigger-label"), s.TriggerLabel)
	s.Prompt, s.PromptFile, s.Task = j.given("prompt"), j.given("prompt-file"), j.given("task")
	s.Mode = settings.Mode(strings.ToLower(j.given("mode")))
	return s
}

// adopt makes a command the run's own, with the settings that it implies.
func (j *job) adopt(c command.Command) error {
	layer, err := c.Layer()
	if err != nil {
		return err
	}
	j.command = c
	return j.resolve(layer)
}

// authorise fails closed: if GitHub cannot say, nothing runs.
func (j *job) authorise(ctx context.Context) error {
	actor, needed := j.Trigger.Actor, j.settings.Permission
	if j.command.Kind == command.Cancel && (needed == settings.PermissionAnyone || needed == settings.PermissionRead) {
		needed = settings.PermissionTriage // those who may ask a question may not stop somebody else's
	}
	if j.command.Kind == command.Approve {
		needed = settings.PermissionWrite
	}
	switch {
	case j.scheduled(): // only someone who can push can have scheduled it
		return nil
	case j.command.Kind == command.Approve && actor.Bot:
		return skip("only a person can approve a run")
	case slices.ContainsFunc(j.settings.AllowBots, func(bot string) bool { return strings.EqualFold(bot, actor.Login) }):
		return nil
	case actor.Bot || strings.HasSuffix(actor.Login, "[bot]"):
		return skip(fmt.Sprintf("`%s` is a bot; to let it start runs, add it to `allow-bots`", actor.Login))
	case actor.Login == "":
		return skip("the event does not say who asked, so their permission cannot be checked")
	case needed == settings.PermissionAnyone:
		return nil
	}
	role, err := j.api.Role(ctx, actor.Login)
	if err != nil {
		return fmt.Errorf("checking whether %s may start a run: %w", actor.Login, err)
	}
	if least, known := github.ParseRole(string(needed)); !known || role < least {
		return skip(fmt.Sprintf("`%s` has the role %s in this repository, and `permission` asks for %s", actor.Login, role, needed))
	}
	return nil
}

// scheduled reports whether the clock started the run, and nobody in particular.
func (j *job) scheduled() bool {
	return j.Trigger != nil && j.Trigger.Name == "schedule" && (j.Host == nil || !j.Host.Manual)
}
