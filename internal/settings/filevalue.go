package settings

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is one entry of a value in the file.
type entry struct {
	text string
	line int
}

// readValue returns a setting's entries, having tried each so that a problem names its own line.
func (r *reader) readValue(def setting, node *yaml.Node) []string {
	entries := r.entries(def, node)
	if len(entries) > maxEntries {
		r.refuse(node.Line, "%s: has %d entries and the limit is %d: give fewer", def.name, len(entries), maxEntries)
		return nil
	}
	var texts []string
	for _, e := range entries {
		err := def.value.add(e.text)
		if err == nil && def.value.checkInFile != nil {
			err = def.value.checkInFile(e.text)
		}
		if err != nil {
			r.refuse(e.line, "%s: %v", def.name, err)
		}
		texts = append(texts, e.text)
	}
	return texts
}

func (r *reader) entries(def setting, node *yaml.Node) []entry {
	var entries []entry
	switch k := def.value.kind; {
	case node.Kind == yaml.SequenceNode && k.isList():
		for _, item := range node.Content {
			if text := clean(r.text(def.name, target(item))); text != "" {
				entries = append(entries, entry{text, item.Line})
			}
		}
	case node.Kind == yaml.MappingNode && k == kindPairs:
		for _, p := range r.pairs(node, def.name, strings.TrimSpace) {
			entries = append(entries, entry{p.name + "=" + r.text(def.name, p.value), p.key.Line})
		}
	case node.Kind == yaml.MappingNode && k == kindDocument:
		entries = r.jsonEntry(def.name, node)
	default:
		for _, text := range k.entries(r.text(def.name, node)) {
			entries = append(entries, entry{text, node.Line})
		}
	}
	return entries
}

var issueNumber = regexp.MustCompile(`^#\d`)

// text returns a scalar as it was written, whatever type YAML would give it,
// and refuses those that YAML would silently read as something else.
func (r *reader) text(name string, node *yaml.Node) string {
	switch {
	case node.Kind == yaml.SequenceNode:
		r.refuse(node.Line, "%s: found a list where one value belongs: give one, in quotes if it starts with [", name)
	case node.Kind == yaml.MappingNode:
		r.refuse(node.Line, `%s: found keys where a value belongs: check the indentation, and put quotes around text that has ": " or starts with {`, name)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		r.refuse(node.Line, "%s: YAML reads %s as a tag: put quotes around a value that starts with an exclamation mark", name, node.Tag)
	case node.Style == 0 && issueNumber.MatchString(node.LineComment):
		r.refuse(node.Line, "%s: YAML drops %q as a comment: put quotes around the value, or a space after # if it is one", name, node.LineComment)
	case !isNull(node):
		return node.Value
	}
	return ""
}

// jsonEntry turns a mapping into the JSON that it stands for.
func (r *reader) jsonEntry(name string, node *yaml.Node) []entry {
	var document map[string]any
	var data []byte
	err := node.Decode(&document)
	if err == nil {
		data, err = json.Marshal(document)
	}
	if err != nil {
		r.refuse(node.Line, "%s: cannot be read as JSON (%s): give each key once, as text", name, strings.Join(strings.Fields(err.Error()), " "))
		return nil
	}
	return []entry{{string(data), node.Line}}
}
