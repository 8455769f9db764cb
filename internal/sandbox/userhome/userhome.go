// Package userhome lets Glovebox run as a user who has no home folder, or one that cannot be written to.
package userhome

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The variables that name the user's folders for state and for caches.
const (
	StateVariable = "XDG_STATE_HOME"
	cacheVariable = "XDG_CACHE_HOME"
)

// StandIn returns a private folder that exists, to take the place of the home folder.
type StandIn func() (string, error)

// Ensure gives the user a home folder that can be entered, and writable folders for state and caches. It calls standIn
// only if one of those is lacking. It sets this process's variables, because the libraries and git look there.
func Ensure(standIn StandIn) error {
	if home := os.Getenv("HOME"); !canEnter(home) && !canWrite(home) {
		if err := replaceHome(standIn); err != nil {
			return err
		}
	}
	// A read-only home still has the user's git settings and Docker logins, so only what is written goes elsewhere.
	for variable, subfolder := range map[string]string{StateVariable: ".local/state", cacheVariable: ".cache"} {
		if os.Getenv(variable) != "" || canWrite(filepath.Join(os.Getenv("HOME"), subfolder, "glovebox")) {
			continue
		}
		dir, err := standIn()
		if err != nil {
			return err
		}
		if err := os.Setenv(variable, filepath.Join(dir, subfolder)); err != nil {
			return err
		}
	}
	return nil
}

// replaceHome sets HOME to the account's own home if HOME is unset, and otherwise to the stand-in. With no HOME,
// the clients of Docker and Kubernetes would read their settings from the current folder, which may be the code under work.
func replaceHome(standIn StandIn) error {
	var home string
	if account, err := user.Current(); err == nil && os.Getenv("HOME") == "" && canEnter(account.HomeDir) {
		home = account.HomeDir
	} else if home, err = standIn(); err != nil {
		return err
	}
	// The Kubernetes client worked out its default path when the program started.
	kubeconfig := cmp.Or(os.Getenv("KUBECONFIG"), filepath.Join(home, ".kube", "config"))
	return errors.Join(os.Setenv("HOME", home), os.Setenv("KUBECONFIG", kubeconfig))
}

func canEnter(dir string) bool { return unix.Access(dir, unix.X_OK) == nil }

// canWrite reports whether this user can make files in a folder, after making the folder if it is missing.
func canWrite(dir string) bool {
	err := unix.Access(dir, unix.W_OK|unix.X_OK)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(dir) {
		return canWrite(filepath.Dir(dir))
	}
	return err == nil
}
