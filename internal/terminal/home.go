package terminal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/glovebox/glovebox/internal/sandbox/userhome"
)

// ensureHome gives a user who has no writable home folder a private one among the temporary files.
func ensureHome() error {
	return userhome.Ensure(func() (string, error) { return temporaryHome(), makeTemporaryHome() })
}

// temporaryHome is the same for each of a user's commands, so that `apply` finds what `run` has left.
func temporaryHome() string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("glovebox-user-%d", os.Geteuid()))
}

// isInTemporaryHome reports whether a file is in the folder that stands in for the user's home.
func isInTemporaryHome(path string) bool { return strings.HasPrefix(path, temporaryHome()+"/") }

// makeTemporaryHome refuses a folder that is not private. Anyone can guess its name, and could have made it first.
func makeTemporaryHome() error {
	const cure = "set HOME or TMPDIR to a writable folder of your own"
	dir := temporaryHome()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("this user has no writable home folder, and a temporary one cannot be made (%w): %s", err, cure)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("this user has no writable home folder, and %s cannot stand in for it, since that is not a folder "+
			"that this user alone can open: %s", dir, cure)
	}
	return nil
}

// stateDir names one of the folders in which Glovebox keeps things for this user.
func stateDir(name string) (string, error) {
	state := os.Getenv(userhome.StateVariable)
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("finding a place for Glovebox's own files (set %s to one): %w", userhome.StateVariable, err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "glovebox", name), nil
}

// makeStateDir is like stateDir, and also creates the folder.
func makeStateDir(name string) (string, error) {
	dir, err := stateDir(name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making a place for Glovebox's own files (set %s to a writable folder): %w", userhome.StateVariable, err)
	}
	return dir, nil
}
