package settings

import (
	"maps"
	"slices"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const gitHubTokenSetting = "github-token"

// Keys holds the models' keys and the GitHub token that were given for a run.
// The zero value holds none.
type Keys struct {
	bySetting map[string]secret.Key
}

// ReadKeys returns the keys in the layers, of which a later one wins. No file can hold a key.
// It is [Resolve] that refuses a key which is malformed.
func ReadKeys(layers ...Layer) Keys {
	keys := Keys{bySetting: map[string]secret.Key{}}
	for _, layer := range layers {
		for _, def := range secretSettings() {
			if layer.has(def.name) {
				keys.bySetting[def.name] = secret.New(layer.text(def.name))
			}
		}
	}
	return keys
}

// GitHub returns the value of github-token, which may be the zero Key.
func (k Keys) GitHub() secret.Key { return k.bySetting[gitHubTokenSetting] }

// Model returns the key that was given at this source, which may be the zero Key.
func (k Keys) Model(source providers.KeySource) secret.Key { return k.bySetting[source.Setting] }

// All returns every key that was given, in no particular order.
func (k Keys) All() []secret.Key { return slices.Collect(maps.Values(k.bySetting)) }

// providers returns the providers for which there is a key.
func (k Keys) providers() []contract.Provider {
	given := func(source providers.KeySource) bool { return !k.Model(source).IsZero() }
	var names []contract.Provider
	for _, provider := range providers.All() {
		if slices.ContainsFunc(provider.KeySources, given) {
			names = append(names, provider.Name)
		}
	}
	return names
}

// secretSettings returns the rows of the table that are keys or tokens. They have no field in Settings.
func secretSettings() []setting {
	row := func(name, variable, help string) setting {
		return setting{name: name, value: keyValue(), variable: variable, notFile: isSecret, help: help + " It never enters the sandbox."}
	}
	rows := []setting{row(gitHubTokenSetting, "GITHUB_TOKEN", "The token that pushes and opens pull requests.")}
	for _, source := range providers.KeySources() {
		rows = append(rows, row(source.Setting, source.Variable, source.Help))
	}
	return rows
}
