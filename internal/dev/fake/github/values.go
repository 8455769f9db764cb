package fakegithub

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

func nodeID(id int64) string { return fmt.Sprint("N_", id) }

// stamp returns nil for the zero time, so that it is rendered as null.
func stamp(t time.Time) *github.Timestamp { return optional(github.Timestamp{Time: t}) }

// optional returns nil for a zero value, so that it is rendered as null.
func optional[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// hasName ignores letter case, as GitHub does for logins and labels.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func hasNames(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !hasName(names, name) })
}

// union appends each name of more that names lacks.
func union(names, more []string) []string {
	for _, name := range more {
		if !hasName(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// stateName returns the API's word for the state of an issue or a pull request.
func stateName(closed bool) string {
	if closed {
		return "closed"
	}
	return "open"
}
