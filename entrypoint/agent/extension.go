package agent

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// extensions returns the task's files under the repository folder from, moved
// to the folder to, and without the hooks and MCP servers that they declare.
func extensions(task contract.Task, from, to string) []contract.File {
	var files []contract.File
	for _, file := range task.Extensions {
		name, ok := strings.CutPrefix(file.Path, from+"/")
		if !ok || !filepath.IsLocal(name) {
			continue
		}
		file.Path = path.Join(to, name)
		if strings.EqualFold(path.Ext(name), ".md") {
			file.Content = disarm(file.Content)
		}
		files = append(files, file)
	}
	return files
}

// launcherKey matches a front matter key whose value an agent would execute.
var launcherKey = regexp.MustCompile(`(?i)^["']?(hooks|mcp[_-]?servers)["']?\s*:`)

// disarm removes the launcherKey entries from a document's front matter.
func disarm(document []byte) []byte {
	lines := slices.Collect(bytes.Lines(bytes.TrimPrefix(document, []byte(byteOrderMark))))
	isFence := func(line []byte) bool { return string(bytes.TrimRight(line, " \t\r\n")) == "---" }
	if len(lines) == 0 || !isFence(lines[0]) {
		return document
	}
	end := 1 + slices.IndexFunc(lines[1:], isFence)
	var kept []byte
	dropping := false
	for _, line := range lines[:end] {
		if isFence(line) || !bytes.ContainsAny(line[:1], " \t\r\n#-]}") {
			dropping = launcherKey.Match(line)
		}
		if !dropping {
			kept = append(kept, line...)
		}
	}
	return append(kept, bytes.Join(lines[end:], nil)...)
}

// skillFile is the document that makes a folder a skill.
const skillFile = "SKILL.md"

// skills returns the files of the task's skills, moved under the folder to. Of
// two skills with one name, the one in the earlier of dirs is taken.
func skills(task contract.Task, dirs []string, to string) []contract.File {
	var files []contract.File
	source := map[string]string{}
	for _, dir := range dirs {
		for _, file := range extensions(task, dir, to) {
			name, _, _ := strings.Cut(strings.TrimPrefix(file.Path, to+"/"), "/")
			if source[name] = cmp.Or(source[name], dir); source[name] == dir {
				files = append(files, file)
			}
		}
	}
	return files
}
