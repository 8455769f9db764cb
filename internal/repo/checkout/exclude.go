package checkout

import (
	"slices"

	"github.com/glovebox/glovebox/internal/text/pathmatch"
	"github.com/glovebox/glovebox/internal/text/redact"
)

// CredentialFiles are the patterns of files of which the sandbox gets only the
// committed version, if there is one. Wider ones such as *.pem would break installed dependencies.
func CredentialFiles() []string {
	return []string{
		".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template", ".envrc", ".dev.vars",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", "gha-creds-*.json",
		".ssh", ".aws", ".azure", ".gnupg", "**/.kube/config", "**/.docker/config.json",
		"id_rsa", "id_ecdsa", "id_ed25519", "*.tfstate", "*.tfstate.backup",
		"**/.claude/settings.local.json", "**/.claude/.credentials.json", "**/.codex/auth.json",
	}
}

// Filter says what stays out of the sandbox.
type Filter struct {
	// Exclude is the setting. It applies to any file, and a "!" pattern in it can let one of CredentialFiles in.
	Exclude []string
	// Secrets keeps out any file that holds one, unless it was committed with it.
	Secrets *redact.Redactor
	// Ignored keeps out ignored files, for a host whose build products are of no use on Linux.
	Ignored bool
}

// exclusions is a Filter that is compiled for one checkout. It is safe for concurrent use.
type exclusions struct {
	tracked     map[string]bool
	excluded    pathmatch.List
	credentials pathmatch.List // CredentialFiles, as the setting amends them
	secrets     *redact.Redactor
}

func (c *Checkout) newExclusions(filter Filter) (e *exclusions, err error) {
	e = &exclusions{tracked: c.tracked, secrets: filter.Secrets}
	if e.excluded, err = pathmatch.Compile(filter.Exclude); err != nil {
		return nil, err
	}
	e.credentials, err = pathmatch.Compile(slices.Concat(CredentialFiles(), filter.Exclude))
	return e, err
}

// excludes reports whether a path stays out because of its name.
func (e *exclusions) excludes(path string) bool {
	if !e.tracked[path] {
		return e.isCredential(path)
	}
	_, excluded := e.excluded.Match(path)
	return excluded
}

// excludesFolder is excludes for a folder, which a pattern that ends in a slash matches too.
func (e *exclusions) excludesFolder(path string) bool {
	return e.excludes(path) || e.excludes(path+"/")
}

func (e *exclusions) isCredential(path string) bool {
	_, matches := e.credentials.Match(path)
	return matches
}
