package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A process has one supervisor, and stopping ends all its children. So the
// tests that start processes take turns.
var supervisor = sync.OnceValues(Supervise)

func run(ctx context.Context, t *testing.T, script string, c Command) int {
	t.Helper()
	s, err := supervisor()
	if err != nil {
		t.Fatal(err)
	}
	c.Argv, c.Env = []string{"sh", "-c", script}, []string{"PATH=/usr/bin:/bin"}
	code, err := s.Run(ctx, c)
	if err != nil {
		t.Error(err)
	}
	return code
}

func TestReapingOrphansLosesNoExitCode(t *testing.T) {
	var wg sync.WaitGroup
	for want := range 40 {
		wg.Go(func() {
			var output strings.Builder
			code := run(t.Context(), t, fmt.Sprintf("(true &); cat; exit %d", want), Command{Stdin: "input", Stdout: &output})
			if code != want || output.String() != "input" {
				t.Errorf("got %d and %q, want %d and the input", code, &output, want)
			}
		})
	}
	wg.Wait()
}

func TestBackgroundProcessHoldsNothingUpAndDiesWithKillAll(t *testing.T) {
	var output strings.Builder
	run(t.Context(), t, `setsid sleep 600 & head -c 300000 /dev/zero; echo $!`, Command{Stdout: &output})
	pid, err := strconv.Atoi(strings.TrimSpace(output.String()[300000:]))
	if err != nil || unix.Kill(pid, 0) != nil {
		t.Fatalf("the background process %d is not running: %v", pid, err)
	}
	s, _ := supervisor()
	s.KillAll()
	if err := unix.Kill(pid, 0); !errors.Is(err, unix.ESRCH) {
		t.Errorf("after KillAll, signalling it gives %v", err)
	}
}

func TestStopping(t *testing.T) {
	for _, c := range []struct {
		script string
		cause  error
		grace  time.Duration
		want   int
	}{
		{`echo; exec sleep 600`, nil, time.Hour, 143},
		{`trap '' TERM; echo; sleep 600`, nil, time.Millisecond, 137},
		// Not SIGHUP or SIGINT: if this test starts with one ignored, as under nohup, so do its children.
		{`trap 'exit 5' USR1; sh -c 'echo; exec sleep 600'`, Interrupt{unix.SIGUSR1}, time.Hour, 5},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		ready := &Lines{Each: func([]byte) { cancel(c.cause) }}
		if code := run(ctx, t, c.script, Command{Stdout: ready, Grace: c.grace}); code != c.want {
			t.Errorf("%s: exit code = %d, want %d", c.script, code, c.want)
		}
	}
}

func TestProgramIsLookedForOnTheChildsPath(t *testing.T) {
	t.Parallel()
	_, err := Command{Argv: []string{"sh"}, Env: []string{"PATH=" + os.DevNull}}.program()
	if !strings.Contains(fmt.Sprint(err), "sh is not on the image's PATH") {
		t.Errorf("error = %v", err)
	}
}

func TestLines(t *testing.T) {
	t.Parallel()
	const input = "one\r\n\nmuch too long\nend"
	for size := 1; size <= len(input); size++ {
		var got []string
		lines := Lines{Max: 6, Each: func(line []byte) { got = append(got, string(line)) }}
		for chunk := range slices.Chunk([]byte(input), size) {
			_, _ = lines.Write(chunk)
		}
		lines.Flush()
		if want := []string{"one", "", "much t", "end"}; !slices.Equal(got, want) {
			t.Errorf("in writes of %d: got %q, want %q", size, got, want)
		}
	}
}

func TestCut(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"éééé": "éééé", "ééééé": "éé…", "a\xff": "a\uFFFD", "\xffa\xffa\xff": "\uFFFDa…"} {
		if got := Cut(text, 8); got != want {
			t.Errorf("Cut(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTail(t *testing.T) {
	t.Parallel()
	tail := Tail{Max: 10}
	for _, line := range []string{"longer than the limit", "one", "two", "three"} {
		tail.Add(line)
	}
	if got := tail.String(); got != "two\nthree" {
		t.Errorf("tail = %q", got)
	}
}
