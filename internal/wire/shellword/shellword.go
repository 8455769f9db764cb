// Package shellword writes text as one word of a shell command.
package shellword

import "strings"

// Quote returns text in single quotes, which every POSIX shell reads as that text and nothing else.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
