package tools

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Accepts reports whether a release of that version is what the request asks for, and not merely near it.
func (r Request) Accepts(version string) bool {
	switch {
	case !IsVersion(version):
		return false
	case r.Version == "":
		return true
	case !IsVersion(r.Version):
		return false
	case r.Minimum:
		return Compare(version, r.Version) >= 0
	default:
		return startsWith(version, r.Version)
	}
}

// Preferred returns the release, or the start of one, that would serve the request best.
func (r Request) Preferred() string {
	tool, _ := Find(r.Name)
	defaultMeetsMinimum := r.Minimum && (Compare(tool.Default, r.Version) >= 0 || startsWith(r.Version, tool.Default))
	if r.Version == "" || defaultMeetsMinimum {
		return tool.Default
	}
	return r.Version
}

// Rank returns those of the versions that can serve the request, with the best first.
// The ones that it accepts come before the others of its series.
func (r Request) Rank(versions []string) []string {
	tool, _ := Find(r.Name)
	ranked := slices.DeleteFunc(slices.Clone(versions), func(version string) bool {
		isNear := !r.Minimum && IsVersion(r.Version) && IsVersion(version) && startsWith(version, tool.Series(r.Version))
		return !r.Accepts(version) && !isNear
	})
	slices.SortFunc(ranked, func(a, b string) int {
		aIsDefault := startsWith(a, tool.Default)
		bIsDefault := startsWith(b, tool.Default)
		defaultFirst := trueFirst(aIsDefault, bIsDefault)
		latestFirst := Compare(b, a)
		switch {
		// A default such as Rust's 1 spans many series, and stands for the latest of them.
		case r.Version == "", r.Minimum && (aIsDefault || bIsDefault):
			return cmp.Or(defaultFirst, latestFirst)
		case r.Minimum:
			return cmp.Or(Compare(tool.Series(a), tool.Series(b)), latestFirst)
		default:
			return nearestFirst(r.Version, a, b)
		}
	})
	return slices.Compact(ranked)
}

// nearestFirst orders two versions by how well they stand for the wanted one. Of two
// that share as many numbers with it, a later one is better, since it has all that is wanted.
func nearestFirst(wanted, a, b string) int {
	if order := cmp.Compare(sharedNumbers(b, wanted), sharedNumbers(a, wanted)); order != 0 {
		return order
	}
	if !startsWith(a, wanted) && Compare(a, wanted) > 0 && Compare(b, wanted) > 0 {
		return Compare(a, b)
	}
	return Compare(b, a)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// Series returns the start of a version that names its series, such as 3.13 for Python 3.13.1.
func (t Tool) Series(version string) string {
	parts := strings.Split(version, ".")
	return strings.Join(parts[:min(len(parts), t.SeriesParts)], ".")
}

// Compare orders two versions. A number that one of them lacks counts as zero.
func Compare(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

// Major returns a version's first number.
func Major(version string) int { return numbers(version)[0] }

func startsWith(version, start string) bool {
	return sharedNumbers(version, start) == strings.Count(start, ".")+1
}

// sharedNumbers counts the numbers of start with which version begins.
func sharedNumbers(version, start string) int {
	have := numbers(version)
	want := numbers(start)
	count := 0
	for count < min(len(want), strings.Count(start, ".")+1) && have[count] == want[count] {
		count++
	}
	return count
}

// numbers returns a version's four numbers.
func numbers(version string) []int {
	all := make([]int, 4)
	for i, part := range strings.SplitN(version, ".", len(all)) {
		all[i], _ = strconv.Atoi(part) // What is no number counts as zero.
	}
	return all
}
