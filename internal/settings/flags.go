package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// AddFlags defines a flag for each named setting, or with no names for every
// setting but the secrets, which would show in the list of processes. A list is
// a repeated flag, and an empty value sets aside what lower levels gave.
//
// Call the returned function once the flags are parsed. Like FromInputs, it
// returns the whole layer even with an error.
func AddFlags(flags *pflag.FlagSet, names ...string) (layer func() (Layer, error)) {
	values := map[string]*flagValue{}
	for _, def := range table(new(Settings)) {
		if def.secret() || len(names) > 0 && !slices.Contains(names, def.name) {
			continue
		}
		values[def.name] = &flagValue{value: def.value}
		flag := flags.VarPF(values[def.name], def.name, "", flagUsage(def))
		if def.value.kind == kindBool {
			flag.NoOptDefVal = "true"
		}
	}
	return func() (Layer, error) {
		var layer Layer
		for name, v := range values {
			if v.given {
				layer.put(name, "--"+name, slices.Clone(v.entries))
			}
		}
		inherit(layer.values["env"].entries, os.LookupEnv)
		return layer, refusal(layer.store(new(Settings)))
	}
}

// flagValue only collects text, so that all that is wrong can be reported at
// once and pflag never repeats a value that may be secret.
type flagValue struct {
	value   value
	entries []string
	given   bool
}

func (f *flagValue) Type() string   { return f.value.placeholder }
func (f *flagValue) String() string { return strings.Join(f.entries, "\n") }

func (f *flagValue) Set(text string) error {
	f.given = true
	switch kind := f.value.kind; {
	case !kind.isList():
		f.entries = kind.entries(text)
	case kind == kindPairs && text != "": // the value may have several lines
		f.entries = append(f.entries, text)
	default:
		f.entries = append(f.entries, kind.entries(text)...)
	}
	return nil
}

func flagUsage(def setting) string {
	usage := def.summary()
	if def.value.kind.isList() {
		usage += " Repeatable."
	}
	return strings.ReplaceAll(usage, "`", "") // pflag would take a quoted word for the placeholder
}

// summary is the help with the choices and the default, in Markdown.
func (s setting) summary() string {
	text := s.help
	if len(s.value.choices) > 0 {
		text += " One of " + oneOf(quoted(s.value.choices)) + "."
	}
	if s.builtin != "" {
		text += " Default: " + strings.Join(quoted(lines(s.builtin)), ", ") + "."
	}
	return text
}

// FlagHelp describes the flags by group. Those that are not settings come last.
func FlagHelp(flags *pflag.FlagSet) string {
	var sections []string
	listed := map[string]bool{}
	section := func(title string, names []string) {
		set := pflag.NewFlagSet(title, pflag.ContinueOnError)
		set.SortFlags = false
		for _, name := range names {
			if flag := flags.Lookup(name); flag != nil && !listed[name] {
				set.AddFlag(flag)
				listed[name] = true
			}
		}
		if set.HasAvailableFlags() {
			sections = append(sections, fmt.Sprintf("%s:\n%s", title, set.FlagUsagesWrapped(100)))
		}
	}
	for _, g := range groups(new(Settings)) {
		var names []string
		for _, def := range g.settings {
			names = append(names, def.name)
		}
		section(g.name, names)
	}
	var all []string
	flags.VisitAll(func(flag *pflag.Flag) { all = append(all, flag.Name) })
	section("Other", all)
	return strings.Join(sections, "\n")
}
