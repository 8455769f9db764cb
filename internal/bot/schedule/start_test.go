package schedule_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestThroughDaylightSavingChanges(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		w := newWorld(t, db)
		w.install("api", "tasks: {night: {schedule: 30 2 * * *, timezone: Europe/Berlin}}")
		threeDays := func() []string {
			for range 3 * 24 * 4 {
				w.advance(15 * time.Minute)
				noError(t, w.StartDue(t.Context()))
			}
			return w.runs()
		}
		w.set("2027-03-26 12:00")
		w.start()
		same(t, "runs as 02:30 is skipped", threeDays(), []string{"api night Mar 27 02:30 CET", "api night Mar 28 03:00 CEST", "api night Mar 29 02:30 CEST"})

		w.wantRunsAt("2027-10-29 12:00", "api night Mar 30 02:30 CEST") // one for the whole summer
		same(t, "runs as 02:30 comes twice", threeDays(), []string{"api night Oct 30 02:30 CEST", "api night Oct 31 02:30 CEST", "api night Nov 1 02:30 CET"})
	})
}

func TestTwoReplicasStartEachDueTimeOnce(t *testing.T) {
	t.Parallel()
	const repos = 120
	url := databasetest.Postgres(t)
	open := func() *database.DB {
		db, err := database.Open(t.Context(), url, "")
		noError(t, err)
		t.Cleanup(func() { noError(t, db.Close()) })
		return db
	}
	w := newWorld(t, open())
	w.installTwins(w.install("api", daily), repos-1)
	other := w.config
	other.DB = open()
	other.Now = func() time.Time { return w.now().Add(-20 * time.Second) }
	both := func(do func(*schedule.Scheduler, context.Context) error) {
		var replicas errgroup.Group
		for _, config := range []schedule.Config{w.config, other} {
			replicas.Go(func() error { return do(schedule.New(config), t.Context()) })
		}
		noError(t, replicas.Wait())
	}
	both((*schedule.Scheduler).SyncInstallations)
	both((*schedule.Scheduler).Scan)
	same(t, "pages of repositories read", len(w.server.Calls(fakegithub.ListInstalled)), 2)

	for _, day := range []string{"01", "02", "03"} {
		w.set("2027-01-" + day + " 06:20")
		w.deliver("installation_repositories", w.server.CreateRepo("acme/other"+day, nil))
		var scan errgroup.Group // It rewrites the rows while their tasks start.
		scan.Go(func() error { return w.Scan(t.Context()) })
		both((*schedule.Scheduler).StartDue)
		noError(t, scan.Wait())
		runs := slices.Sorted(slices.Values(w.runs()))
		same(t, "runs, and distinct ones", []int{len(runs), len(slices.Compact(runs))}, []int{repos, repos})
	}
	same(t, "errors", w.logged("ERROR"), 0)
}

func TestRepositoriesAreSpreadAndKeepTheirPlace(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		w := newWorld(t, db)
		w.installTwins(w.install("api", daily), 149)
		w.start()
		first := w.tasks("api")[0]

		w.wantRunsAt("2027-01-01 05:59")
		w.set("2027-01-01 06:00")
		total := 0
		for range 3 {
			w.advance(5 * time.Minute)
			noError(t, w.StartDue(t.Context()))
			started := len(w.runs())
			if total += started; started < 30 {
				t.Errorf("%d of 150 started in the five minutes to %s", started, w.now())
			}
		}
		same(t, "runs by 06:15", total, 150)
		second := w.tasks("api")[0]
		same(t, "from one start to the next", second.Next.Sub(first.Next), 24*time.Hour)
		same(t, "has run, before and after", []bool{!first.Last.IsZero(), !second.Last.IsZero()}, []bool{false, true})
	})
}

func TestTheSpreadLosesNoTimeOfAFrequentTask(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		w := newWorld(t, db)
		w.installTwins(w.install("api", "tasks: {often: {schedule: '* * * * *'}}"), 9)
		w.start()
		for range 5 * 4 {
			w.advance(15 * time.Second)
			noError(t, w.StartDue(t.Context()))
		}
		same(t, "runs of ten repositories in five minutes", len(w.runs()), 50)
	})
}

func TestATaskThatCannotBeQueuedIsTriedAgain(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		w := newWorld(t, db)
		w.install("api", daily)
		w.install("web", daily)
		w.start()
		failing := w.config
		failing.Start = func(ctx context.Context, tx database.Tx, due schedule.Due) error {
			if err := record(ctx, tx, due); err != nil || due.Repo.Name == "web" {
				return err
			}
			return errors.New("the queue is full")
		}
		w.set("2027-01-01 07:00")
		noError(t, schedule.New(failing).StartDue(t.Context()))
		same(t, "runs", w.runs(), []string{"web docs Jan 1 06:00 UTC"})
		same(t, "errors", w.logged("the queue is full"), 1)
		w.wantRunsAt("2027-01-01 07:00")
		w.wantRunsAt("2027-01-01 07:01", "api docs Jan 1 06:00 UTC")
	})
}

func TestAnEditSeenByASlowClockRepeatsNoRun(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		w := newWorld(t, db)
		api := w.install("api", daily)
		w.start()
		w.wantRunsAt("2027-01-01 06:15", "api docs Jan 1 06:00 UTC")
		w.set("2027-01-01 05:58")
		w.push(api, "tasks: {docs: {schedule: '0 6,18 * * *'}}")
		w.scan()
		w.wantRunsAt("2027-01-01 06:15")
		w.wantRunsAt("2027-01-01 18:15", "api docs Jan 1 18:00 UTC")
	})
}

func TestRunStartsTasksUntilItIsStopped(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		w := newWorld(t, db)
		w.install("api", daily)
		w.start()
		w.set("2027-01-01 07:00")
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		var key string
		config := w.config
		config.Start = func(_ context.Context, _ database.Tx, due schedule.Due) error {
			key = due.Key()
			stop()
			return nil
		}
		schedule.New(config).Run(ctx, time.Millisecond)
		contains(t, key, "-docs-1798783200")
	})
}
