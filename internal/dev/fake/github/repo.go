package fakegithub

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// DefaultBranch is every repository's default branch.
const DefaultBranch = "main"

// Repo is a repository on the fake.
type Repo struct {
	Owner, Name string
	FullName    string // OWNER/NAME
	URL         string // its page, and its git remote

	server *Server
	id     int64
	git    gitRunner
	parent *Repo // the repository that this one is a fork of

	settings  Settings
	pulls     []*Pull // in order of their numbers
	issues    []*Issue
	comments  []*Comment // of every kind, oldest first
	reactions []Reaction
	runs      []*Run
	people    map[string]Person // by login, in lower case
	pushedAt  time.Time
	deleted   bool

	checks       []*CheckRun
	installation *github.Installation // the installation that its events name

	lfsObjects map[string]string // by their SHA-256

	nextRejection string // the status with which the next push is refused, if any

	reviewStates     map[int64]string // by review ID; a review that is absent has the state COMMENTED
	unknownMergeable int              // how many more answers about a pull request do not say whether it conflicts
}

// Settings are what a repository's administrator can change. The zero value is a
// private repository with no rules and nobody to ask for a review.
type Settings struct {
	Public             bool
	Protected          []string // branches whose classic protection asks for a pull request, and so refuses every push
	RequireSignatures  []string // branches that refuse commits which GitHub did not sign
	Rulesets           []Ruleset
	Labels             []string // labels that exist although no issue or pull request has them
	ForbidActionsPulls bool     // "Allow GitHub Actions to create and approve pull requests" is off
	NoDrafts           bool     // its plan has no draft pull requests
	Collaborators      []string
	Teams              []string // slugs of the teams with access
	Topics             []string
	Archived           bool // Only the GraphQL query QuerySurvey shows it.
}

// CreateRepo makes the repository OWNER/NAME, with files in one commit by its owner.
func (s *Server) CreateRepo(fullName string, files Files) *Repo {
	r := s.addRepo(fullName, nil)
	r.Commit(DefaultBranch, Change{Message: "Initial commit", Write: files})
	return r
}

// CreateRepoFromDir is CreateRepo with what `git add --all` takes from a folder.
func (s *Server) CreateRepoFromDir(fullName, dir string) *Repo {
	r := s.addRepo(fullName, nil)
	r.Commit(DefaultBranch, Change{Message: "Initial commit", Dir: dir})
	return r
}

// Fork makes a public copy of the repository's branches for owner.
func (r *Repo) Fork(owner string) *Repo {
	fork := r.server.addRepo(owner+"/"+r.Name, r)
	fork.Configure(Settings{Public: true})
	fork.git.run("fetch", "--quiet", r.git.dir, "refs/heads/*:refs/heads/*")
	return fork
}

// Twin makes a repository that shares this one's git directory, so that thousands cost next to nothing.
// A commit to either is in both.
func (r *Repo) Twin(fullName string) *Repo {
	twin := r.server.register(fullName, nil)
	twin.git = r.git
	return twin
}

// Delete removes the repository and frees its name. A fork's pull requests stay, with no head repository.
func (r *Repo) Delete() {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.deleted = true
	r.leaveInstallations()
	delete(r.server.repos, strings.ToLower(r.FullName))
}

// Configure replaces the repository's settings.
func (r *Repo) Configure(settings Settings) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.settings = settings
}

func (s *Server) addRepo(fullName string, parent *Repo) *Repo {
	r := s.register(fullName, parent)
	gitRunner{server: s, dir: s.root}.run("init", "--quiet", "--bare", "--template=", "--initial-branch="+DefaultBranch, r.git.dir)
	return r
}

// register makes a repository known, and leaves its git directory to the caller.
func (s *Server) register(fullName string, parent *Repo) *Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	owner, name, _ := strings.Cut(fullName, "/")
	if owner == "" || name == "" || s.repos[strings.ToLower(fullName)] != nil {
		s.report("cannot create %q: a repository needs an unused OWNER/NAME", fullName)
	}
	r := &Repo{
		Owner: owner, Name: name, FullName: fullName, URL: s.URL + "/" + fullName,
		server: s, id: s.nextID(), parent: parent, pushedAt: s.tick(),
		people: map[string]Person{}, reviewStates: map[int64]string{},
	}
	r.git = gitRunner{server: s, dir: filepath.Join(s.root, strconv.FormatInt(r.id, 10))}
	s.repos[strings.ToLower(fullName)] = r
	return r
}

func getRepo(c *call) reply {
	body := c.repo.render()
	// GitHub may say this to an installation token that can push.
	body.Permissions = map[string]bool{"admin": false, "maintain": false, "push": false, "triage": false, "pull": false}
	return ok(body)
}

func (r *Repo) apiURL() string { return r.server.APIURL + "/repos/" + r.FullName }

func (r *Repo) render() *github.Repository {
	if r.deleted {
		return nil
	}
	return &github.Repository{
		ID: &r.id, NodeID: new(r.NodeID()), Name: &r.Name, FullName: &r.FullName, Owner: r.renderUser(r.Owner), PushedAt: stamp(r.pushedAt),
		URL: new(r.apiURL()), HTMLURL: &r.URL, CloneURL: new(r.URL + ".git"),
		DefaultBranch: new(DefaultBranch), Private: new(!r.settings.Public), Fork: new(r.parent != nil), Topics: r.settings.Topics,
		CustomProperties: r.server.customProperties(),
	}
}

// NodeID returns the repository's ID in GraphQL and in events.
func (r *Repo) NodeID() string { return nodeID(r.id) }

// ID returns the repository's number, which no rename or transfer changes and no other repository ever gets.
func (r *Repo) ID() int64 { return r.id }
