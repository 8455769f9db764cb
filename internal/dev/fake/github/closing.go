package fakegithub

import (
	"fmt"
	"regexp"
	"strings"
)

// The operations that find the pull requests which close an issue.
const (
	QueryClosingPulls      Operation = "graphql: ClosingPulls"
	QueryClosingReferences Operation = "graphql: ClosingReferences"
)

func (s *Server) answerClosingPulls(caller grant, request graphQLRequest) reply {
	if s.oldServer {
		return graphQLError("", "Field 'closedByPullRequestsReferences' doesn't exist on type 'Issue'")
	}
	return s.answerClosing(caller, request, "closedByPullRequestsReferences", func(pull object) object { return pull })
}

func (s *Server) answerClosingReferences(caller grant, request graphQLRequest) reply {
	return s.answerClosing(caller, request, "timelineItems", func(pull object) object { return object{"willCloseTarget": true, "source": pull} })
}

// answerClosing lists, as a field of an issue, the pull requests of any repository and in any state that say they close it.
func (s *Server) answerClosing(caller grant, request graphQLRequest, field string, node func(pull object) object) reply {
	v := request.Variables
	r := s.repoNamed(v.Owner + "/" + v.Name)
	if r == nil {
		return repoNotFound()
	}
	if caller.on(r).Issues == None {
		return graphQLError("FORBIDDEN", notAccessible)
	}
	nodes := []object{}
	for _, pullRepo := range s.repos {
		name := regexp.QuoteMeta(r.FullName)
		if pullRepo == r {
			name = "(" + name + ")?"
		}
		closes := regexp.MustCompile(fmt.Sprintf(`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? %s#%d\b`, name, v.Number))
		for _, p := range pullRepo.pulls {
			if closes.MatchString(p.Body) {
				nodes = append(nodes, node(pullRepo.closingNode(p)))
			}
		}
	}
	return ok(object{"data": object{"repository": object{"id": r.NodeID(), "issue": object{field: object{"nodes": nodes}}}}})
}

func (r *Repo) closingNode(p *Pull) object {
	return object{
		"number": p.Number, "state": strings.ToUpper(stateName(p.Closed)), "headRefName": p.Head, "isCrossRepository": p.HeadRepo != r,
		"repository": object{"id": r.NodeID()},
		"author":     object{"__typename": r.renderUser(p.Author).GetType(), "login": strings.TrimSuffix(p.Author, "[bot]")},
	}
}
