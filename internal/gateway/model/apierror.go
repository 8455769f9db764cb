package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// apiError has the fields of all the providers' errors.
type apiError struct {
	Type    string          `json:"type,omitempty"`
	Code    json.RawMessage `json:"code,omitempty"` // OpenAI's is a word, Gemini's a number
	Status  string          `json:"status,omitempty"`
	Message string          `json:"message"`
	Details errorDetails    `json:"details,omitempty"`
}

// errorDetails is a list from Google, and a single object from Anthropic.
type errorDetails []errorDetail

type errorDetail struct {
	Reason     string `json:"reason"`
	ErrorCode  string `json:"error_code"`
	RetryDelay string `json:"retryDelay"`
	Violations []struct {
		QuotaID string `json:"quotaId"`
	} `json:"violations"`
}

func (d *errorDetails) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		data = []byte("[" + string(data) + "]")
	}
	_ = json.Unmarshal(data, (*[]errorDetail)(d)) // Details of an unexpected type must not hide the message.
	return nil
}

// errorEnvelope is the body of an error response.
type errorEnvelope struct {
	Type  string   `json:"type,omitempty"` // Only Anthropic has this.
	Error apiError `json:"error"`
}

// parseError reads an error's body. If that has no message, the body is the message.
func parseError(body []byte) apiError {
	var envelope struct {
		errorEnvelope
		Message string `json:"message"` // where the clouds' own front ends put it
	}
	// Gemini wraps the error in a list when the reply would have been one.
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &envelope)
	envelope.Error.Message = cmp.Or(envelope.Error.Message, envelope.Message, string(body))
	return envelope.Error
}

// code returns the error's code as text, whether it was a word or a number.
func (e apiError) code() string { return strings.Trim(string(e.Code), `"`) }

// is reports whether any field in which a provider names the kind of an error matches one of the patterns.
func (e apiError) is(kinds ...string) bool {
	for _, detail := range e.Details {
		if matchesAny(kinds, detail.Reason) || matchesAny(kinds, detail.ErrorCode) {
			return true
		}
	}
	return matchesAny(kinds, e.Type) || matchesAny(kinds, e.Status) || matchesAny(kinds, e.code())
}

// impliedStatus is the status that an error inside a stream would have had by itself.
func (e apiError) impliedStatus() int {
	if status, err := strconv.Atoi(e.code()); err == nil && status >= http.StatusBadRequest {
		return status
	}
	switch {
	case e.is("rate_limit_*", "too_many_requests", "insufficient_quota"):
		return http.StatusTooManyRequests
	case e.is("overloaded_error"):
		return statusOverloaded
	case e.is("api_error", "timeout_error", "server_*", "service_unavailable*", "slow_down", "no_capacity", "response.failed"):
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func (e apiError) isDailyQuota() bool {
	for _, detail := range e.Details {
		for _, violation := range detail.Violations {
			if strings.Contains(violation.QuotaID, "PerDay") {
				return true
			}
		}
	}
	return false
}

// pauseInMessage matches "try again in 1m2.5s", "retry in 45.1s" and "retry after 45 seconds".
var pauseInMessage = regexp.MustCompile(`(?i)(?:try again|retry) (?:in|after) (?:([\d.]+) seconds?|((?:[\d.]+(?:ms|h|m|s))+))`)

// retryAfter returns how long the provider asks us to wait before the next try, or zero if it does not say.
func retryAfter(header http.Header, e apiError) time.Duration {
	// The first candidate that parses as a positive duration counts.
	candidates := []string{
		header.Get("Retry-After-Ms") + "ms",
		header.Get("X-Ms-Retry-After-Ms") + "ms",
		header.Get("Retry-After") + "s",
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		candidates = append(candidates, time.Until(date).String())
	}
	for _, detail := range e.Details {
		candidates = append(candidates, detail.RetryDelay)
	}
	if match := pauseInMessage.FindStringSubmatch(e.Message); match != nil {
		candidates = append(candidates, match[1]+"s", match[2])
	}
	for _, text := range candidates {
		if pause, err := time.ParseDuration(text); err == nil && pause > 0 {
			return pause
		}
	}
	return 0
}
