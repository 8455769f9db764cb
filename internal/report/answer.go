package report

import "encoding/json"

// Answer is the agent's own words. They are as untrusted as the agent.
type Answer struct {
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Output      json.RawMessage `json:"output"`
	Comments    []Finding       `json:"comments"`
	// Printed says that the description is a script's output, not Markdown.
	Printed bool `json:"-"`
}

// Finding is one remark of a review, as the agent wrote it. No part of it is trusted.
type Finding struct {
	Path       string  `json:"path"`
	Line       int     `json:"line"`
	StartLine  int     `json:"start_line,omitempty"`
	Side       string  `json:"side,omitempty"` // RIGHT unless it says otherwise
	Body       string  `json:"body"`
	Suggestion *string `json:"suggestion,omitempty"` // what should replace the lines; "" deletes them
}
