package checkout

import (
	"maps"
	"slices"
)

// Given lists the files and links that the first sandbox got, and the tracked ones that it did not.
func (c *Checkout) Given() []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(c.given)), maps.Keys(c.tracked))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// AsIn returns a view of the checkout for which the run began with a tree's
// files, whatever the folder has now.
func (c *Checkout) AsIn(tree string) *Checkout {
	then := *c
	then.Head, then.pinned = tree, true
	return &then
}
