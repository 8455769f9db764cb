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
	GetRole          Operation = "repos/get-collaborator-permission-level"
	Compare          Operation = "repos/compare-commits-with-basehead"

	GetIssue             Operation = "issues/get"
	ListIssues           Operation = "issues/list-for-repo"
	CreateIssue          Operation = "issues/create"
	UpdateIssue          Operation = "issues/update"
	SearchIssues         Operation = "search/issues-and-pull-requests"
	ListLabels           Operation = "issues/list-labels-for-repo"
	ListComments         Operation = "issues/list-comments"
	GetComment           Operation = "issues/get-comment"
	CreateComment        Operation = "issues/create-comment"
	UpdateComment        Operation = "issues/update-comment"
	ListReviewComments   Operation = "pulls/list-review-comments"
	GetReviewComment     Operation = "pulls/get-review-comment"
	CreateReply          Operation = "pulls/create-reply-for-review-comment"
	UpdateReviewComment  Operation = "pulls/update-review-comment"
	ListReviews          Operation = "pulls/list-reviews"
	GetReview            Operation = "pulls/get-review"
	CreateReview         Operation = "pulls/create-review"
	ReactToIssue         Operation = "reactions/create-for-issue"
	ReactToComment       Operation = "reactions/create-for-issue-comment"
	ReactToReviewComment Operation = "reactions/create-for-pull-request-review-comment"

	ListRuns  Operation = "actions/list-workflow-runs-for-repo"
	CancelRun Operation = "actions/cancel-workflow-run"
	ListJobs  Operation = "actions/list-jobs-for-workflow-run"
	GetJobLog Operation = "actions/download-job-logs-for-workflow-run"

	CreateBlob   Operation = "git/create-blob"
	CreateTree   Operation = "git/create-tree"
	CreateCommit Operation = "git/create-commit"
	GetRef       Operation = "git/get-ref"
	CreateRef    Operation = "git/create-ref"
	UpdateRef    Operation = "git/update-ref"
	ListRefs     Operation = "git/list-matching-refs"
	DeleteRef    Operation = "git/delete-ref"

	GetContent  Operation = "repos/get-content"
	ListChecks  Operation = "checks/list-for-ref"
	CreateCheck Operation = "checks/create"
	UpdateCheck Operation = "checks/update"

	GetApp          Operation = "apps/get-authenticated"
	CreateToken     Operation = "apps/create-installation-access-token"
	ListDeliveries  Operation = "apps/list-webhook-deliveries"
	GetDelivery     Operation = "apps/get-webhook-delivery"
	ConvertManifest Operation = "apps/create-from-manifest"

	QueryHistory  Operation = "graphql: History"
	ReactToReview Operation = "graphql: React"
	QuerySelf     Operation = "graphql: Self"
	MarkReady     Operation = "graphql: Ready"
	ResolveThread Operation = "graphql: Resolve"
	GetAttachment Operation = "web: get an attachment"
	GetStored     Operation = "storage: follow a signed link"

	GitListForFetch Operation = "git: list refs for a fetch"
	GitFetch        Operation = "git: fetch"
	GitListForPush  Operation = "git: list refs for a push"
	GitPush         Operation = "git: push"

	LFSBatch    Operation = "lfs: ask about objects"
	LFSUpload   Operation = "lfs: upload an object"
	LFSVerify   Operation = "lfs: verify an upload"
	LFSDownload Operation = "lfs: download an object"
)

// route is one REST operation. Its handler runs with the server
// locked, once the request has passed validation and its token has been checked.
type route struct {
	id     Operation
	allows func(Permissions) bool // It is nil for an operation on no repository, whose handler checks the caller itself.
	handle func(*call) reply
}

func readMetadata(Permissions) bool    { return true }
func readPulls(p Permissions) bool     { return p.PullRequests >= Read }
func readPull(p Permissions) bool      { return p.PullRequests >= Read || p.Contents >= Read }
func writePulls(p Permissions) bool    { return p.PullRequests == Write }
func writeIssues(p Permissions) bool   { return p.Issues == Write }
func readContents(p Permissions) bool  { return p.Contents >= Read }
func writeContents(p Permissions) bool { return p.Contents == Write }
func readActions(p Permissions) bool   { return p.Actions >= Read }
func writeActions(p Permissions) bool  { return p.Actions == Write }
func readChecks(p Permissions) bool    { return p.Checks >= Read }
func writeChecks(p Permissions) bool   { return p.Checks == Write }

// readEither and writeEither accept either permission. The handler then checks the one that applies to the issue or pull request.
func readEither(p Permissions) bool  { return max(p.Issues, p.PullRequests) >= Read }
func writeEither(p Permissions) bool { return max(p.Issues, p.PullRequests) == Write }

// routes lists every REST operation that the fake serves.
func routes() []route {
	return []route{
		{GetRepo, readMetadata, getRepo},
		{ListPulls, readPulls, listPulls},
		{GetPull, readPull, onPull(getPull)},
		{ListPullCommits, readPulls, onPull(listPullCommits)},
		{CreatePull, writePulls, createPull},
		{UpdatePull, writePulls, onPull(updatePull)},
		{RequestReviewers, writePulls, onPull(requestReviewers)},
		{AddLabels, writeEither, onIssue(addLabels)},
		{GetRole, readMetadata, getRole},
		{ListRecentCommits, readContents, listRecentCommits},
		{Compare, readContents, compare},
		{GetBranchRules, readMetadata, getBranchRules},
		{GetRuleset, readMetadata, getRuleset},

		{GetIssue, readEither, onIssue(getIssue)},
		{ListIssues, readEither, listIssues},
		{CreateIssue, writeIssues, createIssue},
		{UpdateIssue, writeEither, onIssue(updateIssue)},
		{SearchIssues, nil, searchIssues},
		{ListLabels, readEither, listLabels},
		{ListComments, readEither, onIssue(listComments(KindComment))},
		{GetComment, readEither, onComment(KindComment, getComment)},
		{CreateComment, writeEither, onIssue(createComment)},
		{UpdateComment, writeEither, onComment(KindComment, updateComment)},
		{ListReviewComments, readPulls, onIssue(listComments(KindReviewComment))},
		{GetReviewComment, readPulls, onComment(KindReviewComment, getComment)},
		{CreateReply, writePulls, onComment(KindReviewComment, createReply)},
		{UpdateReviewComment, writePulls, onComment(KindReviewComment, updateComment)},
		{ListReviews, readPulls, onIssue(listComments(KindReview))},
		{GetReview, readPulls, onComment(KindReview, getComment)},
		{CreateReview, writePulls, onPull(createReview)},
		{ReactToIssue, writeEither, onIssue(reactToIssue)},
		{ReactToComment, writeEither, onComment(KindComment, reactToComment)},
		{ReactToReviewComment, writePulls, onComment(KindReviewComment, reactToComment)},

		{ListRuns, readActions, listRuns},
		{CancelRun, writeActions, onRun(cancelRun)},
		{ListJobs, readActions, onRun(listJobs)},
		{GetJobLog, readActions, getJobLog},

		{GetContent, readContents, getContent},
		{ListChecks, readChecks, listChecks},
		{CreateCheck, writeChecks, createCheck},
		{UpdateCheck, writeChecks, updateCheck},

		{GetApp, nil, asApp(getApp)},
		{CreateToken, nil, asApp(createToken)},
		{ListDeliveries, nil, asApp(listDeliveries)},
		{GetDelivery, nil, asApp(getDelivery)},
		{ConvertManifest, nil, convertManifest},
		{GetRepoInstallation, nil, asApp(getRepoInstallation)},
		{ListInstallations, nil, asApp(listInstallations)},
		{ListInstalled, nil, listInstalled},
		{RevokeToken, nil, revokeToken},

		{GetUser, nil, asUser(getUser)},
		{ListUserInstallations, nil, asUser(listUserInstallations)},
		{ListUserRepos, nil, asUser(listUserRepos)},
		{DeleteUserToken, nil, deleteUserToken},

		{CreateBlob, writeContents, createBlob},
		{CreateTree, writeContents, createTree},
		{CreateCommit, writeContents, createCommit},
		{GetRef, readContents, getRef},
		{CreateRef, writeContents, createRef},
		{UpdateRef, writeContents, updateRef},
		{ListRefs, readContents, listRefs},
		{DeleteRef, writeContents, deleteRef},
	}
}
