package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/command"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/settings"
)

// skip ends a run that has nothing to do, with the reason. It is no failure.
type skip string

func (s skip) Error() string { return string(s) }

// admit settles what is asked, and whether whoever asks may. Until it has,
// nothing is written to GitHub and no container starts.
func (j *job) admit(ctx context.Context) error {
	var wrong error
	if j.file, wrong = settings.Load(j.policy); wrong == nil {
		wrong = j.resolve()
	}
	if j.Trigger == nil {
		return wrong
	}
	if wrong != nil {
		// Broken settings must not fail the job for every comment, nor answer strangers.
		j.settings = j.bareSettings()
	}
	decision, err := command.For(j.Trigger.Event, j.settings, j.file.Tasks())
	if decision.Skip != "" {
		return skip(decision.Skip)
	}
	j.asked, j.command = decision.Asked, decision.Command
	if wrong = cmp.Or(wrong, err); wrong == nil {
		wrong = j.adopt(j.command)
	}
	if err := j.authorise(ctx); err != nil {
		return err
	}
	if err := j.skipPowerless(); err != nil {
		return err
	}
	j.greet(ctx)
	if wrong != nil {
		return wrong
	}
	return j.builtIn(ctx)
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
	switch {
	case j.Trigger.Name == "schedule": // only someone who can push can have scheduled it
		return nil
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
