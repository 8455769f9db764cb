package agent

import (
	"encoding/json"
	"fmt"

	"github.com/glovebox/glovebox/internal/contract"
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
