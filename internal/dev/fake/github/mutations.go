package fakegithub

func (s *Server) answerReact(caller grant, request graphQLRequest) reply {
	review := find(caller.repo.comments, func(c *Comment) bool { return nodeID(c.ID) == request.Variables.ID })
	switch {
	case review == nil:
		return graphQLError("NOT_FOUND", unknownNode(request.Variables.ID))
	case caller.permissions.PullRequests != Write:
		return graphQLError("FORBIDDEN", notAccessible)
	}
	caller.repo.react(Reaction{Kind: review.Kind, ID: review.ID, Author: caller.login, Content: "eyes"})
	return ok(object{"data": object{"addReaction": object{"clientMutationId": nil}}})
}

func answerReady(caller grant, request graphQLRequest) reply {
	p := find(caller.repo.pulls, func(p *Pull) bool { return nodeID(p.id) == request.Variables.ID })
	switch {
	case p == nil:
		return graphQLError("NOT_FOUND", unknownNode(request.Variables.ID))
	case caller.permissions.PullRequests != Write || caller.permissions.Contents != Write:
		return graphQLError("FORBIDDEN", notAccessible)
	}
	p.Draft = false
	return ok(object{"data": object{"markPullRequestReadyForReview": object{"clientMutationId": nil}}})
}

func answerResolve(caller grant, request graphQLRequest) reply {
	first := find(caller.repo.comments, func(c *Comment) bool { return threadID(c.ID) == request.Variables.ID })
	switch {
	case first == nil:
		return graphQLError("NOT_FOUND", unknownNode(request.Variables.ID))
	case caller.permissions.PullRequests != Write || caller.permissions.Contents != Write:
		return graphQLError("FORBIDDEN", notAccessible)
	}
	first.Resolved = true
	return ok(object{"data": object{"resolveReviewThread": object{"clientMutationId": nil}}})
}
