package scenarios

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if err := runIsolated(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runIsolated runs the tests with PATH as the only variable from this machine. The pipeline
// reads its proxy, its certificates and its cache folder from the process, not from the step.
func runIsolated(m *testing.M) error {
	dir, err := os.MkdirTemp("", "scenarios-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := os.Getenv("PATH")
	os.Clearenv()
	if err := errors.Join(os.Setenv("PATH", path), os.Setenv("HOME", dir), os.Setenv("TMPDIR", dir)); err != nil {
		return err
	}
	m.Run()
	return nil
}
