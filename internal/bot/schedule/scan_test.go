package schedule_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/settings"
)

// TestScans shares one database between its cases, since migrating one costs more than most of them do.
func TestScans(t *testing.T) {
	databasetest.OnBoth(t, func(t *testing.T, db *database.DB) {
		for name, test := range map[string]func(*testing.T, *world){
			"webhooks are followed":        webhooksAreFollowed,
			"a missed one is made up for":  missedWebhooksAreMadeUpFor,
			"an owner shares tasks":        anOwnerSharesTasks,
			"a broken file holds tasks":    aBrokenFileHoldsTasks,
			"files as people save them":    filesAsPeopleSaveThem,
			"an outage loses nothing":      anOutageLosesNothing,
			"a push during a scan is kept": aPushDuringAScanIsKept,
			"a stalled scan is overtaken":  aStalledScanIsOvertaken,
			"requests are bounded":         requestsAreBounded,
			"other owners are not served":  otherOwnersAreNotServed,
		} {
			t.Run(name, func(t *testing.T) { test(t, newWorld(t, db)) })
			_, err := db.Exec(t.Context(), `DROP TABLE started; DELETE FROM schedule_tasks; DELETE FROM schedule_marks; DELETE FROM schedule_installations`)
			noError(t, err)
		}
	})
}

func webhooksAreFollowed(t *testing.T, w *world) {
	api := w.install("api", daily)
	web := w.install("web", daily)
	old := w.install("old", daily)
	w.deliver("installation", api)
	w.scan()
	w.wantRunsAt("2027-01-01 06:15", "api docs Jan 1 06:00 UTC", "web docs Jan 1 06:00 UTC", "old docs Jan 1 06:00 UTC")
	w.scan() // the hourly one

	before := len(w.server.Calls(fakegithub.ListInstalled))
	w.push(api, "tasks: {lint: {schedule: 0 7 * * *}, asked: {prompt: x}}")
	web.Rename("site")
	w.deliver("repository", web)
	old.Configure(fakegithub.Settings{Archived: true})
	w.deliver("repository", old)
	w.scan()
	same(t, "listings for changes to single repositories", len(w.server.Calls(fakegithub.ListInstalled)), before)
	same(t, "the last start under the new name", w.tasks("web", "site")[0].Last.Format(time.DateTime), "2027-01-01 06:15:00")
	w.wantRunsAt("2027-01-02 06:15", "api lint Jan 1 07:00 UTC", "site docs Jan 2 06:00 UTC")
	w.scan()

	w.app.Remove(api)
	w.deliver("installation_repositories", w.install("new", daily))
	w.scan()
	w.wantRunsAt("2027-01-03 08:00", "site docs Jan 3 06:00 UTC", "new docs Jan 3 06:00 UTC")

	w.app.Uninstall(w.installation)
	w.deliver("installation", web)
	w.scan()
	w.wantRunsAt("2027-01-04 08:00")
}

func missedWebhooksAreMadeUpFor(t *testing.T, w *world) {
	api := w.install("api", "")
	w.start()
	api.Commit("main", fakegithub.Change{Write: fakegithub.Files{settings.FilePath: daily}})
	w.scan()
	same(t, "tasks before the hour is over", len(w.tasks("api")), 0)
	w.advance(time.Hour)
	w.scan()
	same(t, "tasks after it", len(w.tasks("api")), 1)
	w.app.Uninstall(w.installation)
	noError(t, w.SyncInstallations(t.Context()))
	same(t, "tasks once uninstalled", len(w.tasks("api")), 0)
}

func anOwnerSharesTasks(t *testing.T, w *world) {
	w.install("service-a", "")
	w.install("service-own", "tasks: {Deps: {schedule: 0 5 * * *}}")
	w.install("service-out", "tasks: {deps: {}}")
	w.install("service-old", "").Configure(fakegithub.Settings{Topics: []string{"go"}})
	w.install("tool", "").Configure(fakegithub.Settings{Topics: []string{"cli", "go"}})
	plain := w.install("plain", "")
	w.start()
	const shared = "tasks:\n  deps: {schedule: 0 6 * * *, repositories: [Service-*, '!*-old'], topics: [Go]}\n  profile: {schedule: 0 4 * * *}"
	owner := w.install(".github", shared)
	w.deliver("repository", owner)
	w.scan()
	w.scan()
	same(t, "shared", []bool{w.tasks("tool")[0].Shared, w.tasks("service-own")[0].Shared}, []bool{true, false})
	w.wantRunsAt("2027-01-01 07:00", ".github profile Jan 1 04:00 UTC",
		"service-a deps Jan 1 06:00 UTC", "tool deps Jan 1 06:00 UTC", "service-own Deps Jan 1 05:00 UTC")
	w.scan()

	plain.Configure(fakegithub.Settings{Topics: []string{"go"}})
	w.deliver("repository", plain)
	w.scan()
	same(t, "tasks with the new topic", len(w.tasks("plain")), 1)

	w.push(owner, "tasks: {deps: {schedule: weekly}}")
	w.scan()
	same(t, "what other repositories are told", w.tasks("tool")[0].Problem, "the settings in acme/.github have a mistake")
	w.wantRunsAt("2027-01-02 07:00")

	w.push(owner, "tasks: {deps: {schedule: 0 6 * * *, repositories: [tool]}}")
	w.scan()
	w.wantRunsAt("2027-01-02 07:01", "tool deps Jan 2 06:00 UTC", "service-own Deps Jan 2 05:00 UTC")
}

func aBrokenFileHoldsTasks(t *testing.T, w *world) {
	api := w.install("api", daily)
	w.install("web", daily)
	w.start()
	w.push(api, daily+"\ndefaults: {verfy: x}")
	w.scan()
	w.wantRunsAt("2027-01-03 07:00", "web docs Jan 1 06:00 UTC")
	w.scan()
	tasks := w.tasks("api")
	contains(t, tasks[0].Problem, `acme/api/.github/glovebox.yml:2: unknown key "verfy"`)
	same(t, "the held task", tasks[1], schedule.Task{Repo: tasks[0].Repo, Name: "docs", Cron: "0 6 * * *", Timezone: "UTC", Problem: "the settings have a mistake"})
	same(t, "warnings after two scans", w.logged("verfy"), 1)

	w.push(api, daily)
	w.scan()
	same(t, "rows once mended", len(w.tasks("api")), 1)
	w.wantRunsAt("2027-01-03 07:02", "api docs Jan 1 06:00 UTC")
}

func filesAsPeopleSaveThem(t *testing.T, w *world) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(daily)
	noError(t, err)
	const otherPath = ".github/glovebox.yaml"
	many := "tasks:\n"
	for i := range 51 {
		many += fmt.Sprintf("  t%d: {schedule: 0 6 * * *}\n", i)
	}
	w.install("utf16", utf16)
	w.install("yaml", "").Commit("main", fakegithub.Change{Write: fakegithub.Files{otherPath: daily}})
	w.install("both", daily).Commit("main", fakegithub.Change{Write: fakegithub.Files{otherPath: daily}})
	w.install("large", daily+strings.Repeat("\n", 2<<20))
	w.install("shares", "tasks: {docs: {schedule: 0 6 * * *, topics: go}}")
	w.install("many", many)
	w.start()
	for name, problem := range map[string]string{
		"both": "keep one", "large": "larger than 256 KiB", "shares": "work only in acme/.github", "many": "the limit is 50",
	} {
		contains(t, w.tasks(name)[0].Problem, problem)
	}
	w.wantRunsAt("2027-01-01 07:00", "utf16 docs Jan 1 06:00 UTC", "yaml docs Jan 1 06:00 UTC")
}

func anOutageLosesNothing(t *testing.T, w *world) {
	api := w.install("api", daily)
	w.start()
	w.push(api, daily[:len(daily)-1]+", lint: {schedule: 0 6 * * *}}")
	var tries []time.Duration
	began := w.now()
	w.server.Inject(fakegithub.QuerySurvey, fakegithub.Fault{Times: 4, Status: http.StatusForbidden, Header: http.Header{"Retry-After": {"3000"}}})
	for range 15 {
		w.advance(time.Minute)
		if err := w.Scan(t.Context()); err != nil {
			contains(t, err.Error(), "rate limit")
			tries = append(tries, w.now().Sub(began)/time.Minute)
		}
	}
	same(t, "the minutes of each try", tries, []time.Duration{1, 2, 4, 8})
	same(t, "tasks meanwhile", len(w.tasks("api")), 1)
	w.advance(time.Minute)
	w.scan()
	same(t, "tasks afterwards", len(w.tasks("api")), 2)

	w.installTwins(api, 3)
	w.deliver("installation_repositories", api)
	w.server.Inject(fakegithub.QuerySurvey, fakegithub.Fault{Times: 4, Status: http.StatusBadGateway})
	w.scan()
	same(t, "tasks after a query that had to be halved", len(w.tasks("api", "api-0", "api-1", "api-2")), 8)
}

func aPushDuringAScanIsKept(t *testing.T, w *world) {
	api := w.install("api", daily)
	w.start()
	w.deliver("push", api)
	w.server.Before(fakegithub.QuerySurvey, func() { w.deliver("push", api) })
	w.scan()
	api.Commit("main", fakegithub.Change{Delete: []string{settings.FilePath}})
	w.scan()
	same(t, "tasks", len(w.tasks("api")), 0)
}

func aStalledScanIsOvertaken(t *testing.T, w *world) {
	api := w.install("api", daily)
	noError(t, w.SyncInstallations(t.Context()))
	w.server.Before(fakegithub.QuerySurvey, func() {
		w.deliver("installation_repositories", w.install("new", daily))
		w.scan()
		same(t, "tasks while the first scan has its lease", len(w.tasks("api", "new")), 0)
		w.installTwins(api, 1)
		w.advance(10 * time.Minute)
		w.scan()
	})
	w.scan()
	same(t, "tasks after the stalled scan has ended", len(w.tasks("api", "new", "api-0")), 3)
}

func requestsAreBounded(t *testing.T, w *world) {
	api := w.install("api", daily)
	w.installTwins(api, 599)
	w.start()
	same(t, "requests for 600 repositories", len(w.server.APICalls()), 2+600/100+600/50)
	for range 3 {
		w.deliver("installation_repositories", api)
		w.scan()
	}
	same(t, "requests after three more webhooks in 90 seconds", len(w.server.APICalls()), 1+2*(1+600/100+600/50))
}

func otherOwnersAreNotServed(t *testing.T, w *world) {
	w.install("api", daily)
	other := w.server.CreateRepo("other/app", fakegithub.Files{settings.FilePath: daily})
	w.installation = w.app.Install(other)
	w.deliver("installation", other)
	w.start()
	same(t, "tokens", len(w.server.Calls(fakegithub.CreateToken)), 1)
	w.wantRunsAt("2027-01-01 07:00", "api docs Jan 1 06:00 UTC")

	w.config.Owners = []string{"someone-else"}
	w.Scheduler = schedule.New(w.config)
	w.wantRunsAt("2027-01-02 07:00")
	noError(t, w.SyncInstallations(t.Context()))
	same(t, "tasks of an owner that is no longer served", len(w.tasks("api")), 0)
}
