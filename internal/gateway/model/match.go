package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// matchesAny reports whether s is one of the patterns. A pattern's final "*" stands for any ending.
func matchesAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if prefix, hasWildcard := strings.CutSuffix(pattern, "*"); hasWildcard {
			return strings.HasPrefix(s, prefix)
		}
		return s == pattern
	})
}

// isOtherThan reports whether value is neither null nor a string that matches one of the patterns.
func isOtherThan(value json.Token, patterns ...string) bool {
	text, _ := value.(string)
	return value != nil && !matchesAny(patterns, text)
}
