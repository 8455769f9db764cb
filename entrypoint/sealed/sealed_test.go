package sealed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// What follows a good Configure takes fixed ports and kills processes, so the
// parent package tests it in containers.

func serve(ctx context.Context, t *testing.T) (*pipe.Pipe, <-chan error) {
	t.Helper()
	inner, outer := net.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- Sandbox{Processes: &process.Supervisor{}}.Serve(ctx, inner) }()
	p, err := pipe.Outside(outer)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p, ended
}

func TestNothingIsServedUntilTheProtocolIsAgreed(t *testing.T) {
	t.Parallel()
	p, _ := serve(t.Context(), t)
	for op, reason := range map[string]string{
		contract.OpConfigure: fmt.Sprintf("speaks protocol %d, not 999", contract.Protocol),
		contract.OpBaseline:  "baseline was called before configure",
	} {
		stream, err := p.Call(op, contract.Configure{Protocol: 999})
		if err == nil {
			err = stream.Receive(&contract.Done{})
		}
		if !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("%s: error = %v, want %q", op, err, reason)
		}
	}
}

func TestServeEndsWithThePipe(t *testing.T) {
	t.Parallel()
	p, ended := serve(t.Context(), t)
	_ = p.Close()
	if err := <-ended; err != nil {
		t.Errorf("error = %v", err)
	}
}

func TestServeEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	p, ended := serve(ctx, t)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	<-p.Closed()
}
