package fakegithub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// searchTerm is a phrase in quotes, or else a word or a qualifier.
var searchTerm = regexp.MustCompile(`"([^"]*)"|(\S+)`)

// issueSearch is a parsed query. As on GitHub, several repo: qualifiers widen it.
type issueSearch struct {
	repos, kinds, words []string
	state               string
}

func parseSearch(query string) (s issueSearch) {
	for _, term := range searchTerm.FindAllStringSubmatch(query, -1) {
		switch name, value, _ := strings.Cut(term[2], ":"); name {
		case "repo":
			s.repos = append(s.repos, value)
		case "is":
			s.kinds = append(s.kinds, value)
		case "state":
			s.state = value
		default:
			s.words = append(s.words, strings.ToLower(term[1]+term[2]))
		}
	}
	return s
}

func (s issueSearch) matches(i Issue) bool {
	text := strings.ToLower(i.Title + " " + i.Body)
	isMissing := func(word string) bool { return !strings.Contains(text, word) }
	ofKind := slices.Contains(s.kinds, "issue") != i.isPull
	return ofKind && (s.state == "" || s.state == stateName(i.Closed)) && !slices.ContainsFunc(s.words, isMissing)
}

func searchIssues(c *call) reply {
	caller, known := c.server.identify(c.Request)
	if !known {
		return badCredentials()
	}
	search := parseSearch(c.URL.Query().Get("q"))
	if !slices.Contains(search.kinds, "issue") && !slices.Contains(search.kinds, "pull-request") {
		return unprocessable("Query must include 'is:issue' or 'is:pull-request'")
	}
	found := []*github.Issue{}
	for _, repo := range c.server.repos {
		if search.repos != nil && !hasName(search.repos, repo.FullName) {
			continue
		}
		for number := repo.nextNumber() - 1; number > 0; number-- {
			i, _ := repo.issue(number)
			if caller.level(repo, i) >= Read && search.matches(i) {
				found = append(found, repo.renderIssue(i))
			}
		}
	}
	answer := page(c, found)
	answer.body = github.IssuesSearchResult{Total: new(len(found)), Issues: answer.body.([]*github.Issue)}
	return answer
}
