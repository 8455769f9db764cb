package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/settings"
)

const (
	// lowestHourlyLimit is what any installation may spend, on REST and again on GraphQL.
	lowestHourlyLimit = 5000

	ownTask    = "defaults: {setup: [npm ci], verify: [npm test]}\ntasks: {docs: {schedule: 0 6 * * *, timezone: Europe/Berlin, prompt: Mend the docs.}}"
	sharedTask = "tasks: {dependencies: {schedule: 0 6 * * *, repositories: [app-*], prompt: Update them.}}"
)

// fleetFigures is what it costs to schedule one installation.
type fleetFigures struct {
	read      time.Duration // to read every repository's tasks
	start     time.Duration // to start all the tasks
	allocated float64       // bytes allocated in all
	live      float64       // the most bytes that were held at once
	requests  int           // requests to GitHub to read every repository once
	inHour    int           // requests in an hour in which webhooks never stop asking for that read
}

// benchSchedule compares an installation of 5,000 repositories with one of 500.
func benchSchedule(ctx context.Context, dir string) error {
	fmt.Printf("\nScheduling on SQLite, each repository with a task of its own and one of its owner's\n")
	fmt.Printf("  %12s %10s %10s %12s %10s %10s %12s\n", "repositories", "read", "start", "allocated", "held", "requests", "worst hour")
	var sizes []fleetFigures
	for _, repos := range []int{500, 5000} {
		f, err := measureFleet(ctx, dir, repos)
		if err != nil {
			return fmt.Errorf("%d repositories: %w", repos, err)
		}
		fmt.Printf("  %12d %8.2f s %8.2f s %9.0f MB %7.1f MB %10d %12d\n", repos, f.read.Seconds(), f.start.Seconds(), f.allocated/1e6, f.live/1e6, f.requests, f.inHour)
		if f.inHour > lowestHourlyLimit {
			return fmt.Errorf("%d requests in an hour are more than an installation's %d", f.inHour, lowestHourlyLimit)
		}
		sizes = append(sizes, f)
	}
	small, large := sizes[0], sizes[1]
	fmt.Printf("  %10d × %8.1f × %8.1f × %10.1f × %8.1f ×\n", 10,
		large.read.Seconds()/small.read.Seconds(), large.start.Seconds()/small.start.Seconds(), large.allocated/small.allocated, large.live/small.live)
	fmt.Printf("  Time and memory include the fake GitHub's. The worst hour is four times a quarter in which\n")
	fmt.Printf("  webhooks never stop asking for all to be read again. An installation may make at least %d requests an hour.\n", lowestHourlyLimit)
	return nil
}

// fleet is a scheduler for one installation on the fake GitHub, with a clock that stands still.
type fleet struct {
	*schedule.Scheduler
	server       *fakegithub.Server
	installation app.Installation
	now          time.Time
	started      int

	mu         sync.Mutex
	fakeErrors error
}

// Errorf records a request that GitHub would not have understood.
func (f *fleet) Errorf(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fakeErrors = errors.Join(f.fakeErrors, fmt.Errorf(format, args...))
}

func measureFleet(ctx context.Context, dir string, repos int) (figures fleetFigures, err error) {
	f := &fleet{now: time.Now()}
	if f.server, err = fakegithub.Start(f); err != nil {
		return figures, err
	}
	defer func() {
		f.server.Close()
		err = errors.Join(err, f.fakeErrors)
	}()
	if dir, err = os.MkdirTemp(dir, ""); err != nil {
		return figures, err
	}
	db, err := database.Open(ctx, "", dir)
	if err != nil {
		return figures, err
	}
	defer db.Close()
	if err := f.install(db, repos); err != nil {
		return figures, err
	}

	stopWatching := watchMemory()
	began := time.Now()
	err = errors.Join(f.SyncInstallations(ctx), f.Scan(ctx))
	figures.read = time.Since(began)
	figures.requests = len(f.server.APICalls())

	f.now = f.now.Add(48 * time.Hour)
	began = time.Now()
	err = errors.Join(err, f.StartDue(ctx))
	figures.start = time.Since(began)
	figures.allocated, figures.live = stopWatching()
	if err != nil {
		return figures, err
	}
	if f.started != 2*repos {
		return figures, fmt.Errorf("%d tasks started, not %d", f.started, 2*repos)
	}
	figures.inHour, err = f.worstHour(ctx)
	return figures, err
}

func (f *fleet) install(db *database.DB, repos int) error {
	fake := f.server.CreateApp("bench", fakegithub.Permissions{Contents: fakegithub.Write})
	f.installation = app.Installation{Owner: "acme", ID: fake.Install(f.server.CreateRepo("acme/.github", fakegithub.Files{settings.FilePath: sharedTask}))}
	template := f.server.CreateRepo("acme/model", fakegithub.Files{settings.FilePath: ownTask})
	for i := range repos {
		fake.Install(template.Twin(fmt.Sprint("acme/app-", i)))
	}
	api, err := app.New(f.server.APIURL, app.Credentials{AppID: fake.ID, PrivateKey: fake.PrivateKey})
	f.Scheduler = schedule.New(schedule.Config{
		DB: db, App: api, Owners: []string{"acme"}, Log: slog.Default(), Now: func() time.Time { return f.now },
		Start: func(context.Context, database.Tx, schedule.Due) error {
			f.started++
			return nil
		},
	})
	return err
}

// worstHour counts the requests of a quarter of an hour by the scheduler's clock, four times over. That
// errs on the high side, as each quarter would start with a read of every repository.
func (f *fleet) worstHour(ctx context.Context) (int, error) {
	before := len(f.server.APICalls())
	for end := f.now.Add(time.Hour / 4); f.now.Before(end); f.now = f.now.Add(5 * time.Second) {
		if err := errors.Join(f.Mark(ctx, schedule.Change{Installation: f.installation}), f.Scan(ctx)); err != nil {
			return 0, err
		}
	}
	return 4 * (len(f.server.APICalls()) - before), nil
}

// watchMemory starts to sample the heap, and returns a function that stops. That function gives the bytes
// allocated meanwhile, and the most by which a collection found the live heap to have grown.
func watchMemory() func() (allocated, live float64) {
	read := func(name string) float64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64())
	}
	const allocs, heap = "/gc/heap/allocs:bytes", "/gc/heap/live:bytes"
	runtime.GC()
	percent := debug.SetGCPercent(50) // the live heap is only known at a collection
	allocatedBefore := read(allocs)
	liveBefore := read(heap)
	peak := 0.0
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for github.Sleep(ctx, 5*time.Millisecond) == nil {
			peak = max(peak, read(heap)-liveBefore)
		}
	})
	return func() (float64, float64) {
		stop()
		watching.Wait()
		debug.SetGCPercent(percent)
		return read(allocs) - allocatedBefore, peak
	}
}
