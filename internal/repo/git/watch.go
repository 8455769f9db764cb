package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/repo/stall"
)

// indexingLimit is how long git may work on a pack after its last byte has arrived.
const indexingLimit = 30 * time.Minute

// endOfPack ends the line of git's packet trace that shows the server closing the pack's stream.
const endOfPack = "sideband< 0000\n"

var errIndexingTooLong = fmt.Errorf("git had not finished %s after the download ended: check this machine's disk and load, then try again", indexingLimit)

// runWatched runs a command that downloads from remote, and kills it when the server stays silent.
//
// Git's own http.lowSpeedTime does not cover connecting or the TLS handshake, and its progress
// meter leaves out keepalives and small packs. So progress is read from two of git's traces:
// one has a line for each protocol packet, and the other has the bytes of the pack.
func (g Git) runWatched(ctx context.Context, remote Remote, args ...string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx, watchdog := stall.Watch(ctx, remote.host(), remote.SilenceLimit)
	defer watchdog.Stop()
	monitor := &downloadMonitor{watchdog: watchdog, giveUp: cancel}
	defer monitor.stop()

	packets, stopPackets, err := openTrace(monitor.readPackets)
	if err != nil {
		return err
	}
	defer stopPackets()
	pack, stopPack, err := openTrace(monitor.readPack)
	if err != nil {
		return err
	}
	defer stopPack()

	// If this process is killed, nothing watches git any more, so git needs a last resort of its own.
	g = g.With("http.lowSpeedLimit", "1").With("http.lowSpeedTime", strconv.Itoa(int(indexingLimit.Seconds())))
	cmd := g.command(ctx, args...)
	cmd.ExtraFiles = []*os.File{packets, pack}
	cmd.Env = append(cmd.Env, "GIT_TRACE_PACKET=3", "GIT_TRACE_PACKFILE=4")
	err = run(ctx, cmd)
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Stderr = progressLine.ReplaceAllString(failure.Stderr, "")
	}
	return err
}

// openTrace returns a file for git to write a trace to, which read consumes until stop is called.
func openTrace(read func(io.Reader)) (trace *os.File, stop func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, fmt.Errorf("watching git's progress: %w", err)
	}
	var reading sync.WaitGroup
	reading.Go(func() { read(reader) })
	return writer, func() {
		writer.Close()
		reader.Close()
		reading.Wait()
	}, nil
}

// downloadMonitor passes the progress in git's traces on to a watchdog. Once the pack is complete,
// the server owes nothing more, and git's silence while it indexes the pack is no stall.
type downloadMonitor struct {
	watchdog *stall.Watchdog
	giveUp   context.CancelCauseFunc

	mu       sync.Mutex
	indexing *time.Timer // nil until the pack is complete
}

func (m *downloadMonitor) readPackets(trace io.Reader) {
	lines := bufio.NewReader(trace)
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		m.progress(bytes.HasSuffix(line, []byte(endOfPack)))
	}
}

func (m *downloadMonitor) readPack(trace io.Reader) {
	buffer := make([]byte, 64<<10)
	for {
		if _, err := trace.Read(buffer); err != nil {
			return
		}
		m.progress(false)
	}
}

func (m *downloadMonitor) progress(packIsComplete bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.indexing != nil:
	case packIsComplete:
		m.watchdog.Pause()
		m.indexing = time.AfterFunc(indexingLimit, func() { m.giveUp(errIndexingTooLong) })
	default:
		m.watchdog.Progress()
	}
}

func (m *downloadMonitor) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.indexing != nil {
		m.indexing.Stop()
	}
}
