package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const byteOrderMark = "\ufeff"

// object is part of an agent's settings file.
type object = map[string]any

func textFile(name, text string) contract.File {
	return contract.File{Path: name, Content: []byte(text)}
}

func jsonFile(name string, settings object) (contract.File, error) {
	content, err := json.MarshalIndent(settings, "", "  ")
	if err != nil {
		return contract.File{}, fmt.Errorf("encoding %s: %w", name, err)
	}
	return contract.File{Path: name, Content: content}, nil
}

func tomlString(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || r == '\x7f' {
			fmt.Fprintf(&quoted, `\u%04X`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

func tomlList(values []string) string {
	var items []string
	for _, value := range values {
		items = append(items, tomlString(value))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func tomlTable(values map[string]string) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		items = append(items, tomlString(key)+" = "+tomlString(values[key]))
	}
	return "{" + strings.Join(items, ", ") + "}"
}
