package settings

import (
	"testing"
	"testing/fstest"
	"time"
)

func mustParse(t *testing.T, name, yaml string) *File {
	t.Helper()
	file, err := ParseFile(name, []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestEachFileIsALevel(t *testing.T) {
	t.Parallel()
	operator := mustParse(t, "operator.yml", "defaults: {timeout: 5m, cpus: 1, model: opus, block-commands: [sudo, ssh]}")
	owner := mustParse(t, "owner.yml", "defaults: {preset: locked-down}\ntasks:\n  docs: {prompt: old, draft: true}\n  lint: {prompt: lint, max-files: 3}")
	repo := mustParse(t, "repo.yml", "defaults: {agent: codex, max-files: 9, block-commands: ['!ssh']}\ntasks:\n  Docs: {prompt: new}")
	file := repo.Over(operator, nil, owner)
	forTask := func(name string) Settings {
		layer, _ := Layer{}.With("task", name)
		s, err := Resolve(file, layer)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}

	docs := forTask("docs")
	wantEqual(t, "tasks", file.Tasks(), []string{"lint", "Docs"})
	wantEqual(t, "the stronger task, whole", []any{docs.Prompt, docs.Draft}, []any{"new", false})
	wantEqual(t, "each file's", []any{docs.CPUs, docs.Timeout, docs.MaxFiles}, []any{1.0, 30 * time.Minute, 9})
	wantEqual(t, "another agent's model", docs.Model, "")
	wantEqual(t, "added up", docs.BlockCommands, []string{"sudo", "su", "git push", "npm publish", "curl", "wget", "scp", "nc"})
	wantEqual(t, "a weaker file's task over defaults", forTask("lint").MaxFiles, 3)
	wantEqual(t, "the weaker file afterwards", owner.Tasks(), []string{"docs", "lint"})
}

func TestOverNamesTheFileAtFault(t *testing.T) {
	t.Parallel()
	var none *File
	if none.Over(nil) != nil {
		t.Error("no files made one")
	}
	owner, err := LoadAs(fstest.MapFS{FilePath: {Data: []byte("defaults:\n  mode: ask\n")}}, "acme/.github/")
	if err != nil {
		t.Fatal(err)
	}
	_, err = Resolve(mustParse(t, "repo.yml", "\n\ndefaults:\n  publish: commit").Over(owner))
	wantRefusal(t, err, "repo.yml:4: publish", "from acme/.github/.github/glovebox.yml:2: mode")

	layer, _ := Layer{}.With("task", "docs")
	_, err = Resolve(none.Over(owner), layer)
	wantRefusal(t, err, "task: "+FilePath+" has no task")
}
