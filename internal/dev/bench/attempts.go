package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"time"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
)

const (
	attemptsRounds = 3
	// modelDelay is how long the model takes over each of an attempt's two turns.
	modelDelay = 10 * time.Second
)

// benchAttempts shows that attempts wait for their model side by side.
func benchAttempts(ctx context.Context, dir string) error {
	model := httptest.NewServer(fakemodel.New("",
		fakemodel.Step{Shell: writeYear, Delay: modelDelay}, fakemodel.Step{Say: "Done.", Delay: modelDelay}))
	defer model.Close()
	repo := filepath.Join(dir, "repo")
	fmt.Printf("\nAttempts by Claude Code, each verified, with a model that takes %s for each of two turns (the aim is at most 1.3 ×)\n", modelDelay)
	if err := makeRepository(ctx, repo, agentFiles); err != nil {
		return err
	}
	runWith := func(attempts int) func(context.Context) (sample, error) {
		return func(ctx context.Context) (sample, error) {
			o, err := gloveboxRun(ctx, repo, dir, "--model-url", model.URL, "--attempts", strconv.Itoa(attempts), "--verify", "test -s "+newFile, prompt)
			if err != nil {
				return sample{}, err
			}
			return o.times(), checkYearWritten(o, 2*attempts)
		}
	}
	return compare(ctx, attemptsRounds, contender{"one attempt", runWith(1)}, contender{"three attempts", runWith(3)})
}
