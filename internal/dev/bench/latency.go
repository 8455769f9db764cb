package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
)

const latencyRounds = 7

// benchLatency shows what the queue, GitHub and the clone add before the agent begins.
func benchLatency(ctx context.Context, dir string) (err error) {
	fmt.Printf("\nFrom a command to Claude Code's first model request, warm, on %d files (the aim is at most 1.5 ×)\n", agentFiles)
	j := &latencyJob{githubJob: githubJob{dir: dir, checkout: filepath.Join(dir, "repo")}}
	if j.github, err = fakegithub.Start(j); err != nil {
		return err
	}
	defer j.github.Close()
	model := httptest.NewServer(j.watch(fakemodel.New("", fakemodel.Step{Shell: writeYear}, fakemodel.Step{Say: "Done."})))
	defer model.Close()
	j.modelURL = model.URL
	if err := j.install(ctx); err != nil {
		return err
	}
	defer j.bot.stop()
	if err := compare(ctx, latencyRounds, contender{"glovebox run", j.terminal}, contender{"glovebox-bot", j.webhook}); err != nil {
		return err
	}
	fmt.Printf("  By then the bot has made %d requests to GitHub, whose stand-in is on loopback. The real one adds a round trip to each.\n", j.githubCalls)
	return nil
}

type latencyJob struct {
	githubJob
	// githubCalls is how many requests the bot made before it asked the model, in the latest round.
	githubCalls int
}

func (j *latencyJob) terminal(ctx context.Context) (sample, error) {
	s, _, err := j.untilModel(func() error {
		_, err := agentJob{repo: j.checkout, dir: j.dir, modelURL: j.modelURL}.glovebox(ctx)
		return err
	})
	return s, err
}

func (j *latencyJob) webhook(ctx context.Context) (s sample, err error) {
	s, j.githubCalls, err = j.untilModel(j.prepareCommand(ctx, "/agent "+prompt))
	return s, err
}
