package fakegithub

import (
	"cmp"
	"hash/crc32"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Person is an account's standing in a repository. By default the owner is an admin, those in
// Settings.Collaborators can write, and anyone else is a stranger.
type Person struct {
	Role        string // read, triage, write, maintain, admin, or the name of a custom role
	Permission  string // what a custom role builds on: read or write
	Association string // by default COLLABORATOR with a Role, else NONE
	Bot         bool   // It is a bot although its login lacks "[bot]", so the permission API answers 404.
}

// SetPerson sets an account's standing.
func (r *Repo) SetPerson(login string, p Person) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.people[strings.ToLower(login)] = p
}

// UserID returns the number of an account.
func UserID(login string) int64 { return numberFor(strings.ToLower(login)) }

func numberFor(name string) int64 { return int64(crc32.ChecksumIEEE([]byte(name))) }

func (r *Repo) person(login string) Person {
	p, set := r.people[strings.ToLower(login)]
	switch {
	case set:
	case strings.EqualFold(login, r.Owner):
		p = Person{Role: "admin", Association: "OWNER"}
	case hasName(r.settings.Collaborators, login):
		p = Person{Role: "write"}
	}
	if p.Role != "" {
		p.Association = cmp.Or(p.Association, "COLLABORATOR")
	}
	p.Association = cmp.Or(p.Association, "NONE")
	return p
}

func isApp(login string) bool { return strings.HasSuffix(login, "[bot]") }

func (r *Repo) renderUser(login string) *github.User {
	kind := "User"
	if isApp(login) || r.person(login).Bot {
		kind = "Bot"
	}
	return &github.User{Login: &login, ID: new(UserID(login)), Type: &kind}
}

func getRole(c *call) reply {
	login := c.PathValue("username")
	p := c.repo.person(login)
	if p.Bot {
		return refuse(http.StatusNotFound, login+" is not a user")
	}
	if p.Role == "" && c.repo.settings.Public && !isApp(login) {
		p.Role = "read"
	}
	basePermission := map[string]string{"": "none", "read": "read", "triage": "read", "write": "write", "maintain": "write", "admin": "admin"}
	return ok(struct {
		Permission string       `json:"permission"`
		RoleName   string       `json:"role_name"`
		User       *github.User `json:"user"`
	}{cmp.Or(basePermission[p.Role], p.Permission), p.Role, c.repo.renderUser(login)})
}
