package prepare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/contract"
)

func addAccount(etc string) error {
	if err := os.MkdirAll(etc, 0o755); err != nil {
		return err
	}
	shell := "/bin/sh"
	if _, found := process.Find("bash", []string{filepath.Join(etc, "../bin")}); found {
		shell = "/bin/bash"
	}
	return errors.Join(
		addEntry(filepath.Join(etc, "passwd"),
			fmt.Sprintf("%s:*:%d:%[2]d::%s:%s", contract.UserName, contract.UserID, contract.HomeDir, shell)),
		addEntry(filepath.Join(etc, "group"), fmt.Sprintf("%s:*:%d:", contract.UserName, contract.UserID)),
	)
}

func addEntry(file, entry string) error {
	table, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(file, []byte(withEntry(string(table), entry)), 0o644)
}

// withEntry puts the agent's entry into a passwd or group table, in place of
// any of that name. An account that has the same ID, such as node or ubuntu,
// stays as a second name: ours goes before it, and a look-up takes the first.
func withEntry(table, entry string) string {
	lines := strings.FieldsFunc(table, func(r rune) bool { return r == '\n' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, contract.UserName+":") })
	at := slices.IndexFunc(lines, func(line string) bool {
		fields := strings.Split(line, ":")
		return len(fields) > 2 && fields[2] == strconv.Itoa(contract.UserID)
	})
	if at < 0 {
		at = len(lines)
	}
	return strings.Join(slices.Insert(lines, at, entry), "\n") + "\n"
}
