package agent

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/glovebox/glovebox/internal/contract"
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

// slashCommand splits a prompt of the form "/name arguments".
func slashCommand(prompt string) (name, arguments string, ok bool) {
	text, ok := strings.CutPrefix(trimPrompt(prompt), "/")
	if !ok {
		return "", "", false
	}
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:]), true
	}
	return text, "", true
}

func trimPrompt(prompt string) string {
	return strings.TrimSpace(strings.TrimPrefix(prompt, byteOrderMark))
}

// plainPrompt keeps an agent from reading a prompt as one of its own commands.
func plainPrompt(prompt string) string {
	if _, _, ok := slashCommand(prompt); ok {
		return "The request is:\n\n" + prompt
	}
	return prompt
}

func hasFile(files []contract.File, name string) bool {
	return slices.ContainsFunc(files, func(f contract.File) bool { return f.Path == name })
}

func hasSkill(files []contract.File, dir, name string) bool {
	return hasFile(files, dir+"/"+name+"/SKILL.md")
}

// hasCommand knows that /git:commit is the file git/commit.
func hasCommand(files []contract.File, dir, name, extension string) bool {
	return hasFile(files, dir+"/"+strings.ReplaceAll(name, ":", "/")+extension)
}
