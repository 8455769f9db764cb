package install

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestOnlyExactVersionsResolve(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{"1.2.3": "1.2.3", " v1.2.3\r": "1.2.3", "0.1.0-alpha.2": "0.1.0-alpha.2"} {
		if release, err := Resolve(contract.AgentRelease{Name: "codex", Version: version}); release.Version != want {
			t.Errorf("%q: got %q, %v", version, release.Version, err)
		}
	}
	for _, version := range []string{"latest", "^1.2.3", "1.2", "../1.2.3", "1.2.3-x/..", "1.2.3 --force", "npm:other@1.2.3"} {
		if _, err := Resolve(contract.AgentRelease{Name: "codex", Version: version}); !strings.Contains(fmt.Sprint(err), "give an exact one") {
			t.Errorf("%q: error = %v", version, err)
		}
	}
}

func TestFindTakesTheFirstFolderThatHasIt(t *testing.T) {
	t.Parallel()
	release, _ := Resolve(contract.AgentRelease{Name: "codex", Version: "1.2.3"})
	a, b, c := t.TempDir(), t.TempDir(), t.TempDir()
	for _, dir := range []string{a + "/codex-1.2.4", b + "/codex-1.2.3", c + "/codex-1.2.3"} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if prefix, found := release.Find(a); found {
		t.Errorf("found %q, which is another version", prefix)
	}
	if prefix, _ := release.Find(a, b, c); prefix != b+"/codex-1.2.3" {
		t.Errorf("prefix = %q", prefix)
	}
}
