package testcache_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/testcache"
)

func TestMain(m *testing.M) {
	testcache.Disable()
	m.Run()
}

// Disable relies on how the go command works, so this asks the real one.
func TestSecondRunIsCachedOnlyWithShort(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Parallel()
	for flag, wantCached := range map[string]bool{"-short=true": true, "-short=false": false} {
		var output []byte
		for range 2 {
			var err error
			if output, err = exec.Command("go", "test", flag, "./testdata/probe").CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		}
		if cached := strings.Contains(string(output), "(cached)"); cached != wantCached {
			t.Errorf("with %s, the second run printed %s", flag, output)
		}
	}
}
