package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

var (
	rakeTest     = regexp.MustCompile(`TestTask|task\W+test\b|load_tasks`)
	gemfileRuby  = regexp.MustCompile(`(?m)^\s*ruby[\s(]+["']([^"']+)["']`)
	requiredRuby = regexp.MustCompile(`required_ruby_version\s*=[^"'\n]*["']([^"']+)`)
	gemSource    = regexp.MustCompile(`^[^#]*\bsource[\s(:]+["']((?i:https?)://[^"']+)`)
)

func ruby() ecosystem {
	return ecosystem{
		name:      "gems",
		manifests: named("Gemfile", "gems.rb"),
		read: func(*index.Index, string) (Project, bool) {
			return Project{Kind: "Bundler", Tools: []string{tools.Ruby}}, true
		},
		sources: []string{".rb"},
		recipe:  rubyRecipe,
		claims:  rubyClaims,
		registries: func(files *index.Index, p Project) []Registry {
			return slices.DeleteFunc(registriesIn(files, p.Manifest, gemSource), func(r Registry) bool {
				return strings.Contains(r.URL, "://rubygems.org") // The ecosystem's name stands for that one.
			})
		},
	}
}

func rubyRecipe(c Context) Recipe {
	r := Recipe{
		Install: []string{"bundle install"},
		Update:  c.ifHas("Gemfile.lock", "bundle update --all --minor --strict"),
		Lint:    c.ifHas(".rubocop.yml", "bundle exec rubocop"),
	}
	switch {
	case c.has(".rspec", "spec/spec_helper.rb"):
		r.testWith("bundle exec rspec")
	case rakeTest.MatchString(c.text("Rakefile")):
		r.testWith("bundle exec rake test")
	}
	return r
}

func rubyClaims(files *index.Index, p Project) []Claim {
	claims := []Claim{pin(p.Manifest, tools.Ruby, firstGroup(gemfileRuby, files.Text(p.Manifest)))}
	for _, name := range files.Glob(p.Dir(), "*.gemspec") {
		claims = append(claims, bound(name, tools.Ruby, firstGroup(requiredRuby, files.Code(name))))
	}
	return claims
}
