package workflow

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxCombinations is GitHub's own limit for a matrix.
const maxCombinations = 256

// otherPlatform is a word of a target, such as aarch64-unknown-linux-gnu, that is not the ordinary 64-bit Linux.
var otherPlatform = regexp.MustCompile(`(?i)\b(aarch64|arm(64|v\d\w*)?|i?[3-6]86|musl\w*|wasm\d*|riscv\w*|s390x|(ppc|powerpc|mips|loongarch)\w*|` +
	`android|windows|darwin|apple|(free|net|open)bsd)\b`)

// combination holds one entry of a matrix, by names such as os or config.node.
type combination map[string]string

// combinations expands a matrix as GitHub does. There is always at least one.
func combinations(matrix *yaml.Node) []combination {
	all := []combination{{}}
	axes := map[string]bool{}
	for _, axis := range entries(matrix) {
		if axis.key == "include" || axis.key == "exclude" {
			continue
		}
		axes[axis.key] = true
		var product []combination
		for _, base := range all {
			for _, item := range items(axis.value) {
				if len(product) < maxCombinations {
					product = append(product, base.and(flatten(axis.key, item)))
				}
			}
		}
		all = product
	}
	for _, excluded := range listed(matrix, "exclude") {
		all = slices.DeleteFunc(all, func(c combination) bool { return c.agrees(excluded, axes) })
	}
	if len(axes) == 0 {
		all = nil
	}
	originals := len(all)
	for _, included := range listed(matrix, "include") {
		extended := false
		for i, c := range all[:originals] {
			if c.agrees(included, axes) {
				all[i] = c.and(included)
				extended = true
			}
		}
		if !extended {
			all = append(all, included)
		}
	}
	if len(all) == 0 {
		return []combination{{}}
	}
	return all
}

// listed returns the entries under include or exclude.
func listed(matrix *yaml.Node, key string) []combination {
	var all []combination
	for _, item := range items(field(matrix, key)) {
		c := combination{}
		for _, e := range entries(item) {
			maps.Copy(c, flatten(e.key, e.value))
		}
		if len(c) > 0 && len(all) < maxCombinations {
			all = append(all, c)
		}
	}
	return all
}

// flatten names a value or, if it is a mapping, each of its fields.
func flatten(name string, node *yaml.Node) combination {
	c := combination{name: scalar(node)}
	for _, e := range entries(node) {
		c[name+"."+e.key] = scalar(e.value)
	}
	return c
}

func scalar(node *yaml.Node) string {
	switch {
	case node.Tag == "!!null":
		return ""
	case node.Kind != yaml.ScalarNode || strings.Contains(node.Value, "${{"):
		return unknown
	}
	return node.Value
}

func (c combination) and(more combination) combination {
	joined := maps.Clone(c)
	maps.Copy(joined, more)
	return joined
}

func (c combination) isForOtherPlatform() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c)), otherPlatform.MatchString)
}

// agrees reports whether c has the same value as other on each axis that other names.
func (c combination) agrees(other combination, axes map[string]bool) bool {
	for name, value := range other {
		if axis, _, _ := strings.Cut(name, "."); axes[axis] && c[name] != value {
			return false
		}
	}
	return true
}
