// Package installed identifies the repositories that the App is installed on.
package installed

import (
	"net/url"
	"strings"

	"github.com/glovebox/glovebox/internal/github"
)

// Repo is a repository of one of the App's installations. Only its ID identifies it. A rename or a
// transfer changes the other fields, and another repository may then take the name, so they say
// only where the repository was when GitHub was last asked.
type Repo struct {
	ID           int64
	Installation int64
	Owner, Name  string
}

// NewRepo returns the repository with this ID, as it is known in an installation.
func NewRepo(id, installation int64, name github.Repo) Repo {
	return Repo{ID: id, Installation: installation, Owner: name.Owner, Name: name.Name}
}

// FullName returns the owner and the name, by which GitHub's addresses go.
func (r Repo) FullName() github.Repo { return github.Repo{Owner: r.Owner, Name: r.Name} }

func (r Repo) String() string { return r.FullName().String() }

// Relink takes the address of a page inside the repository, such as a pull request, and returns it
// with the repository's name in place of the one that it was written with.
func (r Repo) Relink(address string) string {
	link, err := url.Parse(address)
	if err != nil {
		return address
	}
	segments := strings.SplitN(link.Path, "/", 4) // an empty one, the owner, the name and the rest
	if len(segments) < 4 {
		return address
	}
	link.Path = "/" + r.String() + "/" + segments[3]
	return link.String()
}

// IDs returns the ID of each repository.
func IDs(repos []Repo) []int64 {
	ids := make([]int64, len(repos))
	for i, repo := range repos {
		ids[i] = repo.ID
	}
	return ids
}
