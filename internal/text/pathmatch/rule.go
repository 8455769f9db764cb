package pathmatch

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// rule is one pattern.
type rule struct {
	pattern string // as written
	glob    string // without the marks that the fields below record
	literal string // what every match of glob starts with
	ending  string // what every match of glob ends with
	plain   bool   // glob has no wildcard, so literal is its only match

	negated     bool // the pattern starts with !
	anchored    bool // it matches only from the root
	foldersOnly bool
}

var windowsSeparator = regexp.MustCompile(`(^|[^\\])\\([\pL\d.]|\*\*)`)

func parseRule(pattern string) (rule, error) {
	glob, negated := strings.CutPrefix(pattern, "!")
	glob = strings.TrimSpace(glob)
	switch {
	case glob == "":
		return rule{}, fmt.Errorf("pattern %q takes nothing back: write a pattern after the mark", pattern)
	case windowsSeparator.MatchString(glob):
		return rule{}, fmt.Errorf("pattern %#q has a backslash: write / between folders", pattern)
	case slices.Contains(strings.Split(glob, "/"), ".."):
		return rule{}, fmt.Errorf("pattern %q has a .. in it: write the path from the repository's root", pattern)
	case !doublestar.ValidatePattern(glob):
		return rule{}, fmt.Errorf(`pattern %q has an unmatched bracket, brace or backslash: close it, or put \ before it`, pattern)
	}
	r := rule{
		pattern:     pattern,
		negated:     negated,
		anchored:    strings.Contains(strings.TrimSuffix(glob, "/"), "/"),
		foldersOnly: strings.HasSuffix(glob, "/"),
		glob:        path.Clean("/" + glob)[1:],
	}
	if r.glob == "" { // the root itself
		r.glob = "**"
		r.foldersOnly = false
	}
	// To doublestar, docs/** also matches a file named docs.
	if folder, ok := strings.CutSuffix(r.glob, "/**"); ok && folder != "**" {
		r.glob = folder
		r.foldersOnly = true
	}
	r.literal, r.plain = literalPrefix(r.glob)
	r.ending = strings.TrimPrefix(r.glob[strings.LastIndexAny(r.glob, `*?]}\`)+1:], "/")
	return r, nil
}

// literalPrefix returns glob up to its first wildcard, and whether that is all of it.
func literalPrefix(glob string) (string, bool) {
	var literal []byte
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*', '?', '[', '{':
			return string(literal), false
		case '\\':
			i = min(i+1, len(glob)-1)
		}
		literal = append(literal, glob[i])
	}
	return string(literal), true
}

// covers reports whether the rule matches name or one of the folders above it.
func (r rule) covers(name string) bool {
	// Most paths are ruled out here, at a fraction of the cost of a glob.
	if !strings.Contains(name, r.literal) || !strings.Contains(name, r.ending) {
		return false
	}
	for start := 0; start < len(name); {
		segment, _, isFolder := strings.Cut(name[start:], "/")
		end := start + len(segment)
		if r.anchored {
			segment = name[:end]
		}
		if (isFolder || !r.foldersOnly) && r.matches(segment) {
			return true
		}
		start = end + 1
	}
	return false
}

func (r rule) matches(name string) bool {
	if r.plain {
		return name == r.literal
	}
	return doublestar.MatchUnvalidated(r.glob, name)
}

// fixedPath is the deepest path that an anchored rule spells out, with a slash at
// its end if it must be a folder.
func (r rule) fixedPath() string {
	switch {
	case !r.plain:
		return r.literal[:strings.LastIndexByte(r.literal, '/')+1]
	case r.foldersOnly:
		return r.literal + "/"
	default:
		return r.literal
	}
}

// undoneBy reports whether a later rule takes back all that r covers.
func (r rule) undoneBy(later rule) bool {
	isSamePattern := later.anchored && later.glob == r.glob
	return later.negated && (later.covers(r.fixedPath()) || isSamePattern)
}
