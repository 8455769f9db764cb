package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/settings"
)

const (
	storedRounds = 7
	fewRuns      = 50
	manyRuns     = 50_000
)

// benchStored shows whether a long history makes a new run cost more. All the stored runs are of the new one's repository.
func benchStored(ctx context.Context, dir string) error {
	fmt.Println("\nThe bot's CPU time for each new run with the command agent, on SQLite")
	if err := compareStored(ctx, filepath.Join(dir, "sqlite"), false); err != nil {
		return err
	}
	fmt.Println("The same on PostgreSQL, with the CPU time of the server's processes for that database")
	return compareStored(ctx, filepath.Join(dir, "postgres"), true)
}

func compareStored(ctx context.Context, dir string, postgres bool) (err error) {
	few := &storedJob{runs: fewRuns}
	many := &storedJob{runs: manyRuns}
	defer func() { err = errors.Join(err, few.close(), many.close()) }()
	for _, j := range []*storedJob{few, many} {
		if err := j.start(ctx, filepath.Join(dir, fmt.Sprint(j.runs)), postgres); err != nil {
			return err
		}
	}
	return compare(ctx, storedRounds, contender{"50 stored runs", few.newRun}, contender{"50,000 stored runs", many.newRun})
}

// storedJob is a bot whose one repository has a history.
type storedJob struct {
	githubJob
	runs int
	db   *database.DB
	// dropPostgres is nil on SQLite.
	dropPostgres func() error
}

// start fills the database and starts the bot. The caller must close the job, even after an error.
func (j *storedJob) start(ctx context.Context, dir string, postgres bool) (err error) {
	j.dir = dir
	j.checkout = filepath.Join(dir, "repo")
	j.modelURL = "http://127.0.0.1:1" // The command agent calls no model.
	var postgresURL string
	if postgres {
		if postgresURL, j.dropPostgres, err = databasetest.CreatePostgres(); err != nil {
			return err
		}
	}
	if j.db, err = openDatabase(ctx, postgresURL, filepath.Join(dir, "data")); err != nil {
		return err
	}
	if j.github, err = fakegithub.Start(j); err != nil {
		return err
	}
	if err := j.createRepository(ctx); err != nil {
		return err
	}
	tasks := fmt.Sprintf("tasks: {year: {agent: command, prompt: %q}}", writeYear)
	j.repo.Commit(fakegithub.DefaultBranch, fakegithub.Change{Write: fakegithub.Files{settings.FilePath: tasks}})
	if err := databasetest.AddHistory(ctx, j.db, databasetest.History{Runs: j.runs, Repos: 1, FirstRepoID: j.repo.ID()}); err != nil {
		return err
	}
	if postgres { // The server would do this by itself, in the middle of a round.
		if _, err := j.db.Exec(ctx, `VACUUM ANALYZE`); err != nil {
			return err
		}
	}
	return j.serve(ctx, "GLOVEBOX_DATABASE_URL="+postgresURL)
}

func (j *storedJob) close() (err error) {
	if j.bot != nil {
		j.bot.stop()
	}
	if j.github != nil {
		j.github.Close()
	}
	if j.db != nil {
		err = j.db.Close()
	}
	if j.dropPostgres != nil {
		err = errors.Join(err, j.dropPostgres())
	}
	return err
}

// newRun gives the CPU time from a command's webhook to its report, without that of git and the sandbox.
func (j *storedJob) newRun(ctx context.Context) (sample, error) {
	run := j.prepareCommand(ctx, "/agent run year")
	before, err := j.cpuTime(ctx)
	if err != nil {
		return sample{}, err
	}
	if err := run(); err != nil {
		return sample{}, err
	}
	after, err := j.cpuTime(ctx)
	return sample{time: after - before}, err
}

// cpuTime is what the bot and its database have used so far.
func (j *storedJob) cpuTime(ctx context.Context) (time.Duration, error) {
	pids := []int{j.bot.pid}
	if j.dropPostgres != nil {
		servers, err := database.Column[int](ctx, j.db.Conn, `
			SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
		if err != nil {
			return 0, err
		}
		pids = append(pids, servers...)
	}
	var total time.Duration
	for _, pid := range pids {
		used, err := processCPUTime(pid)
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}

// processCPUTime adds up the scheduler's count for each thread, which is in nanoseconds.
// Linux's count for a whole process is in hundredths of a second.
func processCPUTime(pid int) (time.Duration, error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // The pattern is valid.
	if len(threads) == 0 {
		return 0, fmt.Errorf("/proc has no CPU time for process %d: this section needs Linux", pid)
	}
	var total time.Duration
	for _, file := range threads {
		data, err := os.ReadFile(file)
		if err != nil {
			return 0, err
		}
		var nanoseconds int64
		if _, err := fmt.Sscan(string(data), &nanoseconds); err != nil {
			return 0, fmt.Errorf("reading %s: %w", file, err)
		}
		total += time.Duration(nanoseconds)
	}
	return total, nil
}
