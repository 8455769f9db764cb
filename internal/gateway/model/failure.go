package model

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

const (
	// maxQuoted is the most characters of a provider's message that a failure repeats.
	maxQuoted = 300
	// statusFinal is a status that no agent retries.
	statusFinal = http.StatusBadRequest
	// statusCancelled is Google's status for a request that it has dropped under load.
	statusCancelled = 499
	// statusOverloaded is Anthropic's status for an API that has too much traffic.
	statusOverloaded = 529
)

// These match the messages of errors that have no code of their own.
var (
	noQuota        = regexp.MustCompile(`\blimit: ?0(?:$|[^\d.]|\.\D|\.$)`)
	noCredit       = regexp.MustCompile(`(?i)credit balance|API usage limits|spend(ing)? cap|credits are depleted`)
	badAWSIdentity = regexp.MustCompile(`(?i)security token included in the request is (expired|invalid)|signature we calculated`)
)

// outcome is how a call ended.
type outcome struct {
	tokens      tally
	otherModels []share
	// isTurn is true if the call counts as one of the agent's turns.
	isTurn bool

	// failure is nil if the call succeeded, or if the agent hung up.
	failure error
	// summary is the failure without its cure.
	summary string
	// retryable is true if a later try may succeed.
	retryable bool
	// pause is how long the provider asked us to wait before that try.
	pause time.Duration
	// unreachable is true if the provider gave no answer, or only part of one.
	unreachable bool
	// futile is true if the status would make the agent retry, although no wait would help this request.
	futile bool
	// badCredential is true if the provider did not accept the credential.
	badCredential bool
	// fatal is true if no request at all can succeed.
	fatal bool
}

// withFailure returns the outcome with a failure that consists of its summary and the cure.
func (o outcome) withFailure(cause contract.Cause, cure string) outcome {
	o.failure = contract.Failf(cause, "%s: %s", o.summary, cure)
	return o
}

// classifyError says what a provider's error means for the run. The header is nil for an error inside a stream.
func (m *Route) classifyError(model string, status int, header http.Header, e apiError) outcome {
	o := outcome{summary: fmt.Sprintf("%s answered %d (%s)", m.upstream.title, status, m.quote(e.Message))}
	credential := m.upstream.credential
	switch {
	case isBadCredential(status, e):
		o.badCredential = true
		o.fatal = true
		return o.withFailure(contract.CauseAuth, "check that "+credential.Source.Setting+" is valid and has not expired")
	case isBadWorkspace(status, e):
		o.fatal = true
		return o.withFailure(contract.CauseAuth, "set anthropic-workspace-id to the ID of a workspace that the key may use")
	case status == http.StatusNotFound || e.is("model_not_found"):
		return o.withFailure(contract.CauseModelAccess, modelCure(credential.Account, model))
	case status == http.StatusForbidden || lacksAzureRole(e):
		return o.withFailure(contract.CauseAuth, permissionCure(credential, model))
	case isOutOfCredit(status, e):
		o.fatal = true
		return o.withFailure(contract.CauseRateLimit, "add credit to the account, or raise its quota")
	case status == http.StatusTooManyRequests:
		return classifyRateLimit(o, model, header, e)
	case isTemporary(status):
		return o.afterPause(retryAfter(header, e), contract.CauseAgent, "run again later")
	}
	o.failure = contract.Failf(contract.CauseAgent, "%s", o.summary)
	return o
}

func isBadCredential(status int, e apiError) bool {
	switch {
	case e.is("API_KEY_INVALID"):
		return true
	case status == http.StatusForbidden:
		return badAWSIdentity.MatchString(e.Message)
	default:
		return status == http.StatusUnauthorized && !lacksAzureRole(e)
	}
}

// lacksAzureRole recognises a missing permission on Azure, which reports it with the status 401.
func lacksAzureRole(e apiError) bool { return e.is("PermissionDenied") }

func isBadWorkspace(status int, e apiError) bool {
	namesHeader := strings.Contains(strings.ToLower(e.Message), strings.ToLower(workspaceHeader))
	return namesHeader && status < http.StatusInternalServerError
}

func isOutOfCredit(status int, e apiError) bool {
	return status == http.StatusPaymentRequired ||
		noCredit.MatchString(e.Message) ||
		e.is("insufficient_quota", "billing_*", "enforced_spend_limit_reached", "contract_spend_limit_reached")
}

func isTemporary(status int) bool {
	switch status {
	case http.StatusRequestTimeout, statusCancelled:
		return true
	case http.StatusNotImplemented:
		return false
	default:
		return status >= http.StatusInternalServerError
	}
}

// classifyRateLimit tells a limit that a wait lifts from one that it does not. Even the second kind does not
// end the run at once, since the limit may be on a model that the agent uses only for side tasks.
func classifyRateLimit(o outcome, model string, header http.Header, e apiError) outcome {
	const later = "run again later, or raise the account's rate limit"
	o.futile = true
	switch {
	case noQuota.MatchString(e.Message):
		return o.withFailure(contract.CauseModelAccess, "the key has no quota for the model "+model+", so set model to another, or use a paid key")
	case e.isDailyQuota():
		return o.withFailure(contract.CauseRateLimit, "the day's quota is used up, so run again tomorrow, or raise the quota")
	case strings.HasPrefix(e.Message, "Request too large"):
		return o.withFailure(contract.CauseRateLimit, "one request is over the account's rate limit, so raise that, or set model to another")
	case header.Get("X-Should-Retry") == "false":
		return o.withFailure(contract.CauseRateLimit, later)
	}
	return o.afterPause(retryAfter(header, e), contract.CauseRateLimit, later)
}

// afterPause returns the outcome of a temporary error. It is retryable unless the provider asks for a pause above maxOutage.
func (o outcome) afterPause(pause time.Duration, cause contract.Cause, cure string) outcome {
	o.pause = pause
	o.retryable = pause <= maxOutage
	o.futile = !o.retryable
	if o.futile {
		o.summary += fmt.Sprintf(", and asks for a pause of %s", pause.Round(time.Second))
	}
	return o.withFailure(cause, cure)
}

func permissionCure(credential providers.Credential, model string) string {
	cure := "check that " + credential.Source.Setting + " has permission to use the model " + model
	if cloud, found := providers.FindCloud(credential.Account.Cloud); found {
		cure += ", which takes " + cloud.Permission
	}
	return cure
}

func modelCure(account providers.Account, model string) string {
	switch account.Cloud {
	case contract.Direct:
		return "check that the key may use the model " + model + ", or set model to another"
	case contract.Azure:
		return "check that the resource has a deployment named " + model + ", or set model to the name of one"
	default:
		return "check that the account has the model " + model + " in " + account.Region + ", or set model to another"
	}
}

// connectionFailed is the outcome of a call that got no answer, or only part of one.
func (m *Route) connectionFailed(err error) outcome {
	summary := fmt.Sprintf("the connection to %s at %s failed (%s)", m.upstream.title, m.upstream.address.Host, m.quote(err.Error()))
	o := outcome{summary: summary, retryable: true, unreachable: true}
	return o.withFailure(contract.CauseAgent, "check model-url and the network, or run again later")
}

// signInFailed is the outcome of a call for which there was no credential.
func (m *Route) signInFailed(err error) outcome {
	text := m.upstream.hideSecrets(err.Error())
	if contract.CauseOf(err) == contract.CauseAuth {
		return outcome{fatal: true, failure: contract.Failf(contract.CauseAuth, "%s", text)}
	}
	return outcome{summary: text, retryable: true}.withFailure(contract.CauseAgent, "run again later")
}

// quote makes another party's text fit for a message: one short line, without any secret.
func (m *Route) quote(text string) string { return Quote(m.upstream.hideSecrets(text)) }

// Quote makes one short line of another party's text. Mask its secrets first, since it may cut one in half.
func Quote(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuoted {
		return string(line[:maxQuoted]) + "…"
	}
	return cmp.Or(string(line), "no message")
}
