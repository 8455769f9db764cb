package inspect

import (
	"path"
	"slices"
	"strings"
)

// programOf returns the usual name of a program, so that ./node_modules/.bin/jest and jest@29 are both jest.
func programOf(word string) string {
	name := path.Base(word)
	if at := strings.LastIndex(name, "@"); at > 0 {
		name = name[:at]
	}
	if pythonName.MatchString(name) {
		return strings.TrimRight(name, "0123456789.")
	}
	return name
}

// operands returns the arguments that are no options. The named options take a value.
func operands(args []string, withValue ...string) []string {
	var found []string
	for i := 0; i < len(args); i++ {
		switch {
		case slices.Contains(withValue, args[i]):
			i++
		case !strings.HasPrefix(args[i], "-"):
			found = append(found, args[i])
		}
	}
	return found
}

// flagValue returns the value of the first of the named options that is given.
func flagValue(args []string, names ...string) string { return first(flagValues(args, names...)) }

// flagValues returns the value of each of the named options that is given.
func flagValues(args []string, names ...string) []string {
	var values []string
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name) && value != "false"
	})
}

func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}
