package expect

import (
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience only keeps a broken test from hanging. It allows for a first install on a busy machine.
const Patience = 8 * time.Minute

// Log collects what a program prints, and may be read while the program runs.
type Log struct {
	mu      sync.Mutex
	text    strings.Builder
	changed chan struct{}
}

// NewLog returns an empty log.
func NewLog() *Log { return &Log{changed: make(chan struct{}, 1)} }

func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case l.changed <- struct{}{}:
	default:
	}
	return l.text.Write(data)
}

// String returns the log so far.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Changed receives a value after a write. It serves one waiter at a time.
func (l *Log) Changed() <-chan struct{} { return l.changed }

// Await blocks until text appears in the log. It ends the test if done is closed first.
func (l *Log) Await(t *testing.T, text string, done <-chan struct{}) {
	t.Helper()
	for timeout := time.After(Patience); !strings.Contains(l.String(), text); {
		select {
		case <-l.changed:
		case <-done:
			if !strings.Contains(l.String(), text) {
				t.Fatalf("it ended without printing %q", text)
			}
		case <-timeout:
			t.Fatalf("it has not printed %q", text)
		}
	}
}
