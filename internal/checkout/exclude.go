package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/pathmatch"
	"github.com/glovebox/glovebox/internal/redact"
)

// CredentialFiles are the patterns of untracked files that stay out of the
// sandbox. Wider ones such as *.pem would break installed dependencies.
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
	// Exclude is the setting. It applies to any file, and can take back one of CredentialFiles.
	Exclude []string
	// Secrets keeps out any small untracked file that holds one.
	Secrets *redact.Redactor
	// Ignored keeps out ignored files, for a host whose build products are of no use on Linux.
	Ignored bool
}

// maxScannedFile is the largest untracked file that is searched for secrets.
const maxScannedFile = 1 << 20

// sieve is a Filter made ready for one checkout.
type sieve struct {
	tracked   map[string]bool
	anyFile   pathmatch.List
	untracked pathmatch.List
	secrets   *redact.Redactor
	ignored   map[string]bool // files and whole folders

	given    map[string]stamp // what it let through
	withheld []string         // what it kept out by name or for a secret
	gitDirs  []string         // the .git entries that it passed over
}

func (c *Checkout) sieve(ctx context.Context, filter Filter) (*sieve, error) {
	s := &sieve{tracked: c.tracked, secrets: filter.Secrets, ignored: map[string]bool{}, given: map[string]stamp{}}
	if c.given == nil {
		c.given = s.given
	}
	var err error
	if s.anyFile, err = pathmatch.Compile(filter.Exclude); err != nil {
		return nil, err
	}
	if s.untracked, err = pathmatch.Compile(slices.Concat(CredentialFiles(), filter.Exclude)); err != nil {
		return nil, err
	}
	if !filter.Ignored {
		return s, nil
	}
	g := c.Git.WithIndex("ignored.index").WithWorkTree(c.Root)
	if _, err := g.Run(ctx, "read-tree", c.HeadTree()); err != nil {
		return nil, err
	}
	paths, err := g.List(ctx, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, path := range paths {
		s.ignored[strings.TrimSuffix(path, "/")] = true
	}
	return s, err
}

// walk visits the folders, files and links under root that may go in, with
// each one's name in the checkout and its path on this machine. It passes over
// what vanishes meanwhile, as an editor's or a build's temporary files do.
func (s *sieve) walk(ctx context.Context, root string, visit func(name, file string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file[len(root):], "/")
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, fs.ErrNotExist), err != nil && s.excludes(name):
			return nil
		case err != nil:
			return unreadable(name, err)
		case name == "":
			return nil
		case entry.Name() == ".git": // also that of a stray clone, whose configuration may hold a token
			s.gitDirs = append(s.gitDirs, name)
		case s.ignored[name] && !s.tracked[name]:
		case entry.IsDir():
			if s.excludes(name) {
				return nil // a later "!" pattern may still let a file in it through
			}
			return visit(name, file, entry)
		case s.excludes(name):
			s.withheld = append(s.withheld, name)
		case isFileOrLink(entry.Type()):
			s.given[name] = stampOf(file)
			if err := visit(name, file, entry); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// excludes reports whether a path stays out because of its name.
func (s *sieve) excludes(path string) bool {
	list := s.untracked
	if s.tracked[path] {
		list = s.anyFile
	}
	_, excluded := list.Match(path)
	return excluded
}

// scans reports whether a file's content decides if it goes in.
func (s *sieve) scans(path string, size int64) bool {
	return !s.tracked[path] && size <= maxScannedFile
}

// holdsSecret withholds a file if it does.
func (s *sieve) holdsSecret(path string, content []byte) bool {
	found := s.secrets.Contains(content)
	if found {
		s.withheld = append(s.withheld, path)
	}
	return found
}

// Survey is for a folder that is mounted, not copied. It lists what must be
// covered up: the files that Archive would withhold, and every .git.
func (c *Checkout) Survey(ctx context.Context, filter Filter) (withheld, gitDirs []string, err error) {
	s, err := c.sieve(ctx, filter)
	if err != nil {
		return nil, nil, err
	}
	err = s.walk(ctx, c.Root, func(name, file string, entry fs.DirEntry) error {
		if info, err := entry.Info(); err == nil && entry.Type().IsRegular() && s.scans(name, info.Size()) {
			content, err := os.ReadFile(file)
			if err != nil {
				return unreadable(name, err)
			}
			s.holdsSecret(name, content)
		}
		return nil
	})
	return s.withheld, s.gitDirs, err
}
