package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// twoReleases is an npm registry in which every package has the versions 1.0.0 and 1.1.0. The newer
// one of "broken" fails when it is loaded, and "sound" depends on "indirect".
func twoReleases(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, file, isTarball := strings.Cut(r.URL.Path[1:], "/-/")
		manifest := func(version string) string {
			dependencies := map[string]string{"sound": `"indirect": "^1.0.0"`}[name]
			return fmt.Sprintf(`{"name": %q, "version": %q, "dependencies": {%s}, "dist": {"tarball": "http://%s/%[1]s/-/%[2]s.tgz"}}`,
				name, version, dependencies, r.Host)
		}
		if !isTarball {
			fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.1.0"}, "versions": {"1.0.0": %s, "1.1.0": %s}}`, name, manifest("1.0.0"), manifest("1.1.0"))
			return
		}
		version, program := strings.TrimSuffix(file, ".tgz"), ""
		if name == "broken" && version == "1.1.0" {
			program = `console.error("the new release is faulty"); process.exit(1)`
		}
		var tarball bytes.Buffer
		zip := gzip.NewWriter(&tarball)
		_, _ = zip.Write(tarOf(t, files{"package/package.json": manifest(version), "package/index.js": program})) // into memory
		_ = zip.Close()
		_, _ = w.Write(tarball.Bytes())
	}
}

func TestAnUpdateThatCannotBeMendedIsHeldBack(t *testing.T) {
	const dependencies = `"dependencies": {"broken": "^1.0.0", "sound": "^1.0.0"}`
	w := newWorld(t, files{
		".gitignore":   "node_modules\n",
		"package.json": `{"name": "app", "scripts": {"test": "node -r broken -r sound -e 0"}, ` + dependencies + `}`,
		"package-lock.json": `{"name": "app", "lockfileVersion": 3, "packages": {"": {"name": "app", ` + dependencies + `},
			"node_modules/broken": {"version": "1.0.0"}, "node_modules/indirect": {"version": "1.0.0"},
			"node_modules/sound": {"version": "1.0.0", "dependencies": {"indirect": "^1.0.0"}}}}`,
	})
	registry := newLoopbackSite(t, twoReleases(t))
	w.glovebox("init", "--tasks", "dependencies").Succeeds()
	w.Script(step{Say: "I cannot mend it."})

	p := w.run("--task", "dependencies", "--publish", "workspace", "--env", "NPM_CONFIG_REGISTRY="+registry.URL, "--env", "NPM_CONFIG_AUDIT=false",
		"--forward", "127.0.0.1:"+registry.port, "--allow-private", registry.URL).Succeeds()

	equal(t, "verified", p.Result().Verified, new(true))
	lock := parseYAML[struct {
		Packages map[string]struct{ Version string }
	}](t, w.Read("package-lock.json"))
	for name, want := range map[string]string{"broken": "1.0.0", "sound": "1.1.0", "indirect": "1.1.0"} {
		equal(t, "the version of "+name, lock.Packages["node_modules/"+name].Version, want)
	}
	contains(t, "what the model was told", w.toldModel(), "Held back: broken@1.1.0", "the new release is faulty")
}
