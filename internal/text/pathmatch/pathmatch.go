// Package pathmatch matches repository paths against lists of patterns in the
// manner of .gitignore.
//
// A pattern with no slash, or only one at its end, matches a name at any depth;
// any other is anchored at the root. A slash at the end matches folders only. A
// matched folder covers all below it. The last pattern that matches decides,
// and one that starts with ! takes the path back: unlike in .gitignore, also
// from inside a matched folder.
package pathmatch

import (
	"errors"
	"slices"
	"strings"
)

// List is a compiled list of patterns, safe for concurrent use. The zero value
// matches nothing.
type List struct {
	rules []rule
	fold  bool
}

// Compile reads patterns, skipping blank ones and # comments. Its error names
// every pattern that is wrong.
func Compile(patterns []string) (List, error) {
	var list List
	var problems []error
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		if pattern == "" || pattern[0] == '#' {
			continue
		}
		r, err := parseRule(pattern)
		list.rules = append(list.rules, r)
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return List{}, err
	}
	return list, nil
}

// Empty reports whether the list has no patterns.
func (l List) Empty() bool { return len(l.rules) == 0 }

// Fold returns the same list, ignoring letter case.
func (l List) Fold() List {
	rules := slices.Clone(l.rules)
	for i, r := range rules {
		rules[i].glob = foldCase(r.glob)
		rules[i].literal = foldCase(r.literal)
		rules[i].ending = foldCase(r.ending)
	}
	return List{rules: rules, fold: true}
}

// Match reports whether the list covers path, and by which pattern, as it was
// written. The path is clean, slash-separated and relative to the root. It
// names a file or link unless it ends with a slash.
func (l List) Match(path string) (pattern string, ok bool) {
	if l.fold {
		path = foldCase(path)
	}
	for _, r := range slices.Backward(l.rules) {
		if !r.covers(path) {
			continue
		}
		if r.negated {
			break
		}
		return r.pattern, true
	}
	return "", false
}

// MayMatchUnder reports whether an anchored pattern spells out a place below
// dir, so that a link put in place of dir would decide what that place holds.
// A pattern that a later one takes back whole does not count.
func (l List) MayMatchUnder(dir string) (pattern string, ok bool) {
	if l.fold {
		dir = foldCase(dir)
	}
	dir = strings.TrimSuffix(dir, "/") + "/"
	for i, r := range slices.Backward(l.rules) {
		if !r.anchored || r.negated || !strings.HasPrefix(r.fixedPath(), dir) {
			continue
		}
		if !slices.ContainsFunc(l.rules[i+1:], r.undoneBy) {
			return r.pattern, true
		}
	}
	return "", false
}

// foldCase returns s in lower case. It goes by way of upper case, so that letters with two lower-case forms, such
// as s and ſ, come out the same.
func foldCase(s string) string { return strings.ToLower(strings.ToUpper(s)) }
