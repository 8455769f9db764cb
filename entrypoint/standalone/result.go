package standalone

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// end returns the result as it stands, for a run that ends with err.
func (r *run) end(err error) contract.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	result := r.result
	if r.gate != nil {
		r.gate.report(&result)
	}
	result.DurationSeconds = time.Since(r.started).Round(time.Millisecond).Seconds()
	result.End(err)
	return result
}

// insure records a cancelled run shortly before the agent's grace is up.
// `docker stop` allows us just as long as we allow the agent, so there may be
// no later chance. The function that it returns calls that off.
func (r *run) insure(ctx context.Context, file *resultFile) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		time.Sleep(grace - time.Second)
		_ = file.write(r.end(context.Cause(ctx)), false) // the final write reports its error
	})
}

// resultFile is RESULT_PATH.
type resultFile struct {
	path string

	mu    sync.Mutex
	final bool
}

// write stores result, unless a final one is there.
func (f *resultFile) write(result contract.Result, final bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.final {
		return nil
	}
	f.final = final
	if info, err := os.Lstat(f.path); (err != nil || info.Mode().IsRegular()) && result.Write(f.path) == nil {
		return nil
	}
	// A file that is itself a mount cannot be replaced, and /dev/stdout must not be.
	data, err := result.Encode()
	if err != nil {
		return err
	}
	if err := os.WriteFile(f.path, data, 0o644); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}

// checkResultPath finds out before any money is spent that a result could not be saved.
func checkResultPath(path string) error {
	info, statErr := os.Stat(path)
	if statErr == nil && info.IsDir() {
		return fmt.Errorf("RESULT_PATH %s is a folder: name a file in it, or create the host's file before mounting it", path)
	}
	if unix.Access(path, unix.W_OK) == nil {
		return nil
	}
	dir := filepath.Dir(path)
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		err = unix.Access(dir, unix.W_OK|unix.X_OK)
	}
	if err == nil && statErr == nil {
		// It is another user's. That is no matter if we may replace it.
		err = os.Remove(path)
	}
	if err != nil {
		return fmt.Errorf("RESULT_PATH %w", unwritable(path, err))
	}
	return nil
}
