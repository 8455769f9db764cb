package settings

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/distribution/reference"
	"github.com/go-git/go-git/v5/plumbing"
)

var (
	exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	reviewer     = regexp.MustCompile(`^\w[\w-]*(\[bot\]|/[\w.-]+)?$`)
	login        = regexp.MustCompile(`^\w[\w-]*(\[bot\])?$`)
	trigger      = regexp.MustCompile(`^[/@][\pL\pN]([\pL\pN_-]*[\pL\pN])?(\[bot\])?$`)
)

func parseVersion(text string) (string, error) {
	version := strings.TrimPrefix(strings.ToLower(text), "v")
	if !exactVersion.MatchString(version) {
		return "", fmt.Errorf("%q is not an exact version: write one such as 2.1.0, or leave it out for the pinned one", text)
	}
	return version, nil
}

func parseSandboxImage(text string) (string, error) {
	if word := strings.ToLower(text); word == ImageAuto || word == ImageRunner {
		return word, nil
	}
	return parseImage(text)
}

func parseImage(text string) (string, error) {
	if _, err := reference.ParseAnyReference(text); err != nil {
		return "", fmt.Errorf("%q is not an image's name: write one in lower case, such as golang:1.26", text)
	}
	return text, nil
}

// parseBranch checks a branch's name. It also accepts the full form, refs/heads/NAME, that a workflow's github.ref
// has.
func parseBranch(text string) (string, error) {
	name := strings.TrimPrefix(text, "refs/heads/")
	if strings.HasPrefix(name, "refs/") {
		return "", fmt.Errorf("%q is not a branch: write a branch's name, such as main", text)
	}
	if name == "HEAD" || plumbing.NewBranchReferenceName(name).Validate() != nil {
		return "", fmt.Errorf(`git would refuse %q as a branch's name: write one such as fix/dates, with no space, "..", or any of ~^:?*[\`, text)
	}
	return name, nil
}

func parseTitle(text string) (string, error) {
	if err := checkEncoding(text); err != nil {
		return "", err
	}
	return text, checkLength(text, 256)
}

func parseLabel(text string) (string, error) {
	if strings.Count(text, "[") != strings.Count(text, "]") {
		return "", fmt.Errorf("%q has half a pair of brackets: write one label a line, with none around them", text)
	}
	return text, checkLength(text, 50)
}

func checkLength(text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return fmt.Errorf("has %d characters and GitHub takes %d: shorten it", n, limit)
	}
	return nil
}

func parseReviewer(text string) (string, error) {
	name := strings.TrimPrefix(text, "@")
	if !reviewer.MatchString(name) {
		return "", fmt.Errorf("%q is not a GitHub login or organisation/team: write one an entry", text)
	}
	return name, nil
}

func parseTrigger(text string) (string, error) {
	if !trigger.MatchString(text) {
		return "", fmt.Errorf("%q is not one word after / or @: write one such as /agent or @my-bot", text)
	}
	return text, nil
}

func parseBot(text string) (string, error) {
	name := strings.TrimPrefix(text, "@")
	switch {
	case strings.Contains(name, "*"):
		return "", fmt.Errorf("%q would let in bots that anyone can make: name each one, such as dependabot[bot]", text)
	case !login.MatchString(name):
		return "", fmt.Errorf("%q is not a GitHub login: write one an entry, such as dependabot[bot]", text)
	}
	return name, nil
}
