package pathmatch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/text/pathmatch"
)

func compile(tb testing.TB, patterns ...string) pathmatch.List {
	tb.Helper()
	list, err := pathmatch.Compile(patterns)
	if err != nil {
		tb.Fatal(err)
	}
	return list
}

func TestMatch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ patterns, matches, misses string }{
		{"*.lock", "a.lock|x/y/.lock|a.lock/inner", "a.locks|lock"},
		{"vendor", "vendor|a/vendor/b", "vendored|a/my-vendor"},
		{"/README.md", "README.md", "docs/README.md|readme.md"},
		{"./README.md", "README.md", "docs/README.md"},
		{"docs/api", "docs/api|docs/api/a/b", "x/docs/api|docs/apis|docs"},
		{"build/", "build/a|x/build/a|build/", "build|x/build"},
		{"docs/**", "docs/a|docs/a/b", "docs|x/docs/a"},
		{"docs/*.md", "docs/a.md", "docs/a/b.md"},
		{"**/gen/*.{js,ts}", "gen/a.js|a/b/gen/c.ts", "gen/a.go"},
		{"a/**/z", "a/z|a/b/c/z/y", "a/bz"},
		{"**", "a|a/b", ""},
		{"./", "a|a/b", ""},
		{"/**", "a|a/b", ""},
		{"docs|!docs/index.md", "docs/a.md", "docs/index.md"},
		{"!docs/index.md|docs", "docs/index.md", ""},
		{"docs|!*.md|secret.md", "docs/secret.md|docs/a.png", "docs/a.md"},
		{`app/\[id\].js|\!x|\#y`, "app/[id].js|!x|#y", "app/i.js"},
		{"  a.txt\r||# b.txt", "a.txt", "# b.txt|b.txt"},
		{"caf\xe9", "caf\xe9|x/caf\xe9/y", "caf\xe8|café"},
		{"keys/*", "keys/a\nb|keys/\xff|keys/ |keys/*", "key"},
	} {
		list := compile(t, strings.Split(c.patterns, "|")...)
		for path := range strings.SplitSeq(c.matches, "|") {
			if _, ok := list.Match(path); !ok {
				t.Errorf("%q does not match %q", c.patterns, path)
			}
		}
		for path := range strings.SplitSeq(c.misses, "|") {
			if pattern, ok := list.Match(path); ok {
				t.Errorf("%q matches %q, by %q", c.patterns, path, pattern)
			}
		}
	}
}

func TestFoldIgnoresCaseAndLeavesTheOriginalAlone(t *testing.T) {
	t.Parallel()
	list := compile(t, "*.txt", "./.GitHub/workflows", "!*.MD")
	folded := list.Fold()
	for _, path := range []string{".GITHUB/Workflows/ci.txt", ".github/workflowſ/ci.yml"} {
		if pattern, _ := folded.Match(path); pattern != "./.GitHub/workflows" {
			t.Errorf("%q matched by %q, want the last pattern as it was written", path, pattern)
		}
	}
	if _, ok := folded.Match(".github/workflows/a.md"); ok {
		t.Error("a path was not taken back")
	}
	if _, ok := list.Match(".github/workflows/ci.yml"); ok {
		t.Error("the original list ignores case")
	}
	if _, ok := folded.MayMatchUnder(".GITHUB"); !ok {
		t.Error("MayMatchUnder heeds case")
	}
}

func TestMayMatchUnder(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ patterns, dir, want string }{
		{".github/workflows", ".github", ".github/workflows"},
		{".github/workflows/**", ".github/workflows", ".github/workflows/**"},
		{"a/b/*.yml", "a/b", "a/b/*.yml"},
		{"a/b/*.yml", "a/b/c", ""},
		{".github/workflows", ".git", ""},
		{"workflows|**/x/y", ".github", ""},
		{"a/b|!a/b", "a", ""},
		{"a/*.yml|!a/*.yml", "a", ""},
		{"a/b|a/c|!a/c", "a", "a/b"},
		{"a/b|!a/b/c", "a", "a/b"},
		{"a/b*|!a/b", "a", "a/b*"},
	} {
		got, ok := compile(t, strings.Split(c.patterns, "|")...).MayMatchUnder(c.dir)
		if got != c.want || ok != (c.want != "") {
			t.Errorf("%q under %q = %q, %v; want %q", c.patterns, c.dir, got, ok, c.want)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	t.Parallel()
	for pattern, reason := range map[string]string{
		"src/[a": "unmatched", "*.{js": "unmatched", "!": "takes nothing back", "../x": "from the repository's root",
		`docs\api`: "write / between", `docs\**`: "write / between",
	} {
		if _, err := pathmatch.Compile([]string{"fine", pattern}); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: error = %v, want %q", pattern, err, reason)
		}
	}
}

func TestEmpty(t *testing.T) {
	t.Parallel()
	if !compile(t, "", "# only a comment").Empty() || compile(t, "a").Empty() {
		t.Error("only a list with no patterns is empty")
	}
}

func BenchmarkMatch50000Paths(b *testing.B) {
	list := compile(b, ".github/workflows", "*.pem", ".env", ".env.*", "!.env.example", "**/.aws/credentials", "docs/**", "*.{key,p12}").Fold()
	paths := make([]string, 50_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("node_modules/package-%d/dist/lib/file-%d.js", i/50, i)
	}
	for b.Loop() {
		for _, path := range paths {
			list.Match(path)
		}
	}
}
