package fakebackend

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// folders are the places on this machine that stand for a sandbox's writable folders.
type folders struct {
	root string
	work string
	home string
	temp string
	// borrowed is true if work is the user's folder or another sandbox's.
	borrowed bool
}

func newFolders(root string, binds []sandbox.Bind) folders {
	f := folders{root: root, work: filepath.Join(root, "work"), home: filepath.Join(root, "home"), temp: filepath.Join(root, "tmp")}
	for _, bind := range binds {
		if bind.Target == contract.WorkDir {
			f.work = bind.Source
			f.borrowed = true
		}
	}
	return f
}

func (f folders) create() error {
	return errors.Join(os.MkdirAll(f.work, 0o755), os.MkdirAll(f.home, 0o755), os.MkdirAll(f.temp, 0o755))
}

// locate returns the place on this machine of an absolute path in the sandbox.
func (f folders) locate(inside string) (string, error) {
	for prefix, folder := range map[string]string{contract.WorkDir: f.work, contract.HomeDir: f.home, contract.TempDir: f.temp} {
		if rest, found := strings.CutPrefix(path.Clean(inside)+"/", prefix+"/"); found {
			return filepath.Join(folder, rest), nil
		}
	}
	return "", fmt.Errorf("the fake sandbox has no folder %s", inside)
}

// environment returns the variables of every process. Only PATH comes from this machine.
func (f folders) environment() []string {
	return []string{
		"PATH=" + filepath.Join(f.home, ".local/bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"HOME=" + f.home, "TMPDIR=" + f.temp, "CI=true", "TERM=dumb", "PAGER=cat",
		"GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + f.root,
		"GIT_AUTHOR_NAME=Agent", "GIT_AUTHOR_EMAIL=agent@example.com",
		"GIT_COMMITTER_NAME=Agent", "GIT_COMMITTER_EMAIL=agent@example.com",
	}
}
