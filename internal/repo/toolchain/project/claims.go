package project

import (
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// Strength says how much a claim about a version counts.
type Strength int

// A later strength beats an earlier one.
const (
	// Bound is a minimum or a range, or what a lock file's format implies.
	Bound Strength = iota
	Devcontainer
	CI
	Pin
)

// Claim is what one file says about a tool's version.
type Claim struct {
	tools.Request
	// Text is the version as the file spells it. It is empty if the file says nothing.
	Text     string
	Source   string
	Strength Strength
}

// NewClaim reads a version, an alias or a range that the file source gives for a tool.
func NewClaim(source, tool, text string, strength Strength) Claim {
	return Claim{Request: version.Parse(tool, text), Text: text, Source: source, Strength: strength}
}

// pin is the claim of a file that chooses a version. If it only gives a minimum, it is a bound.
func pin(source, tool, text string) Claim {
	claim := NewClaim(source, tool, text, Pin)
	if claim.Minimum {
		claim.Strength = Bound
	}
	return claim
}

// bound is the claim of a file that gives a range.
func bound(source, tool, text string) Claim {
	return NewClaim(source, tool, text, Bound)
}

// minimum is the claim of a file that gives the oldest version that works.
func minimum(source, tool, text string) Claim {
	return Claim{Request: version.Minimum(tool, text), Text: text, Source: source, Strength: Bound}
}
