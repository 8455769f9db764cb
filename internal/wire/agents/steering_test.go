package agents_test

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func plainFile(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func linkTo(target string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
}

func readSteering(repository fstest.MapFS, dir string) (agents.Steering, error) {
	return agents.ReadSteering(repository, dir, agents.Agent{InstructionFiles: []string{"CLAUDE.md", "AGENTS.md"}, ExtensionDirs: []string{"skills"}})
}

func TestSteeringInstructions(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		repository fstest.MapFS
		dir        string
		want       []string // file=text
	}{
		"none":           {fstest.MapFS{"README.md": plainFile("r")}, ".", nil},
		"the first only": {fstest.MapFS{"CLAUDE.md": plainFile("c"), "AGENTS.md": plainFile("a")}, ".", []string{"CLAUDE.md=c"}},
		"not a folder":   {fstest.MapFS{"CLAUDE.md/x": plainFile("c"), "AGENTS.md": plainFile("a")}, "", []string{"AGENTS.md=a"}},
		"link":           {fstest.MapFS{"CLAUDE.md": linkTo("AGENTS.md"), "AGENTS.md": plainFile("a")}, ".", []string{"CLAUDE.md=a"}},
		"broken link":    {fstest.MapFS{"CLAUDE.md": linkTo("gone"), "AGENTS.md": plainFile("a")}, ".", []string{"AGENTS.md=a"}},
		"down to dir": {
			fstest.MapFS{"CLAUDE.md": plainFile("top"), "a/a/AGENTS.md": plainFile("deep"), "b/CLAUDE.md": plainFile("aside")},
			"a/a", []string{"CLAUDE.md=top", "a/a/AGENTS.md=deep"},
		},
		"import with BOM and CRLF": {
			fstest.MapFS{"CLAUDE.md": plainFile("\uFEFF@AGENTS.md\r\n"), "AGENTS.md": plainFile("a\r\n")},
			".", []string{"CLAUDE.md=@AGENTS.md", "AGENTS.md=a"},
		},
		"imports are relative, and a cycle ends": {
			fstest.MapFS{"CLAUDE.md": plainFile("@d/a.md"), "d/a.md": plainFile("@b.md"), "d/b.md": plainFile("@../CLAUDE.md")},
			".", []string{"CLAUDE.md=@d/a.md", "d/a.md=@b.md", "d/b.md=@../CLAUDE.md"},
		},
		"only Markdown inside is imported": {
			fstest.MapFS{"CLAUDE.md": plainFile("@.env @../a.md"), ".env": plainFile("secret"), "a.md": plainFile("a")},
			".", []string{"CLAUDE.md=@.env @../a.md"},
		},
		"a file named often counts once": {
			fstest.MapFS{"CLAUDE.md": plainFile(strings.Repeat("@a.md ", 20) + "."), "a.md": plainFile(large)},
			".", []string{"CLAUDE.md=" + strings.Repeat("@a.md ", 20) + ".", "a.md=" + large},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steering, err := readSteering(c.repository, c.dir)
			var got []string
			for _, match := range regexp.MustCompile(`<instructions file="(.*)">\n(.*)\n</instructions>`).FindAllStringSubmatch(steering.Instructions, -1) {
				got = append(got, match[1]+"="+match[2])
			}
			if err != nil || !cmp.Equal(got, c.want) {
				t.Errorf("got %.100q, %v, want %.100q", got, err, c.want)
			}
		})
	}
}

func TestSteeringExtensions(t *testing.T) {
	t.Parallel()
	steering, err := readSteering(fstest.MapFS{
		"skills/a/run.sh":   {Data: []byte("run"), Mode: 0o755},
		"skills/b":          linkTo("../shared/b"),
		"shared/b/SKILL.md": plainFile("b"),
	}, ".")
	want := []contract.File{{Path: "skills/a/run.sh", Content: []byte("run"), Executable: true}, {Path: "skills/b/SKILL.md", Content: []byte("b")}}
	if diff := cmp.Diff(want, steering.Extensions); err != nil || diff != "" {
		t.Errorf("error %v; extensions (-want +got):\n%s", err, diff)
	}
}

func TestSteeringIsDecoded(t *testing.T) {
	t.Parallel()
	const utf16, windows1252 = "\xff\xfe\xe9\x00", "caf\xe9"
	steering, err := readSteering(fstest.MapFS{
		"CLAUDE.md": plainFile(utf16), "skills/a/SKILL.md": plainFile(utf16), "skills/a/logo.png": plainFile(windows1252),
	}, ".")
	want := []contract.File{{Path: "skills/a/SKILL.md", Content: []byte("é")}, {Path: "skills/a/logo.png", Content: []byte(windows1252)}}
	if err != nil || !strings.Contains(steering.Instructions, "\né\n") || !cmp.Equal(steering.Extensions, want) {
		t.Errorf("got %+v, %v", steering, err)
	}
	for _, name := range []string{"CLAUDE.md", "skills/a/SKILL.md"} {
		_, err := readSteering(fstest.MapFS{name: plainFile(windows1252), "skills/b/SKILL.md": plainFile("b")}, ".")
		if err == nil || !strings.Contains(err.Error(), name+" is not UTF-8") {
			t.Errorf("%s: error = %v, want its encoding refused", name, err)
		}
	}
}

func TestSteeringIsBounded(t *testing.T) {
	t.Parallel()
	if _, err := readSteering(fstest.MapFS{"CLAUDE.md": plainFile(strings.Repeat("x", agents.MaxSteering/2))}, "."); err != nil {
		t.Errorf("under the limit: %v", err)
	}
	for name, repository := range map[string]fstest.MapFS{
		"a large file":        {"CLAUDE.md": plainFile(strings.Repeat("x", agents.MaxSteering+1))},
		"links that multiply": {"skills/a": linkTo("."), "skills/b": linkTo("."), "skills/big": plainFile(strings.Repeat("x", 1<<20))},
	} {
		if _, err := readSteering(repository, "."); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
			t.Errorf("%s: error = %v, want the limit", name, err)
		}
	}
}
