// Package repopath works with paths as git writes them: clean, with slashes, and relative to a repository's root.
package repopath

import (
	"fmt"
	"path"
	"strings"
)

// Within reports whether name is dir or lies under it. Dir is not the root.
func Within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return found && (rest == "" || rest[0] == '/')
}

// Parents lists the folders above a path. The nearest is first, and "." is last.
func Parents(name string) []string {
	var dirs []string
	for name != "." {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}

// SetOf returns a map that is true for each of paths.
func SetOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, name := range paths {
		set[name] = true
	}
	return set
}

// Summary names the first few paths in backticks, and says how many more there are.
func Summary(paths []string) string {
	const most = 10
	text := "`" + strings.Join(paths[:min(len(paths), most)], "`, `") + "`"
	if len(paths) > most {
		text += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return text
}
