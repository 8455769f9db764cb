package fakegithub

import (
	"cmp"
	"fmt"
	"strconv"
)

func (s *Server) answerHistory(caller grant, request graphQLRequest) reply {
	v := request.Variables
	r := s.repoNamed(v.Owner + "/" + v.Name)
	if r == nil {
		return repoNotFound()
	}
	i, exists := r.issue(v.Number)
	switch {
	case !exists:
		return graphQLError("NOT_FOUND", "Could not resolve to an issue or pull request.")
	case caller.level(r, i) == None:
		return graphQLError("FORBIDDEN", notAccessible)
	}
	renames := []object{}
	if !i.renamed.IsZero() {
		renames = append(renames, object{"createdAt": i.renamed})
	}
	out := object{
		"lastEditedAt": stamp(i.edited), "timelineItems": object{"nodes": renames},
		"comments": connection(textNodes(r.commentsOf(KindComment, i.Number)), v.Comments),
	}
	if i.isPull {
		out["reviews"] = connection(textNodes(r.commentsOf(KindReview, i.Number)), v.Reviews)
		out["reviewThreads"] = connection(threadNodes(r.commentsOf(KindReviewComment, i.Number)), v.Threads)
	}
	return ok(object{"data": object{"repository": object{"issueOrPullRequest": out}}})
}

func textNodes(comments []Comment) []object {
	nodes := []object{}
	for _, c := range comments {
		nodes = append(nodes, object{"id": nodeID(c.ID), "lastEditedAt": stamp(c.edited), "isMinimized": c.Hidden})
	}
	return nodes
}

func threadNodes(comments []Comment) []object {
	threads := map[int64][]Comment{}
	for _, c := range comments {
		root := cmp.Or(c.ReplyTo, c.ID)
		threads[root] = append(threads[root], c)
	}
	nodes := []object{}
	for _, c := range comments {
		if c.ReplyTo == 0 {
			first := textNodes(threads[c.ID][:min(maxPageSize, len(threads[c.ID]))])
			nodes = append(nodes, object{"id": threadID(c.ID), "isResolved": c.Resolved, "comments": object{"nodes": first}})
		}
	}
	return nodes
}

func threadID(first int64) string { return fmt.Sprint("T_", first) }

// connection is the page of nodes that ends before a cursor, or the last page if there is no cursor.
func connection(nodes []object, before string) object {
	end := len(nodes)
	if index, err := strconv.Atoi(before); err == nil {
		end = min(index, end)
	}
	start := max(0, end-maxPageSize)
	info := object{"hasPreviousPage": start > 0, "startCursor": nil}
	if end > start {
		info["startCursor"] = strconv.Itoa(start)
	}
	return object{"nodes": nodes[start:end], "pageInfo": info}
}
