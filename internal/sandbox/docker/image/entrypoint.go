package image

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/shellword"
	"github.com/glovebox/glovebox/internal/wire/version"
)

// openEntrypoint opens the Linux program that is installed beside this one. An image's name and its content
// must both come from that one open file, because an upgrade may replace the program at any time.
func openEntrypoint() (*os.File, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, fmt.Errorf("finding this program's folder: %w", err)
	}
	return openEntrypointIn(filepath.Dir(self))
}

func openEntrypointIn(dir string) (*os.File, error) {
	path := filepath.Join(dir, filepath.Base(contract.Entrypoint))
	cure := "To install the programs together, run\n  " + installCommand(dir) + "\nOr name a ready image in `runner-image`"
	file, err := os.Open(path)
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings,
			"the program that runs inside the sandbox cannot be read (%w). `go install` leaves it out; when you copy glovebox, keep the two programs in one folder. %s", err, cure)
	}
	if !isStaticELF(file) {
		_ = file.Close()
		return nil, contract.Failf(contract.CauseSettings,
			"the sandbox cannot run %s, which is not a statically linked Linux program. %s", path, cure)
	}
	return file, nil
}

// isStaticELF is false for a program that was built for macOS, or with cgo, which ties it to this machine's C library.
func isStaticELF(file *os.File) bool {
	program, err := elf.NewFile(file)
	return err == nil && !slices.ContainsFunc(program.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
}

// installCommand returns the shell command that installs all the programs in dir, in the way that this one was made.
func installCommand(dir string) string {
	const repository = "https://github.com/glovebox/glovebox"
	quotedDir := shellword.Quote(dir)
	if version.IsRelease() {
		return fmt.Sprintf("curl -fsSL %s/releases/download/%s/install.sh | sh -s -- --dir %s", repository, version.String(), quotedDir)
	}
	return fmt.Sprintf("curl -fsSL %[1]s/raw/HEAD/runner/install.sh | sh -s -- --from %[1]s --dir %[2]s", repository, quotedDir)
}
