package grace_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glovebox/glovebox/internal/github/grace"
)

func TestPeriodStartsWhenTheParentEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancelParent := context.WithCancelCause(t.Context())
		write, cancel := grace.ForWrite(parent, 10*time.Second)
		defer cancel()
		time.Sleep(time.Hour)
		cause, cancelled := errors.New("somebody pressed Cancel"), time.Now()
		cancelParent(cause)
		for i, ctx := range []context.Context{write.Answer, write.ReadBack} {
			<-ctx.Done()
			want := time.Duration(i+1) * 5 * time.Second
			if got := time.Since(cancelled); got != want || !errors.Is(context.Cause(ctx), cause) {
				t.Errorf("it ended after %s with %v, want %s with the parent's cause", got, context.Cause(ctx), want)
			}
		}
	})
}

func TestCancelEndsAnExtendedContextAtOnce(t *testing.T) {
	ctx, cancel := grace.Extend(t.Context(), time.Hour)
	cancel()
	if !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("error = %v, want it cancelled", ctx.Err())
	}
}
