package index

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"
)

// yamlTypeError matches the YAML library's words for a value of the wrong type, which name Go's types.
var yamlTypeError = regexp.MustCompile(`^(line \d+): cannot unmarshal`)

// JSON decodes a file that may have comments and trailing commas. Like the other decoders, it reports whether
// the file is there and is well formed, and leaves out a value whose type is not the expected one.
func (x *Index) JSON(name string, into any) bool {
	return x.decode(name, "JSON", func(data []byte) error {
		standard, err := hujson.Standardize(append(data, '\n'))
		if err == nil {
			x.decodeJSON(name, standard, into)
		}
		return err
	})
}

// decodeJSON decodes well-formed JSON, and lists its first value of the wrong type as skipped. An object or an array
// under a key is not listed: manifests allow many such forms, as in Cargo's rust-version.workspace, that say nothing of use.
func (x *Index) decodeJSON(name string, data []byte, into any) {
	wrong, found := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, into))
	switch {
	case !found:
	case wrong.Field == "":
		x.Skip("the content of "+name, "it is not a JSON object")
	case wrong.Value == "object" || wrong.Value == "array":
	case wrong.Type.Kind() == reflect.String:
		x.Skip("a value of `"+strings.ToLower(wrong.Field)+"` in "+name, "it is not a string; put it in quotes")
	default:
		x.Skip("a value of `"+strings.ToLower(wrong.Field)+"` in "+name, "a list or a group of keys belongs there")
	}
}

// YAML decodes a file.
func (x *Index) YAML(name string, into any) bool {
	return x.decode(name, "YAML", func(data []byte) error {
		var document yaml.Node
		err := yaml.Unmarshal(data, &document)
		if err == nil {
			x.YAMLNode(name, &document, into)
		}
		return err
	})
}

// YAMLNode decodes a part of the named file. It lists each value that it must leave out as skipped, and decodes the others.
func (x *Index) YAMLNode(name string, node *yaml.Node, into any) {
	err := node.Decode(into)
	if err == nil {
		return
	}
	problems := []string{err.Error()}
	if wrong, found := errors.AsType[*yaml.TypeError](err); found {
		problems = wrong.Errors
	}
	for _, problem := range problems {
		match := yamlTypeError.FindStringSubmatch(problem)
		switch {
		case match == nil:
			x.Skip("a part of "+name, fmt.Sprintf("it is not valid YAML (%.120s)", problem))
		case strings.Contains(problem, "`${{"):
			x.Skip(match[1]+" of "+name, "it has an expression that only CI can work out")
		default:
			x.Skip(match[1]+" of "+name, "its value is not of the type that belongs there")
		}
	}
}

// TOML decodes a file by the json tags of into, since the JSON decoder goes on past a value of another type.
func (x *Index) TOML(name string, into any) bool {
	return x.decode(name, "TOML", func(data []byte) error {
		var document map[string]any
		if err := toml.Unmarshal(data, &document); err != nil {
			return err
		}
		converted, err := json.Marshal(document)
		if err == nil {
			x.decodeJSON(name, converted, into)
		}
		return err
	})
}

// XML decodes a file.
func (x *Index) XML(name string, into any) bool {
	return x.decode(name, "XML", func(data []byte) error {
		decoder := xml.NewDecoder(bytes.NewReader(data))
		decoder.Entity = xml.HTMLEntity
		// The text is UTF-8 by now, whatever it declares.
		decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
		return decoder.Decode(into)
	})
}

// INI returns a file's sections, of which there are none if it is missing or malformed.
func (x *Index) INI(name string) *ini.File {
	file := ini.Empty(ini.LoadOptions{
		AllowPythonMultilineValues: true,
		SkipUnrecognizableLines:    true,
		SpaceBeforeInlineComment:   true,
		KeyValueDelimiters:         "=",
	})
	x.decode(name, "INI", func(data []byte) error { return file.Append(data) })
	return file
}

func (x *Index) decode(name, format string, decode func(data []byte) error) bool {
	text := x.Text(name)
	if strings.TrimSpace(text) == "" {
		return x.Has(name)
	}
	// Each decoding counts as a reading, since one file may be decoded for each member of a workspace.
	if x.bytesRead += len(text); x.bytesRead >= maxBytesRead && x.isSpent() {
		return false
	}
	err := decode([]byte(text))
	if err != nil {
		x.Skip(name, fmt.Sprintf("it is not valid %s (%.120s)", format, strings.Join(strings.Fields(err.Error()), " ")))
	}
	return err == nil
}
