package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/testcache"
)

// currentEntrypoint is the program as this checkout has it. It is mounted over the image's own,
// which may be older.
var currentEntrypoint string

func TestMain(m *testing.M) {
	testcache.Disable()
	if testing.Short() {
		m.Run()
	} else if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "glovebox-entrypoint-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	currentEntrypoint = filepath.Join(dir, "glovebox-entrypoint")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", currentEntrypoint, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	// The container's user must be able to run it, whatever the umask is.
	if err := os.Chmod(currentEntrypoint, 0o755); err != nil {
		return err
	}
	m.Run()
	return nil
}
