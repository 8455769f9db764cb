package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// maxQuoted is the most characters of a provider's message that a failure repeats.
const maxQuoted = 300

// apiError has the fields of all three providers' errors.
type apiError struct {
	Type    string          `json:"type,omitempty"`
	Code    json.RawMessage `json:"code,omitempty"` // OpenAI's is a word, Gemini's a number
	Status  string          `json:"status,omitempty"`
	Message string          `json:"message"`
	Details []struct {
		Reason string `json:"reason"`
	} `json:"details,omitempty"`
}

type errorEnvelope struct {
	Error apiError `json:"error"`
}

// parseError reads an error's body. If that has no message, the body is the message.
func parseError(body []byte) apiError {
	var envelope errorEnvelope
	// Gemini wraps the error in a list when the reply would have been one.
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &envelope)
	envelope.Error.Message = cmp.Or(envelope.Error.Message, string(body))
	return envelope.Error
}

func (e apiError) is(kinds ...string) bool {
	for _, detail := range e.Details {
		if matchesAny(kinds, detail.Reason) {
			return true
		}
	}
	return matchesAny(kinds, e.Type) || matchesAny(kinds, e.Status) || matchesAny(kinds, strings.Trim(string(e.Code), `"`))
}

// impliedStatus is the status that an error inside a stream would have had by itself.
func (e apiError) impliedStatus() int {
	if status, err := strconv.Atoi(string(e.Code)); err == nil && status >= http.StatusBadRequest {
		return status
	}
	switch {
	case e.is("rate_limit_*", "insufficient_quota"):
		return http.StatusTooManyRequests
	case e.is("invalid_*", "context_length_exceeded"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// judge says what a provider's error means for the run.
func (m *Route) judge(model string, status int, e apiError) outcome {
	said := fmt.Sprintf("%s answered %d (%s)", m.upstream.provider.Title, status, m.quote(e.Message))
	fail := func(cause contract.Cause, cure string) error { return contract.Failf(cause, "%s: %s", said, cure) }
	switch {
	case status == http.StatusUnauthorized, e.is("API_KEY_INVALID"):
		return outcome{fatal: true, failure: fail(contract.CauseAuth, "check that "+m.upstream.keySetting+" is valid and has not expired")}
	case status == http.StatusNotFound, e.is("model_not_found"):
		return outcome{failure: fail(contract.CauseModelAccess, "check that the key may use the model "+model+", or set model to another")}
	case status == http.StatusForbidden:
		return outcome{failure: fail(contract.CauseAuth, "check that "+m.upstream.keySetting+" has permission to use the model "+model)}
	case status == http.StatusPaymentRequired, e.is("insufficient_quota"), strings.Contains(e.Message, "credit balance"):
		return outcome{setback: true, failure: fail(contract.CauseRateLimit, "add credit to the account, or raise its quota")}
	case status == http.StatusTooManyRequests:
		return outcome{setback: true, failure: fail(contract.CauseRateLimit, "run again later, or raise the account's rate limit")}
	case status >= http.StatusInternalServerError:
		return outcome{setback: true, failure: fail(contract.CauseAgent, "run again later")}
	}
	return outcome{failure: contract.Failf(contract.CauseAgent, "%s", said)}
}

// broken is the outcome of a call that got no answer, or only part of one.
func (m *Route) broken(err error) outcome {
	return outcome{setback: true, failure: contract.Failf(contract.CauseAgent,
		"the connection to %s at %s failed (%s): check model-url and the network, or run again later",
		m.upstream.provider.Title, m.upstream.address.Host, m.quote(err.Error()))}
}

// quote makes another party's text fit for a message: one short line, without the key.
func (m *Route) quote(text string) string {
	words := strings.FieldsFunc(m.upstream.hideKey(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuoted {
		return string(line[:maxQuoted]) + "…"
	}
	return cmp.Or(string(line), "no message")
}
