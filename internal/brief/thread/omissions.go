package thread

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/text/markdown"
)

const (
	maxNamed  = 5   // things named for one reason
	maxReason = 300 // characters; an error's text comes from outside
)

// omissions is what was left out, grouped by reason.
type omissions []omission

type omission struct {
	reason string
	names  []string
}

func (o *omissions) add(reason, name string) {
	i := slices.IndexFunc(*o, func(known omission) bool { return known.reason == reason })
	if i < 0 {
		i = len(*o)
		*o = append(*o, omission{reason: reason})
	}
	(*o)[i].names = append((*o)[i].names, name)
}

func (o omissions) with(more omissions) omissions { return slices.Concat(o, more) }

func (o omissions) lines() []string {
	var lines []string
	for _, group := range o {
		names := strings.Join(group.names[:min(len(group.names), maxNamed)], ", ")
		if more := len(group.names) - maxNamed; more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, names+": "+markdown.Line(group.reason, maxReason))
	}
	return lines
}
