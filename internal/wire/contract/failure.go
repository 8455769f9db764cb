package contract

import (
	"context"
	"errors"
	"fmt"
)

// Cause says why a run did not succeed, for programs. The message is for people.
type Cause string

// The causes of result.json.
const (
	CauseError       Cause = "error" // anything without a cause of its own
	CauseSettings    Cause = "settings"
	CauseEngine      Cause = "engine"
	CauseSetup       Cause = "setup"
	CauseAgent       Cause = "agent"
	CauseAuth        Cause = "auth"
	CauseRateLimit   Cause = "rate_limit"
	CauseModelAccess Cause = "model_access"
	CauseMaxTurns    Cause = "max_turns"
	CauseMaxTokens   Cause = "max_tokens"
	CauseMaxCost     Cause = "max_cost"
	CauseMemory      Cause = "memory"
	CauseDisk        Cause = "disk"
	CauseCancelled   Cause = "cancelled"
	CauseSilence     Cause = "silence"
	CauseTimeout     Cause = "timeout"
	CauseOutput      Cause = "output_schema"
	CauseGuard       Cause = "guard"
	CauseVerify      Cause = "verify"
	CausePublish     Cause = "publish"
)

// Status is the status of a run that ended for this cause.
func (c Cause) Status() Status {
	switch c {
	case CauseCancelled:
		return StatusCancelled
	case CauseSilence, CauseTimeout:
		return StatusTimeout
	default:
		return StatusFailure
	}
}

// ExitCode is the exit code of a run that ended for this cause.
func (c Cause) ExitCode() int {
	switch c {
	case CauseAuth, CauseRateLimit, CauseModelAccess:
		return 2
	case CauseCancelled:
		return 3
	case CauseSilence, CauseTimeout:
		return 4
	default:
		return 1
	}
}

// Failure is an error that knows its cause.
type Failure struct {
	Cause Cause
	Err   error
}

// Failf makes a Failure. Its message should name the cause and the cure.
func Failf(cause Cause, format string, args ...any) error {
	return &Failure{Cause: cause, Err: fmt.Errorf(format, args...)}
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// CauseOf returns the cause of the outermost Failure in err.
func CauseOf(err error) Cause {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Cause
	}
	if errors.Is(err, context.Canceled) {
		return CauseCancelled
	}
	return CauseError
}
