package pipeline

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// Request is all that a door knows about a run.
type Request struct {
	ID string
	// Dir is the workspace, or a terminal's current folder. Relative paths in Given start there.
	Dir string
	// Given are the inputs, flags and variables; a later layer wins.
	Given []settings.Layer
	// Invalid is what the door found wrong with them. Such a run ends like any other, with a result.
	Invalid error
	// Environ is the environment of the user whose git settings count. With nil, only the repository's own do.
	Environ []string
	// Secrets are credentials in the door's environment, besides those in Given.
	Secrets []string

	GitHub GitHub
	// Trigger is what happened on GitHub; nil in a terminal.
	Trigger *Trigger
	// Host is nil unless the bot runs the request.
	Host *Host
	// Keep, if set, leaves the agent's sandbox for `glovebox sandbox`.
	Keep *workspace.Keep

	// ResultDir is made when there is something to keep in it: result.json and the patch.
	ResultDir string
	// PathForUser turns the path of a kept file into one that the user can open.
	PathForUser func(string) string
	// Grace is how long a cancelled run has to save its work and say so.
	Grace time.Duration
	Log   *progress.Log
}

// GitHub is the server that changes are published to.
type GitHub struct {
	ServerURL, APIURL string
	Author            publish.Author
	// Token, if set, stands in for the `github-token` setting. It is called
	// before each use, and must return a token that has minutes left.
	Token func(context.Context, Access) (secret.Key, error)
	// SubmoduleToken, if set, stands in for that setting when a submodule is fetched from another repository.
	SubmoduleToken func(context.Context, github.Repo) (secret.Key, error)
}

// Access is what a token is wanted for.
type Access int

// The kinds of access.
const (
	AccessRead    Access = iota // fetching
	AccessTalk                  // reading threads, roles and logs; commenting and reviewing
	AccessPublish               // pushing, and opening pull requests
)

func (r Request) token(ctx context.Context, access Access) (secret.Key, error) {
	if r.GitHub.Token == nil {
		return r.keys().GitHub(), nil
	}
	return r.GitHub.Token(ctx, access)
}

func (r Request) keys() settings.Keys { return settings.ReadKeys(r.Given...) }

// talk returns a client for the event's repository.
func (r Request) talk() (*github.Client, error) {
	return github.New(r.GitHub.APIURL, secret.Key{}, r.Trigger.Repo, github.WithTokenSource(func(ctx context.Context) (secret.Key, error) {
		return r.token(ctx, AccessTalk)
	}), github.WithWriteGrace(r.Grace*4/5))
}

// origin is the event's repository, to fetch from.
func (r Request) origin(ctx context.Context) (git.Remote, error) {
	token, err := r.token(ctx, AccessRead)
	return git.Remote{URL: r.GitHub.ServerURL + "/" + r.Trigger.Repo.String(), Token: token}, err
}

// Trigger is an event in a repository.
type Trigger struct {
	event.Event
	Repo github.Repo
	// Ref and SHA are what GitHub says that the event is about, as in GITHUB_REF and GITHUB_SHA.
	Ref, SHA string
	// WorkflowRunID and LogURL identify the workflow run that handles the event.
	WorkflowRunID int64
	LogURL        string
}

// Outcome is how a run ended.
type Outcome struct {
	report.Run
	// Skipped, if set, says why there was nothing to do. There is then no result.
	Skipped string
	// Held says that the run's work is in its checkpoint, and waits for approval. There is no result file yet.
	Held bool
	// Start is the commit that the run began from, if it got that far.
	Start string
	// Policy is the settings that were in force.
	Policy []settings.Entry
	// Untold, if set, is why the outcome could not be put in the run's comment.
	Untold error
	// Root is the folder that the patch is for.
	Root string
	// ShownPatchFile is the patch for people to read, on this machine; empty if there is none.
	ShownPatchFile string
	// ResultFile is where result.json is; empty if it could not be written.
	ResultFile string
}

// NewID returns a run's ID, which sorts by time.
func NewID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// given returns the text of a setting as the door gave it.
func (r Request) given(name string) string {
	for _, layer := range slices.Backward(r.Given) {
		if value := layer.Get(name); value != "" {
			return value
		}
	}
	return ""
}
