package probe

import (
	"testing"

	"github.com/glovebox/glovebox/internal/dev/testcache"
)

func TestMain(m *testing.M) {
	testcache.Disable()
	m.Run()
}
