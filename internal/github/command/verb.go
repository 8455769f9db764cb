package command

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

var (
	// verbWord finds a line's first word, whatever marks surround it. The word also ends where
	// another script begins, since Chinese and Japanese put no space there.
	verbWord = regexp.MustCompile(`^[^\pL\pN]*((?i:fix-ci)|[\p{Latin}\p{Nd}]+)`)
	// fileName matches a word such as plan.md. The endings are listed so that "ask.why" is not one.
	fileName = regexp.MustCompile(`^[A-Za-z]+(?:[-_./][A-Za-z0-9]+)*\.(?:` +
		`md|mdx|rst|txt|json|ya?ml|toml|xml|csv|html|s?css|sql|sh|tf|` +
		`go|[cm]?[jt]sx?|vue|svelte|py|rb|rs|java|kt|swift|php|cs|c|h|[ch]pp)\b`)
	// afterVerb matches the marks that belong to a verb: all of them if a space follows. Otherwise it
	// stops after the first punctuation mark, so that the quotes in `ask:"why"` stay with the question.
	afterVerb = regexp.MustCompile(`^[^\pL\pN\s\pZ]*(?:[\s\pZ]|$)|^[*_\p{Pe}\p{Pf}]*(?:\.+|[` + punctuation + `])?`)
)

// cutVerb returns a line's first word in lower case, and the text after it. The word need not be a
// known kind, and is empty if the line starts with a file's name.
//
// A line that is not recognised becomes a request, which may push. So where a word could be
// either a verb or the start of a name, as in "ask-why", it is taken for the verb.
func cutVerb(line string) (verb Kind, rest string) {
	match := verbWord.FindStringSubmatchIndex(line)
	if match == nil {
		return "", line
	}
	start, end := match[2], match[3]
	if fileName.MatchString(line[start:]) {
		return "", line
	}
	word := strings.ToLower(width.Fold.String(line[start:end]))
	rest = line[end:]
	rest = strings.TrimPrefix(rest, afterVerb.FindString(rest))
	return Kind(word), strings.TrimSpace(rest)
}

// findTask returns the task that text names, whatever marks surround the name.
func findTask(tasks []string, text string) (task string, found bool) {
	// A name can end in a hyphen or an underscore, so an exact match comes first.
	for _, trim := range []func(string) string{unquote, trimMarks} {
		for _, task := range tasks {
			if strings.EqualFold(trim(task), trim(width.Fold.String(text))) {
				return task, true
			}
		}
	}
	return "", false
}

// trimMarks removes all but letters and digits from both ends of text.
func trimMarks(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}
