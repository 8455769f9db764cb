package workspace

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/text/progress"
)

func TestAMirrorsCredentialStaysOut(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"NPM_CONFIG_REGISTRY=https://npm.test/@scope/":                           "NPM_CONFIG_REGISTRY=https://npm.test/@scope/",
		"npm_config_registry=https://ada:secret@npm.test:8443/":                  "NPM_CONFIG_REGISTRY=https://npm.test:8443/",
		"PIP_INDEX_URL=https://ada:se@c/r,e?t@pip.test/simple":                   "PIP_INDEX_URL=https://pip.test/simple",
		"PIP_INDEX_URL=https://pip.test/simple?token=secret":                     "PIP_INDEX_URL=https://pip.test/simple",
		"UV_INDEX=a=https://secret@a.test b=https://b.test":                      "UV_INDEX=a=https://a.test b=https://b.test",
		"GOPROXY=https://a.test,https://ada:secret@b.test|direct":                "GOPROXY=https://a.test,https://b.test|direct",
		"GOPROXY=ada:secret@a.test,direct":                                       "GOPROXY=a.test,direct",
		"CARGO_REGISTRIES_X_INDEX=sparse+https://ada:secret@cargo.test/":         "CARGO_REGISTRIES_X_INDEX=sparse+https://cargo.test/",
		"PIP_INDEX_URL=https://pip.test/_packaging/feed@Local/simple":            "PIP_INDEX_URL=https://pip.test/_packaging/feed@Local/simple",
		"PIP_INDEX_URL=https://ada:secret@pip.test/_packaging/feed@Local/simple": "PIP_INDEX_URL=https://pip.test/_packaging/feed@Local/simple",
		"UV_INDEX=https://a.test/_packaging/f@Local https://secret@b.test":       "UV_INDEX=https://a.test/_packaging/f@Local https://b.test",
		"CARGO_REGISTRIES_X_TOKEN=secret":                                        "",
		"GOPROXY=":                                                               "",
	} {
		warned := false
		got := operatorMirrors([]string{given}, progress.New(func(progress.Kind, string) { warned = true }))
		if changed := want != "" && want != given; strings.Join(got, "\n") != want || warned != changed {
			t.Errorf("%s: got %q and a warning: %t; want %q", given, got, warned, want)
		}
	}
}
