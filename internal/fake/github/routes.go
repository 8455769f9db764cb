package fakegithub

// Operation names a kind of call. Those of the REST API are the operation IDs of
// GitHub's OpenAPI description, which supplies their methods and paths.
type Operation string

// The operations that the fake knows.
const (
	GetRepo          Operation = "repos/get"
	ListPulls        Operation = "pulls/list"
	GetPull          Operation = "pulls/get"
	CreatePull       Operation = "pulls/create"
	UpdatePull       Operation = "pulls/update"
	RequestReviewers Operation = "pulls/request-reviewers"
	AddLabels        Operation = "issues/add-labels"

	GitListForFetch Operation = "git: list refs for a fetch"
	GitFetch        Operation = "git: fetch"
	GitListForPush  Operation = "git: list refs for a push"
	GitPush         Operation = "git: push"
)

// route is one REST operation on a repository. Its handler runs with the server
// locked, once the request has passed validation and its token has been checked.
type route struct {
	id     Operation
	allows func(Permissions) bool
	handle func(*call) reply
}

func routes() []route {
	var (
		readMetadata = func(Permissions) bool { return true }
		readPulls    = func(p Permissions) bool { return p.PullRequests >= Read }
		readPull     = func(p Permissions) bool { return p.PullRequests >= Read || p.Contents >= Read }
		writePulls   = func(p Permissions) bool { return p.PullRequests == Write }
	)
	return []route{
		{GetRepo, readMetadata, getRepo},
		{ListPulls, readPulls, listPulls},
		{GetPull, readPull, onPull(getPull)},
		{CreatePull, writePulls, createPull},
		{UpdatePull, writePulls, onPull(updatePull)},
		{RequestReviewers, writePulls, onPull(requestReviewers)},
		{AddLabels, func(p Permissions) bool { return writePulls(p) || p.Issues == Write }, onPull(addLabels)},
	}
}
