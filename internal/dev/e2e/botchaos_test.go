package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/marker"
)

var (
	chaosCommands = flag.Int("chaos.commands", 3, "how many commands TestBotChaos gives")
	chaosSeed     = flag.Uint64("chaos.seed", 1, "the seed of TestBotChaos")
)

const chaosTasks = `version: 1
defaults: {follow: [ci]}
tasks:
  edit: {agent: command, prompt: "echo edited >> notes.txt"}
`

// One in so many commands asks for attempts, one in so many is on a person's pull
// request, and CI fails on one in so many of the bot's own pull requests.
const (
	attemptsEvery = 10
	onPullEvery   = 10
	followUpEvery = 10
)

// TestBotChaos gives commands to two replicas that keep being killed, while GitHub fails one call in ten and
// leaves some unanswered. A run may fail under all that, so the test asserts only what must hold however a run ends.
func TestBotChaos(t *testing.T) {
	c := newChaos(t)
	began := time.Now()
	c.giveCommands()

	// Trouble is paced by progress, so that a slow machine gets no more of it than a quick one.
	for ended := 0; ended < *chaosCommands+len(c.followed); ended += 1 + c.dice.IntN(8) {
		pollUntil(t, "more runs have ended", func() bool { return c.count(`runs WHERE state = 'ended'`) >= ended || c.isQuiet() })
		c.failChecks()
		c.stallCall()
		time.Sleep(time.Duration(c.dice.IntN(3000)) * time.Millisecond)
		c.killReplica()
		t.Logf("%s: %d runs have ended", time.Since(began).Round(time.Second), ended)
	}
	pollUntil(t, "all work is done", c.isQuiet)
	c.failChecks()
	pollUntil(t, "all work is done", c.isQuiet)

	equal(t, "runs that have not ended", c.count(`runs WHERE state <> 'ended'`), 0)
	equal(t, "the commands' runs", c.count(`runs WHERE event = 'issue_comment'`), *chaosCommands)
	for thread, commands := range c.asked {
		c.wantOneOutcomeEach(thread, commands)
	}
	for _, pull := range c.followed {
		c.wantOneFollowUp(pull)
	}
	c.wantNothingLeftOver()
	c.logCounts(time.Since(began))
}

// chaos is a world with two replicas on one database, and a record of what was done to them.
type chaos struct {
	*botWorld
	db       *database.DB
	dice     *rand.Rand
	replicas [2]*bot
	dataDirs [2]string

	personsPull fakegithub.Pull
	asked       map[int][]int64   // the commands' comments, by thread
	settled     map[int]bool      // the pull requests that failChecks has counted
	followed    []fakegithub.Pull // as they were when their CI failed
	stalls      []*fakegithub.Hold
	duplicates  int
	kills       int
}

func newChaos(t *testing.T) *chaos {
	w := newBotWorld(t, databasetest.Postgres(t))
	w.env = []string{shortLease}
	w.limits = "runs-per-repository: 16"
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": chaosTasks}})
	w.Script(step{Shell: "echo edited >> notes.txt"}, step{Say: "Done."})
	w.newPull()
	db, err := database.Open(t.Context(), w.databaseURL, "")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	c := &chaos{botWorld: w, db: db, dice: rand.New(rand.NewPCG(*chaosSeed, 0)), personsPull: w.OnlyPull()}
	c.asked = map[int][]int64{}
	c.settled = map[int]bool{}
	for i := range c.replicas {
		c.dataDirs[i] = t.TempDir()
		c.startReplica(i)
	}
	w.GitHub.FailOneIn(10, *chaosSeed)
	return c
}

func (c *chaos) startReplica(i int) { c.replicas[i] = c.serve("GLOVEBOX_DATA_DIR=" + c.dataDirs[i]) }

func (c *chaos) killReplica() {
	victim := c.dice.IntN(len(c.replicas))
	c.replicas[victim].kill()
	c.startReplica(victim)
	c.kills++
}

// stallCall makes GitHub silent on the next call of a kind that a run makes, before or after that has taken effect.
func (c *chaos) stallCall() {
	operations := []fakegithub.Operation{
		fakegithub.CreateComment, fakegithub.UpdateComment, fakegithub.ListComments, fakegithub.CreatePull, fakegithub.CreateCheck,
		fakegithub.GitListForFetch, fakegithub.GitListForPush, fakegithub.GitPush, fakegithub.GetRepo,
	}
	operation := operations[c.dice.IntN(len(operations))]
	if c.dice.IntN(2) == 0 {
		c.stalls = append(c.stalls, c.GitHub.HoldRequest(operation))
	} else {
		c.stalls = append(c.stalls, c.GitHub.HoldAnswer(operation))
	}
}

func (c *chaos) giveCommands() {
	issue := c.newIssue()
	for i := range *chaosCommands {
		// One command in five shares an issue. The first does not, so that even a short test has a follow-up.
		if c.dice.IntN(5) > 0 || i == 1 {
			issue = c.newIssue()
		}
		thread, command := issue, "/agent run edit"
		if i%onPullEvery == 2 {
			thread = c.personsPull.Number
		}
		if i%attemptsEvery == 1 {
			command = "/agent --attempts 2 add a note"
		}
		comment := c.Repo.Comment(thread, "acme", command)
		c.asked[thread] = append(c.asked[thread], comment.ID)
		c.deliverWithDuplicates(comment)
	}
}

// failChecks makes CI fail on the share of the bot's new pull requests that is to have a follow-up. It takes
// only those that no command will change again, since a follow-up rightly does nothing once the head has moved.
func (c *chaos) failChecks() {
	for _, pull := range c.ownPulls() {
		m, _ := marker.Read(pull.Body)
		if c.settled[pull.Number] || len(c.asked[m.Issue]) != 1 || !c.succeeded(m.Run) {
			continue
		}
		c.settled[pull.Number] = true
		if len(c.settled)%followUpEvery == 1 {
			c.followed = append(c.followed, pull)
			job := fakegithub.Job{Name: "test", FailedStep: "Test", Log: "A note is missing.\n"}
			c.deliverWithDuplicates(c.Repo.AddRun(fakegithub.Run{Pull: pull.Number, Actor: c.app.Login, Jobs: []fakegithub.Job{job}}))
		}
	}
}

func (c *chaos) ownPulls() []fakegithub.Pull {
	return slices.DeleteFunc(c.Repo.Pulls(), func(p fakegithub.Pull) bool { return p.Number == c.personsPull.Number })
}

// deliverWithDuplicates delivers an event once or more, under the same GUID or a new one.
func (c *chaos) deliverWithDuplicates(e fakegithub.Event) {
	guid := c.deliverToAny(e, "")
	for c.dice.IntN(3) == 0 {
		c.deliverToAny(e, []string{guid, ""}[c.dice.IntN(2)])
		c.duplicates++
	}
}

// deliverToAny repeats a delivery that a busy machine has made late, as a person can on GitHub. It returns the GUID.
func (c *chaos) deliverToAny(e fakegithub.Event, guid string) string {
	replica := c.replicas[c.dice.IntN(len(c.replicas))]
	pollUntil(c.T, "a delivery is accepted", func() bool {
		d := c.app.Deliver(replica.url+"/webhook", e, fakegithub.DeliverOptions{GUID: guid})
		guid = d.GUID
		return d.Status == http.StatusAccepted
	})
	return guid
}

func (c *chaos) isQuiet() bool { return c.count(`river_job WHERE finalized_at IS NULL`) == 0 }

func (c *chaos) count(rows string, args ...any) (n int) {
	must(c.T, c.db.Row(c.T.Context(), `SELECT COUNT(*) FROM `+rows, args...).Scan(&n))
	return n
}

// editsOn counts the runs whose change is on a pull request's branch.
func (c *chaos) editsOn(pull fakegithub.Pull) int {
	return strings.Count(c.Repo.Files(pull.Head)["notes.txt"], "edited")
}

func (c *chaos) succeeded(run string) bool {
	return c.count(`runs WHERE id = $1 AND status = 'success'`, run) == 1
}

// wantOneOutcomeEach checks that each of a thread's commands has one finished comment, and that these agree with what was published.
func (c *chaos) wantOneOutcomeEach(thread int, commands []int64) {
	var answered []int64
	var successes []string
	for _, text := range c.outcomes(thread) {
		m, _ := marker.Read(text)
		if m.Source == nil {
			c.T.Errorf("a comment on #%d names no command: %s", thread, text)
			continue
		}
		answered = append(answered, m.Source.ID)
		if c.succeeded(m.Run) {
			successes = append(successes, text)
		} else {
			c.T.Log(text)
		}
	}
	slices.Sort(answered)
	equal(c.T, fmt.Sprint("commands with an outcome on #", thread), answered, commands)

	// An issue's later commands add to the pull request that its first has opened.
	pulls := slices.DeleteFunc(c.Repo.Pulls(), func(p fakegithub.Pull) bool {
		m, _ := marker.Read(p.Body)
		return p.Number != thread && m.Issue != thread
	})
	if len(pulls) != 1 {
		if len(pulls) > 1 || len(successes) > 0 {
			c.T.Errorf("#%d has %d pull requests, after %d successes", thread, len(pulls), len(successes))
		}
		return
	}
	pull := pulls[0]
	if pull.Number != thread {
		for _, text := range successes {
			contains(c.T, "a success", text, pull.URL)
		}
	}
	wasFollowed := slices.ContainsFunc(c.followed, func(p fakegithub.Pull) bool { return p.Number == pull.Number })
	// A run that failed may still have pushed, if GitHub was silent about it.
	if edits := c.editsOn(pull); !wasFollowed && (edits < len(successes) || edits > len(commands)) {
		c.T.Errorf("%d commands on #%d, of which %d succeeded, have made %d edits", len(commands), thread, len(successes), edits)
	}
}

// wantOneFollowUp checks that one failure of CI has led to one finished comment, and to no more than one change.
func (c *chaos) wantOneFollowUp(pull fakegithub.Pull) {
	outcomes := c.outcomes(pull.Number)
	if len(outcomes) != 1 {
		c.T.Errorf("#%d has %d outcomes for one failure of CI: %q", pull.Number, len(outcomes), outcomes)
		return
	}
	m, _ := marker.Read(outcomes[0])
	fixes := c.editsOn(pull) - 1
	if fixes > 1 || fixes == 0 && c.succeeded(m.Run) {
		c.T.Errorf("#%d has %d fixes, and its follow-up says: %s", pull.Number, fixes, outcomes[0])
	} else if !c.succeeded(m.Run) {
		c.T.Log(outcomes[0])
	}
}

func (c *chaos) wantNothingLeftOver() {
	for _, check := range c.Repo.CheckRuns() {
		equal(c.T, "the check run of "+check.ExternalID, check.Status, "completed")
	}
	runs, err := database.Column[string](c.T.Context(), c.db.Conn, `SELECT id FROM runs`)
	must(c.T, err)
	for _, run := range runs {
		pollUntil(c.T, "the containers of "+run+" are gone", func() bool { return len(containersOfRun(c.T, run)) == 0 })
	}
}

func (c *chaos) logCounts(took time.Duration) {
	var stalled int
	for _, hold := range c.stalls {
		select {
		case <-hold.Reached:
			stalled++
		default:
		}
	}
	faults := slices.DeleteFunc(c.GitHub.Calls(), func(call fakegithub.Call) bool { return call.Status < http.StatusInternalServerError })
	c.T.Logf("%d commands, %d failures of CI, %d duplicate deliveries, %d kills, %d failed calls, %d stalled calls, in %s",
		*chaosCommands, len(c.followed), c.duplicates, c.kills, len(faults), stalled, took.Round(time.Second))
	c.T.Logf("%d runs, %d with attempts, %d begun more than once, %d successes, %d pull requests",
		c.count(`runs`), c.count(`runs WHERE outcome LIKE '%"attempts"%'`), c.count(`runs WHERE attempt > 1`),
		c.count(`runs WHERE status = 'success'`), len(c.ownPulls()))
}
