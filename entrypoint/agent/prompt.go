package agent

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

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

// skillPrompt expands "/name arguments" if name is one of the installed skills,
// and makes any other prompt plain. Asked for a skill by name, an agent might
// take the work tree's copy.
func skillPrompt(prompt string, installed []contract.File, site Site) string {
	name, arguments, ok := slashCommand(prompt)
	for _, file := range installed {
		if ok && strings.HasSuffix(file.Path, "/skills/"+name+"/"+skillFile) {
			dir := path.Join(site.Home, path.Dir(file.Path))
			return fmt.Sprintf("Follow this skill, whose files are in %s.\n\n<skill>\n%s\n</skill>\n\n%s", dir, file.Content, arguments)
		}
	}
	return plainPrompt(prompt)
}
