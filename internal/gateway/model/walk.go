package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxNesting = 64
	maxKeys    = 1000 // in one object
)

// path is the keys that lead to a value, in lower case and without underscores,
// so that a rule holds for every spelling that some provider takes. Arrays add
// nothing to it: Gemini takes a lone value for a list.
type path []string

// endsIn reports whether the path ends with one of the dotted suffixes.
func (p path) endsIn(suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool {
		rest := len(p) - strings.Count(suffix, ".") - 1
		if rest < 0 {
			return false
		}
		for key := range strings.SplitSeq(suffix, ".") {
			if p[rest] != key {
				return false
			}
			rest++
		}
		return true
	})
}

// is reports whether the path is one of the top-level keys.
func (p path) is(keys ...string) bool { return len(p) == 1 && slices.Contains(keys, p[0]) }

// foldKey returns a key as a path has it. Going through upper case also folds letters such as "ſ", which some parsers take for "s".
func foldKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.ToUpper(key)), "_", "")
}

// walker visits each value of a JSON object without building a tree. It refuses
// what two parsers could read differently.
type walker struct {
	// skip reports whether the value at a path, with all that it contains, is left unvisited.
	skip func(path) bool
	// visit gets each other value. An object comes as json.Delim('{') before its members, and an empty array as null.
	visit func(path, json.Token) error
	json  *json.Decoder
}

func (w walker) walk(body []byte) error {
	if !utf8.Valid(body) || !json.Valid(body) {
		return errors.New("the body is not valid JSON in UTF-8")
	}
	w.json = json.NewDecoder(bytes.NewReader(body))
	w.json.UseNumber()
	if first, _ := w.json.Token(); first != json.Delim('{') {
		return errors.New("the body is not a JSON object")
	}
	return w.members(make(path, 0, maxNesting+1), 1)
}

func (w walker) value(p path, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("the body is nested more than %d deep", maxNesting)
	}
	token, err := w.json.Token()
	if err != nil {
		return err
	}
	if token == json.Delim('[') {
		return w.elements(p, depth+1)
	}
	if err := w.visit(p, token); err != nil {
		return err
	}
	if token == json.Delim('{') {
		return w.members(p, depth+1)
	}
	return nil
}

func (w walker) elements(p path, depth int) error {
	if !w.json.More() {
		if err := w.visit(p, nil); err != nil {
			return err
		}
	}
	for w.json.More() {
		if err := w.value(p, depth); err != nil {
			return err
		}
	}
	_, err := w.json.Token()
	return err
}

func (w walker) members(p path, depth int) error {
	seen := map[string]bool{}
	for w.json.More() {
		token, err := w.json.Token()
		if err != nil {
			return err
		}
		written, _ := token.(string)
		key := foldKey(written)
		switch {
		case seen[key]:
			return fmt.Errorf("an object has the key %.60q twice", written)
		case len(seen) == maxKeys:
			return fmt.Errorf("an object has more than %d keys", maxKeys)
		}
		seen[key] = true
		if member := append(p, key); w.skip(member) {
			err = w.json.Decode(new(json.RawMessage))
		} else {
			err = w.value(member, depth)
		}
		if err != nil {
			return err
		}
	}
	_, err := w.json.Token()
	return err
}
