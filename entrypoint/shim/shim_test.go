package shim

import (
	"strings"
	"testing"
)

func TestBlockedBy(t *testing.T) {
	t.Parallel()
	const rules = "sudo\r\n\n git  push \nnpm publish\ncargo publish\npacman -S"
	for command, want := range map[string]string{
		"sudo":                             "sudo",
		"sudo ls":                          "sudo",
		"git push":                         "git push",
		"git -C x push":                    "git push",
		"git -c a=b --no-pager push -f":    "git push",
		"git --git-dir=x push":             "git push",
		"npm --prefix x publish":           "npm publish",
		"npm --loglevel silly publish":     "npm publish",
		"npm --dry-run publish":            "npm publish",
		"cargo +nightly publish":           "cargo publish",
		"cargo -Z flag --color on publish": "cargo publish",
		"pacman -S x":                      "pacman -S",

		"git":                          "",
		"git commit -m push":           "",
		"git log push":                 "",
		"git -P log push":              "",
		"git -C push status":           "",
		"git publish":                  "",
		"npm run publish":              "",
		"npm --silent run publish":     "",
		"npm --prefix publish install": "",
		"cargo +nightly test publish":  "",
	} {
		words := strings.Fields(command)
		if got, blocked := blockedBy(rules, words[0], words[1:]); got != want || blocked != (want != "") {
			t.Errorf("%s: blocked = %t by %q, want %q", command, blocked, got, want)
		}
	}
}
