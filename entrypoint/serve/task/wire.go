package task

import "time"

// Status is where a task is in its life.
type Status string

// A task that failed or was killed is Completed too.
const (
	Running   Status = "running"
	Completed Status = "completed"
)

// View is a task with its output, as clients see it.
type View struct {
	ID              string    `json:"taskId,omitempty"` // empty if the task has left the table
	Status          Status    `json:"status"`
	Mode            Mode      `json:"mode"`
	Cwd             string    `json:"cwd"`
	StartedAt       time.Time `json:"startedAt"`
	CompletedAt     time.Time `json:"completedAt,omitzero"`
	ObservedAt      time.Time `json:"observedAt,omitzero"`
	RecordExpiresAt time.Time `json:"recordExpiresAt,omitzero"`
	DurationMS      *int64    `json:"durationMs,omitempty"`
	ExitCode        *int      `json:"exitCode,omitempty"` // -1 after a signal
	Signal          string    `json:"signal,omitempty"`
	Killed          bool      `json:"killed,omitempty"`
	Error           string    `json:"error,omitempty"`
	Stdout          Stream    `json:"stdout"`
	Stderr          Stream    `json:"stderr"`
}

// StreamType says where a stream's content is.
type StreamType string

// Short output is Inline. Longer output is InFile until that file has Expired.
const (
	Inline  StreamType = "inline"
	InFile  StreamType = "file"
	Expired StreamType = "expired"
)

// Stream is standard output or standard error.
type Stream struct {
	Type      StreamType `json:"type"`
	Content   *string    `json:"content,omitempty"`
	Path      string     `json:"path,omitempty"`
	Bytes     int64      `json:"bytes"`
	ExpiresAt time.Time  `json:"expiresAt,omitzero"`
	ExpiredAt time.Time  `json:"expiredAt,omitzero"`
}

// Outcome is the answer to a Request: a View, or a Ticket to ask with later.
type Outcome interface {
	// Failed reports whether the task is known to have ended badly.
	Failed() bool
}

// Failed implements Outcome.
func (v View) Failed() bool {
	exitedBadly := v.ExitCode != nil && *v.ExitCode != 0
	return exitedBadly || v.Error != ""
}

// Ticket names a task that went into the background.
type Ticket struct {
	ID     string `json:"taskId"`
	Status Status `json:"status"`
}

// Failed implements Outcome.
func (Ticket) Failed() bool { return false }

// Listing is the table's content, oldest first.
type Listing struct {
	Tasks []Summary `json:"tasks"`
}

// Summary is a task without its output.
type Summary struct {
	Ticket
	Mode            Mode      `json:"mode"`
	Cwd             string    `json:"cwd"`
	ScriptPreview   string    `json:"scriptPreview"`
	StartedAt       time.Time `json:"startedAt"`
	CompletedAt     time.Time `json:"completedAt,omitzero"`
	RecordExpiresAt time.Time `json:"recordExpiresAt,omitzero"`
}

// Kill is the answer to a request to kill a task.
type Kill struct {
	Ticket
	Killed           bool `json:"killed"`
	AlreadyCompleted bool `json:"alreadyCompleted,omitempty"`
	Result           View `json:"result"`
}
