package workflow

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// These types mirror the files of GitHub Actions. A value that has several forms is kept as a node.

type workflowFile struct {
	On       yaml.Node
	Env      map[string]string
	Defaults defaults
	Jobs     yaml.Node

	// These two are found out when the file is read.
	isWellFormed bool
	runsGlovebox bool
}

type defaults struct {
	Run struct {
		Shell string
		Dir   string `yaml:"working-directory"`
	}
}

type jobSyntax struct {
	If              string
	RunsOn          yaml.Node `yaml:"runs-on"`
	Environment     yaml.Node
	Container       yaml.Node
	Services        yaml.Node
	ContinueOnError string `yaml:"continue-on-error"`
	Strategy        struct{ Matrix yaml.Node }
	Env             map[string]string
	Defaults        defaults
	Steps           []stepSyntax
	Uses            string
	With            map[string]string
}

type stepSyntax struct {
	Name            string
	If              string
	Uses            string
	Run             string
	Shell           string
	Dir             string `yaml:"working-directory"`
	ContinueOnError string `yaml:"continue-on-error"`
	With            map[string]string
	Env             map[string]string
}

type actionFile struct {
	Inputs inputs
	Runs   struct{ Steps []stepSyntax }
}

type inputs map[string]struct{ Default string }

// keyword returns a word such as an event's name or "true" in lower case and without space around it.
func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// entry is a key of a mapping with its value.
type entry struct {
	key   string
	value *yaml.Node
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries lists a mapping in the file's order. Anything else has none.
func entries(node *yaml.Node) []entry {
	node = resolveAlias(node)
	var all []entry
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		all = append(all, entry{key: node.Content[i].Value, value: resolveAlias(node.Content[i+1])})
	}
	return all
}

// field returns a mapping's value for a key, or an empty node.
func field(node *yaml.Node, key string) *yaml.Node {
	for _, e := range entries(node) {
		if e.key == key {
			return e.value
		}
	}
	return &yaml.Node{}
}

// items lists a sequence. Any other value is a list of one.
func items(node *yaml.Node) []*yaml.Node {
	node = resolveAlias(node)
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	var all []*yaml.Node
	for _, item := range node.Content {
		all = append(all, resolveAlias(item))
	}
	return all
}
