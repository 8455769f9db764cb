package fakebackend

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// These say how many bytes of output an Exit carries, as in the real entrypoint.
const (
	scriptTail  = 32 << 10
	commandTail = 8 << 10
)

// emitFunc sends one event of a running job to the trusted side.
type emitFunc func(kind contract.EventKind, text string)

// withProgress serves a job. It sends each event and then the exit, and
// stops the job when the caller closes its half of the stream.
func withProgress[Request any](ctx context.Context, run func(context.Context, Request, emitFunc) (contract.Exit, error)) func(Request, *pipe.Stream) (contract.Progress, error) {
	return func(request Request, stream *pipe.Stream) (contract.Progress, error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			_, _ = io.Copy(io.Discard, stream)
			stop()
		}()
		exit, err := run(ctx, request, func(kind contract.EventKind, text string) {
			if stream.Send(contract.Progress{Event: &contract.Event{Kind: kind, Text: text}}) != nil {
				stop()
			}
		})
		return contract.Progress{Exit: &exit}, err
	}
}

func (i *instance) runScript(ctx context.Context, script contract.Script, emit emitFunc) (contract.Exit, error) {
	return i.runBash(ctx, i.processes.add(), script, nil, emit)
}

// runBash runs a script as a workflow's run step would. What it starts in the background goes on running.
func (i *instance) runBash(ctx context.Context, group *processGroup, script contract.Script, args []string, emit emitFunc) (contract.Exit, error) {
	dir, err := i.folders.locate(script.Dir)
	if err != nil {
		return contract.Exit{}, err
	}
	file := filepath.Join(i.folders.root, "script-"+rand.Text()+".sh")
	if err := os.WriteFile(file, []byte(script.Text), 0o644); err != nil {
		return contract.Exit{}, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return contract.Exit{}, err
	}
	cmd := exec.Command("bash", append([]string{"--noprofile", "--norc", "-eo", "pipefail", file}, args...)...)
	cmd.Dir = dir
	cmd.Env = *i.env.Load()
	cmd.Stdout = writer
	cmd.Stderr = writer

	// A background process may keep the pipe open, so a marker shows where the script's own output ends.
	marker := rand.Text() + "\n"
	output := make(chan string, 1)
	go func() {
		defer reader.Close()
		output <- readOutput(reader, marker, emit)
		_, _ = io.Copy(io.Discard, reader)
	}()
	code, err := group.run(ctx, cmd)
	_, markErr := writer.WriteString(marker)
	err = errors.Join(err, markErr, writer.Close())
	return contract.Exit{Code: code, Message: <-output}, err
}

// readOutput emits each line that comes before marker, and returns the end of that text.
func readOutput(from io.Reader, marker string, emit emitFunc) string {
	lines := bufio.NewReader(from)
	var output string
	for {
		line, err := lines.ReadString('\n')
		line, last := strings.CutSuffix(line, marker)
		if line != "" {
			emit(contract.EventOutput, strings.TrimSuffix(line, "\n"))
			output = lastBytes(output+line, scriptTail)
		}
		if last || err != nil {
			return strings.Trim(output, "\n")
		}
	}
}

func lastBytes(text string, limit int) string { return text[max(0, len(text)-limit):] }
