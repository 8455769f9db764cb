package prepare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/entrypoint/process"
)

// Account is a user with a group of the same name.
type Account struct {
	Name     string
	UID, GID int
	Home     string
}

// Add puts the account into the tables in the folder etc, in place of any of
// that name. It writes nothing if they have it already.
func (a Account) Add(etc string) error {
	if err := os.MkdirAll(etc, 0o755); err != nil {
		return err
	}
	shell := "/bin/sh"
	if _, found := process.Find("bash", []string{filepath.Join(etc, "../bin")}); found {
		shell = "/bin/bash"
	}
	return errors.Join(
		addEntry(filepath.Join(etc, "passwd"), fmt.Sprintf("%s:*:%d:%d::%s:%s", a.Name, a.UID, a.GID, a.Home, shell)),
		addEntry(filepath.Join(etc, "group"), fmt.Sprintf("%s:*:%d:", a.Name, a.GID)),
	)
}

func addEntry(file, entry string) error {
	table, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if changed := withEntry(string(table), entry); changed != string(table) {
		return os.WriteFile(file, []byte(changed), 0o644)
	}
	return nil
}

// withEntry puts an entry into a passwd or group table, in place of any of that
// name. An account that has the same ID, such as node or ubuntu, stays as a
// second name: ours goes before it, and a look-up takes the first.
func withEntry(table, entry string) string {
	const name, id = 0, 2
	ours := strings.Split(entry, ":")
	same := func(field int) func(string) bool {
		return func(line string) bool {
			fields := strings.Split(line, ":")
			return len(fields) > field && fields[field] == ours[field]
		}
	}
	lines := slices.DeleteFunc(strings.FieldsFunc(table, func(r rune) bool { return r == '\n' }), same(name))
	at := slices.IndexFunc(lines, same(id))
	if at < 0 {
		at = len(lines)
	}
	return strings.Join(slices.Insert(lines, at, entry), "\n") + "\n"
}
