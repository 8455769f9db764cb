package operator

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/glovebox/glovebox/internal/settings"
)

// holdImage always allows the plain runner. What "auto" would pick depends on the repository's files,
// so it must be allowed by that name; being the default, it otherwise gives way to the runner.
func (l Limits) holdImage(s *settings.Settings) error {
	switch {
	case len(l.images) == 0 || s.Image == settings.ImageRunner:
	case s.Image == settings.ImageAuto:
		if !slices.Contains(l.images, settings.ImageAuto) {
			s.Image = settings.ImageRunner
		}
	case !l.allowsImage(s.Image):
		return notAllowed("image", s.Image, append([]string{settings.ImageRunner}, l.images...))
	}
	return nil
}

// allowsImage matches the name that Docker would pull. A pattern with no tag allows every tag.
func (l Limits) allowsImage(image string) bool {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return false // an image's ID, which says nothing of where it came from
	}
	name := reference.FamiliarName(named)
	whole := reference.FamiliarString(reference.TagNameOnly(named))
	if digested, ok := named.(reference.Digested); ok {
		whole = name + "@" + digested.Digest().String() // Docker ignores a tag beside a digest
	}
	patterns := slices.DeleteFunc(slices.Clone(l.images), func(p string) bool { return p == settings.ImageAuto || p == settings.ImageRunner })
	return matches(patterns, name) || matches(patterns, strings.ToLower(whole))
}

// parseImagePattern spells Docker Hub's images the short way, as allowsImage does.
func parseImagePattern(text string) (string, error) {
	pattern, err := parsePattern(text)
	pattern, onHub := strings.CutPrefix(pattern, "docker.io/")
	pattern, official := strings.CutPrefix(pattern, "library/")
	if (onHub || official) && (strings.HasPrefix(pattern, "**") || strings.HasPrefix(pattern, "*/")) {
		return "", fmt.Errorf("%q cannot be told from other registries' images: name a publisher, as in docker.io/acme/*", text)
	}
	if name, digest, pinned := strings.Cut(pattern, "@"); pinned {
		pattern = tagAtEnd.ReplaceAllString(name, "") + "@" + digest
	}
	return pattern, err
}

var tagAtEnd = regexp.MustCompile(`:[^/]*$`)
