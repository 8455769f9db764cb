package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Command is a program to run.
type Command struct {
	// Argv begins with the program. A name without a slash is looked for on Env's PATH.
	Argv []string
	// Env is the whole environment.
	Env []string
	Dir string
	// User is nil to run the program as this process's own user.
	User *syscall.Credential
	// Stdin is the text of standard input. If Input is set, that is read instead.
	Stdin string
	Input io.Reader
	// Stdout gets standard error too, in order, when Stderr is nil. Otherwise
	// the two are written from different goroutines. Their errors are ignored.
	Stdout, Stderr io.Writer
	// Grace is the time between being asked to stop and being killed.
	Grace time.Duration

	// isKeeper is true if the program is a keeper, which keeper.go describes.
	isKeeper bool
	// extraFile, if set, becomes the program's descriptor 3.
	extraFile *os.File
}

// ErrNotOnPath says that no program has a Command's name.
var ErrNotOnPath = errors.New("not on the image's PATH")

func (c Command) input() io.Reader {
	if c.Input != nil {
		return c.Input
	}
	return strings.NewReader(c.Stdin)
}

// program returns the path of the file to execute.
func (c Command) program() (string, error) {
	name := c.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, variable := range c.Env {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			if path, found := Find(name, filepath.SplitList(list)); found {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrNotOnPath)
}

// Find returns the first executable file of that name in dirs.
func Find(name string, dirs []string) (path string, found bool) {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && unix.Access(path, unix.X_OK) == nil {
			return path, true
		}
	}
	return "", false
}
