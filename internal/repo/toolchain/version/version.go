// Package version understands the many ways in which people write a tool's version.
package version

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"github.com/glovebox/glovebox/internal/wire/tools"
)

const (
	// maxLength is far more than any real version or range has.
	maxLength = 200
	// nodeLTS is the least that "the newest Node" or "the newest LTS" can mean.
	nodeLTS = "24"
)

var (
	// release is a version with an optional vendor before it and anything after it, as in temurin-21.0.2+13.
	release = regexp.MustCompile(`^(?:[a-z][a-z0-9_]*[-@])*?[a-z]*?(\d+(?:\.\d+){0,2})(?:$|[^\d])`)
	vendor  = regexp.MustCompile(`^(?:[a-z][a-z0-9_]*[-@])+(\d)`)
	// stable is a version of the usual implementation that is written with numbers.
	stable      = regexp.MustCompile(`^[v^~>= ]*\d+(\.(\d+|x|\*))*$`)
	rustChannel = regexp.MustCompile(`^(nightly|beta)(-\d{4}-\d\d-\d\d)?`)
	// otherRuntime has version numbers of its own, which say nothing of the language's.
	otherRuntime = regexp.MustCompile(`^(jruby|truffleruby|mruby|graalpy|miniconda|anaconda|miniforge|mambaforge|iojs|ref:|path:)`)
	openChoice   = regexp.MustCompile(`^(|system|os-provided|none|default|current|latest|lts|master|oldstable|stable(-.*)?|[x*]|v?\d(\.[x*])*)$`)
	// deferredChoice leaves the choice to a file that is read anyway: Gradle's wrapper, or one such as .ruby-version.
	deferredChoice = regexp.MustCompile(`^(wrapper|\.[a-z]+-versions?|mise\.toml)$`)
	// pythonRelease rules out the number in the name of a virtual environment, such as web2, which pyenv also takes.
	pythonRelease = regexp.MustCompile(`^[23]\.`)
	ltsPrefix     = regexp.MustCompile(`^lts[/-]`)
	nodeNames     = map[string]string{
		"argon": "4", "boron": "6", "carbon": "8", "dubnium": "10", "erbium": "12", "fermium": "14",
		"gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24",
	}
)

// Parse reads a version, an alias or a range. The request has no version if the text leaves the choice open,
// as "stable" does, or cannot be understood.
func Parse(tool, text string) tools.Request {
	text = normalize(text)
	request := tools.Request{Name: tool}
	entry, known := tools.Find(tool)
	switch {
	case !known || len(text) > maxLength || otherRuntime.MatchString(text):
	case tool == tools.Rust && rustChannel.MatchString(text):
		request.Version = rustChannel.FindString(text)
	case tool == tools.Yarn && text == "berry":
		request.Version = "4"
	case tool == tools.Node && nodeNames[ltsPrefix.ReplaceAllString(text, "")] != "":
		request.Version = nodeNames[ltsPrefix.ReplaceAllString(text, "")]
	case tool == tools.Node && slices.Contains([]string{"lts", "lts/*", "latest", "current", "node", "stable"}, text):
		request.Version = nodeLTS
		request.Minimum = true
	case isRange(text):
		return parseRange(entry, text)
	default:
		request.Version = numbersOf(entry, text)
	}
	return request
}

// LeavesOpen reports whether a text from which Parse takes no version is meant that way, as "system", "3.x" and ">=3" are.
func LeavesOpen(text string) bool {
	text = normalize(text)
	if isRange(text) && len(text) <= maxLength {
		_, err := semver.NewConstraint(inNPMSyntax(text))
		return err == nil
	}
	return openChoice.MatchString(text) || deferredChoice.MatchString(text)
}

// normalize removes what makes no difference to a version: letter case, quotes and space around it,
// and the words with which mise and asdf ask for the newest release of a series.
func normalize(text string) string {
	text = strings.TrimFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' })
	return strings.TrimPrefix(strings.TrimPrefix(text, "prefix:"), "latest:")
}

// Minimum reads a version that a later one may stand in for.
func Minimum(tool, text string) tools.Request {
	request := Parse(tool, text)
	request.Minimum = tools.IsVersion(request.Version)
	return request
}

func numbersOf(tool tools.Tool, text string) string {
	if !strings.HasPrefix(text, "pypy") || strings.HasPrefix(text, "pypy-") {
		text = vendor.ReplaceAllString(text, "$1")
	}
	match := release.FindStringSubmatch(text)
	if match == nil || !tools.IsVersion(match[1]) || strings.HasPrefix(text, "stable") {
		return ""
	}
	numbers := match[1]
	switch {
	case tool.Name == tools.Python && strings.TrimPrefix(text, "v") != "2" && !pythonRelease.MatchString(numbers):
		return ""
	case tool.Name == tools.Java && strings.HasPrefix(numbers, "1."):
		return Prefix(numbers[len("1."):], 1)
	case tool.Name == tools.DotNet && !strings.Contains(numbers, "."):
		return numbers + ".0"
	case tool.SeriesParts > 1 && numbers == Prefix(tool.Default, 1):
		return "" // Python 3 and Go 1 are no choice.
	}
	return numbers
}

// Prefix returns at most the first count numbers of a version.
func Prefix(version string, count int) string {
	parts := strings.Split(version, ".")
	return strings.Join(parts[:min(count, len(parts))], ".")
}

// Compare orders two versions by the numbers that both have, so that 1.26 is neither before nor after 1.26.3.
func Compare(a, b string) int {
	first := numbers(a)
	second := numbers(b)
	shared := min(len(first), len(second))
	return slices.Compare(first[:shared], second[:shared])
}

// Before reports whether a is a version in numbers that comes before b.
func Before(a, b string) bool { return tools.IsVersion(a) && Compare(a, b) < 0 }

func numbers(version string) []int {
	var all []int
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // A word counts as zero.
		all = append(all, number)
	}
	return all
}

// Preference ranks an entry of a CI matrix, for slices.Compare. The catalogue's default is best, then the newest
// stable version that is named with numbers, then an alias, and last a preview or another implementation.
func Preference(tool, text string) []int {
	entry, _ := tools.Find(tool)
	version := Parse(tool, text).Version
	switch {
	case tool == tools.Rust && text == "stable": // That is what the default stands for.
		return []int{3}
	case !stable.MatchString(text) && (strings.HasPrefix(text, "lts") || text == "stable" || text == "latest"):
		return []int{1}
	case !stable.MatchString(text):
		return []int{0}
	case version == "" || isShortLived(tool, version):
		return append([]int{1}, numbers(version)...)
	case Prefix(version, entry.SeriesParts) == entry.Default || tool == tools.DotNet && Compare(version, entry.Default) == 0:
		return []int{3}
	}
	return append([]int{2}, numbers(version)...)
}

// isShortLived reports whether a version is one of Node's odd series, which never become LTS.
func isShortLived(tool, version string) bool { return tool == tools.Node && numbers(version)[0]%2 == 1 }
