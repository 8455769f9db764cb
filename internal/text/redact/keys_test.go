package redact_test

import (
	"testing"

	"github.com/glovebox/glovebox/internal/text/redact"
	keys "github.com/glovebox/glovebox/internal/wire/secret"
)

func TestKeysAreMasked(t *testing.T) {
	t.Parallel()
	r := redact.New("an-env-value").WithKeys(keys.New("a-model-key"), keys.Key{})
	if got := r.String("a-model-key, an-env-value, the rest"); got != "***, ***, the rest" {
		t.Errorf("got %q", got)
	}
}
