// Package environ builds the environment of the container's processes, and the
// files in home that go with it, so that an image's tools work for a user who
// can write nowhere else and reach nothing but a proxy.
package environ

import (
	"maps"
	"slices"
	"strings"
)

// Env is a set of environment variables, by name.
type Env map[string]string

// Parse reads NAME=value entries. Of two with one name, the later wins.
func Parse(entries []string) Env { return Env{}.With(entries...) }

// With returns a copy of e in which those NAME=value entries are set.
func (e Env) With(entries ...string) Env {
	env := make(Env, len(e)+len(entries))
	maps.Copy(env, e)
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// Without returns a copy of e that lacks those variables.
func (e Env) Without(names ...string) Env {
	env := e.With()
	for _, name := range names {
		delete(env, name)
	}
	return env
}

// List returns NAME=value entries, in order.
func (e Env) List() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}
