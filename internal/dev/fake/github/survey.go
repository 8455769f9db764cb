package fakegithub

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxBlobText is where GraphQL cuts a file's text.
const maxBlobText = 512_000

// answerSurvey describes repositories by their node IDs, each with the two files that the variables name.
func (s *Server) answerSurvey(caller grant, request graphQLRequest) reply {
	v := request.Variables
	if len(v.IDs) > maxPageSize {
		return graphQLError("ARGUMENT_LIMIT", "You may not provide more than 100 node ids; you provided "+strconv.Itoa(len(v.IDs)))
	}
	nodes := make([]object, len(v.IDs))
	problems := []object{}
	accessible := caller.repos()
	files := map[string]object{} // by git directory, which twins share
	for n, id := range v.IDs {
		number, _ := strconv.ParseInt(strings.TrimPrefix(id, "N_"), 10, 64)
		r := find(accessible, func(r *Repo) bool { return r.id == number && !r.deleted })
		if r == nil {
			problems = append(problems, object{"type": "NOT_FOUND", "message": unknownNode(id)})
			continue
		}
		if files[r.git.dir] == nil {
			files[r.git.dir] = object{"first": r.blobNode(v.First), "second": r.blobNode(v.Second)}
		}
		topics := []object{}
		for _, name := range r.settings.Topics {
			topics = append(topics, object{"topic": object{"name": name}})
		}
		nodes[n] = object{
			"databaseId": r.id, "nameWithOwner": r.FullName, "isArchived": r.settings.Archived, "isDisabled": false, "isEmpty": false,
			"repositoryTopics": object{"nodes": topics}, "first": files[r.git.dir]["first"], "second": files[r.git.dir]["second"],
		}
	}
	answer := object{"data": object{"nodes": nodes}}
	if len(problems) > 0 {
		answer["errors"] = problems
	}
	return ok(answer)
}

// blobNode describes a file, or returns nil if there is none. As on GitHub, a file that looks binary has no text.
func (r *Repo) blobNode(expression string) object {
	content, err := r.git.try("cat-file", "blob", expression)
	if err != nil {
		return nil
	}
	node := object{"byteSize": len(content), "text": nil}
	if utf8.ValidString(content) && !strings.Contains(content, "\x00") {
		node["text"] = content[:min(len(content), maxBlobText)]
	}
	return node
}
