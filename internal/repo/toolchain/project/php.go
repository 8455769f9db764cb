package project

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

var ignoresDotEnv = regexp.MustCompile(`(?m)^/?\.env\*?\s*$`)

type composerManifest struct {
	Require      map[string]string
	RequireDev   map[string]string `json:"require-dev"`
	Scripts      map[string]json.RawMessage
	Repositories []struct{ Type, URL string }
	Config       struct{ Platform struct{ PHP string } }
}

func readComposer(files *index.Index, name string) (composerManifest, bool) {
	var manifest composerManifest
	ok := files.JSON(name, &manifest)
	return manifest, ok
}

func php() ecosystem {
	return ecosystem{
		name:      "composer",
		manifests: named("composer.json"),
		read: func(files *index.Index, name string) (Project, bool) {
			_, ok := readComposer(files, name)
			return Project{Kind: "Composer", Tools: []string{tools.PHP, tools.Composer}}, ok
		},
		// The packages of a PHP monorepo are tested from its root.
		includes:   func(*index.Index, Project, string) bool { return true },
		sources:    []string{".php"},
		recipe:     phpRecipe,
		claims:     phpClaims,
		registries: phpRegistries,
	}
}

func phpRecipe(c Context) Recipe {
	manifest, _ := readComposer(c.files, c.Manifest)
	r := Recipe{Install: []string{"composer install --no-interaction"}, Update: c.ifHas("composer.lock", "composer update --no-interaction")}
	// A Laravel application refuses every request until it has a key. That is kept in .env, which must not become a change.
	if c.has("artisan") && strings.Contains(c.text(".env.example"), "APP_KEY=") && ignoresDotEnv.MatchString(c.text(".gitignore")) {
		r.Configure = []string{"(test -f .env || cp .env.example .env)", "(grep -q '^APP_KEY=.' .env || php artisan key:generate)"}
	}
	switch {
	case manifest.Scripts["test"] != nil && c.fits("composer test"):
		r.testWith("composer test")
	case manifest.RequireDev["pestphp/pest"] != "":
		r.testWith("vendor/bin/pest")
	case c.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
		r.testWith("vendor/bin/phpunit")
	}
	return r
}

func phpClaims(files *index.Index, p Project) []Claim {
	manifest, _ := readComposer(files, p.Manifest)
	return []Claim{bound(p.Manifest, tools.PHP, manifest.Require["php"]), minimum(p.Manifest, tools.PHP, manifest.Config.Platform.PHP)}
}

func phpRegistries(files *index.Index, p Project) []Registry {
	manifest, _ := readComposer(files, p.Manifest)
	var found []Registry
	for _, repository := range manifest.Repositories {
		if strings.EqualFold(strings.TrimSpace(repository.Type), "composer") {
			found = append(found, Registry{URL: repository.URL, Source: p.Manifest})
		}
	}
	return found
}
