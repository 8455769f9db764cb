package version

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/glovebox/glovebox/internal/wire/tools"
)

// late is a number higher than that of any real release.
const late = "999"

var (
	mentioned  = regexp.MustCompile(`\d{1,6}(?:\.\d{1,6}){0,2}`)
	lowerBound = regexp.MustCompile(`(?:>=?|\^|~)\s*v?(\d{1,6}(?:\.\d{1,6}){0,2})`)
	// compatible is Python's ~= and Ruby's ~> with two numbers, which is what npm writes with a caret.
	compatible = regexp.MustCompile(`~[=>]\s*(\d+\.\d+)($|[^.\d])`)
	or         = regexp.MustCompile(`\|+`)
	operators  = strings.NewReplacer("~=", "~", "~>", "~", "===", "=", "==", "=")
)

func isRange(text string) bool {
	return strings.ContainsAny(text, "<>^~|=") || strings.Contains(text, " - ")
}

// inNPMSyntax rewrites the operators of Python, Ruby and Composer as npm's.
func inNPMSyntax(text string) string {
	text = operators.Replace(compatible.ReplaceAllString(text, "^$1$2"))
	return or.ReplaceAllString(text, "||")
}

// parseRange returns a minimum for a range with no upper bound, and otherwise a series inside the range.
func parseRange(tool tools.Tool, text string) tools.Request {
	text = inNPMSyntax(text)
	whole, err := semver.NewConstraint(text)
	if err != nil {
		return tools.Request{Name: tool.Name}
	}
	// There is no Python 4 or Go 2, so a bound at the next major version is none.
	future := late
	if tool.SeriesParts > 1 && tool.Name != tools.DotNet {
		future = Prefix(tool.Default, 1)
	}
	for alternative := range strings.SplitSeq(text, "||") {
		constraint, err := semver.NewConstraint(alternative)
		if err != nil || !allowsSeries(constraint, future) {
			continue
		}
		bound := lowerBound.FindStringSubmatch(alternative)
		switch {
		case bound == nil:
			return tools.Request{Name: tool.Name}
		case Before(tool.Default, bound[1]) && allowsSeries(whole, tool.Default): // as in ^22 || >=26
			return tools.Request{Name: tool.Name, Version: tool.Default}
		}
		return Minimum(tool.Name, bound[1])
	}
	return tools.Request{Name: tool.Name, Version: seriesInside(tool, whole, mentioned.FindAllString(text, -1))}
}

// seriesInside returns the series in a range that is nearest to the default. The bounds tell which ones to try.
func seriesInside(tool tools.Tool, constraint *semver.Constraints, bounds []string) string {
	if allowsSeries(constraint, tool.Default) {
		return tool.Default
	}
	var allowed []string
	for _, bound := range bounds {
		series := Prefix(bound, tool.SeriesParts)
		for _, candidate := range []string{series, earlier(series, 1), earlier(series, 2)} {
			if tools.IsVersion(candidate) && allowsSeries(constraint, candidate) {
				allowed = append(allowed, candidate)
			}
		}
	}
	lasting := slices.DeleteFunc(slices.Clone(allowed), func(series string) bool { return isShortLived(tool.Name, series) })
	if len(lasting) > 0 {
		allowed = lasting
	}
	slices.SortFunc(allowed, Compare)
	if i := slices.IndexFunc(allowed, func(series string) bool { return Compare(series, tool.Default) > 0 }); i >= 0 {
		return allowed[i]
	}
	if len(allowed) > 0 {
		return allowed[len(allowed)-1]
	}
	// The range is narrower than a series.
	for _, bound := range bounds {
		if allowsSeries(constraint, Prefix(bound, 2)) {
			return Prefix(bound, 2)
		}
		if allowsSeries(constraint, bound) {
			return bound
		}
	}
	return ""
}

// allowsSeries reports whether the newest release of a series is in a range.
func allowsSeries(constraint *semver.Constraints, series string) bool {
	newest, err := semver.NewVersion(Prefix(series+"."+late+"."+late, 3))
	return err == nil && constraint.Check(newest)
}

// earlier returns the series that is some steps before another.
func earlier(series string, steps int) string {
	parts := numbers(series)
	return series[:strings.LastIndex(series, ".")+1] + fmt.Sprint(parts[len(parts)-1]-steps)
}
