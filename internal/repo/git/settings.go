package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// systemAttributes is where git on Linux keeps the attributes of all users.
const systemAttributes = "/etc/gitattributes"

// Settings is the part of a user's git configuration that decides what git
// ignores and how it stores a file. None of it names a program.
type Settings struct {
	// AutoCRLF and EOL are the values of core.autocrlf and core.eol; empty if they are not set.
	AutoCRLF string
	EOL      string
	// FileMode, Symlinks and IgnoreCase are the core settings of those names.
	FileMode   bool
	Symlinks   bool
	IgnoreCase bool

	// GlobalIgnore and GlobalAttributes hold the rules that apply to all of the user's repositories.
	GlobalIgnore     string
	GlobalAttributes string
	// LocalIgnore and LocalAttributes hold the repository's info/exclude and info/attributes.
	LocalIgnore     string
	LocalAttributes string

	// LFSInstalled is true if `git lfs install --local` was run in the repository.
	LFSInstalled bool
	// LFSStorage is the folder that holds the repository's LFS objects, and LFSURL their server if that is set.
	LFSStorage string
	LFSURL     string
}

// ReadSettings asks git what the user's configuration is for the folder dir.
// CommonDir is the repository's git directory, or empty for a plain folder.
// Environ is the user's environment; without one, only the repository's own settings count.
func ReadSettings(ctx context.Context, dir, commonDir string, environ []string) (Settings, error) {
	c, err := readConfig(ctx, dir, commonDir != "", environ)
	if err != nil {
		return Settings{}, fmt.Errorf("reading git's configuration: %w", err)
	}
	s := Settings{
		FileMode:     c.isTrue("core.filemode", true),
		Symlinks:     c.isTrue("core.symlinks", true),
		IgnoreCase:   c.isTrue("core.ignorecase", false),
		LFSInstalled: c.lfsInstalled,
		LFSURL:       cmp.Or(c.values["lfs.pushurl"], c.values["lfs.url"], c.values["remote.origin.lfsurl"]),
	}
	if strings.EqualFold(c.values["core.autocrlf"], "input") {
		s.AutoCRLF = "input"
	} else if c.isTrue("core.autocrlf", false) {
		s.AutoCRLF = "true"
	}
	if strings.EqualFold(c.values["core.eol"], "crlf") {
		s.EOL = "crlf"
	}
	if err := s.readGlobalRules(ctx, c); err != nil || commonDir == "" {
		return s, err
	}
	s.LFSStorage = cmp.Or(c.values["lfs.storage"], "lfs")
	if !filepath.IsAbs(s.LFSStorage) {
		s.LFSStorage = filepath.Join(commonDir, s.LFSStorage)
	}
	if s.LocalIgnore, err = readRules(filepath.Join(commonDir, "info/exclude")); err != nil {
		return s, err
	}
	s.LocalAttributes, err = readRules(filepath.Join(commonDir, "info/attributes"))
	return s, err
}

func (s *Settings) readGlobalRules(ctx context.Context, c config) error {
	ignoreFile, err := c.ruleFile(ctx, "core.excludesfile", "ignore")
	if err != nil {
		return err
	}
	attributesFile, err := c.ruleFile(ctx, "core.attributesfile", "attributes")
	if err != nil {
		return err
	}
	if s.GlobalIgnore, err = readRules(ignoreFile); err != nil {
		return err
	}
	if c.environ != nil && c.getenv("GIT_ATTR_NOSYSTEM") == "" {
		s.GlobalAttributes, err = readRules(systemAttributes, attributesFile)
	} else {
		s.GlobalAttributes, err = readRules(attributesFile)
	}
	return err
}

// readRules joins files of rules, so that a later file's win. A file that is not there has none.
func readRules(files ...string) (string, error) {
	var rules string
	for _, file := range files {
		content, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("reading git's rules: %w", err)
		}
		// Git skips a byte order mark only at the start of a file.
		rules += strings.TrimPrefix(string(content), "\ufeff") + "\n"
	}
	return rules, nil
}

// Global returns the settings that another repository of the same user would start with.
func (s Settings) Global() Settings {
	return Settings{
		AutoCRLF:         s.AutoCRLF,
		EOL:              s.EOL,
		FileMode:         s.FileMode,
		Symlinks:         s.Symlinks,
		IgnoreCase:       s.IgnoreCase,
		GlobalIgnore:     s.GlobalIgnore,
		GlobalAttributes: s.GlobalAttributes,
	}
}

// Configure writes the settings into a git directory made by Init. SeenAt is
// the path of that directory for the git that will use it.
func (g Git) Configure(s Settings, seenAt string) error {
	config := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tfilemode = %t\n\tbare = false\n", s.FileMode)
	if s.AutoCRLF != "" {
		config += "\tautocrlf = " + s.AutoCRLF + "\n"
	}
	if s.EOL != "" {
		config += "\teol = " + s.EOL + "\n"
	}
	if !s.Symlinks {
		config += "\tsymlinks = false\n"
	}
	if s.IgnoreCase {
		config += "\tignorecase = true\n"
	}
	files := map[string]string{"info/exclude": s.GlobalIgnore + s.LocalIgnore, "info/attributes": s.LocalAttributes}
	if s.GlobalAttributes != "" { // These rank below .gitattributes, and info/attributes above, so they need a file of their own.
		const name = "info/global-attributes"
		files[name] = s.GlobalAttributes
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(filepath.Join(seenAt, name))
		config += "\tattributesFile = \"" + quoted + "\"\n"
	}
	err := g.WriteFile("config", config)
	for name, content := range files {
		err = errors.Join(err, g.WriteFile(name, content))
	}
	return err
}

// config is a user's whole configuration, with the last value of each key.
type config struct {
	git          Git
	environ      []string
	values       map[string]string
	lfsInstalled bool
}

func readConfig(ctx context.Context, dir string, inRepository bool, environ []string) (config, error) {
	c := config{git: Git{dir: dir}, environ: environ, values: map[string]string{}}
	if environ != nil {
		c.git.userEnv = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return name != "HOME" && name != "XDG_CONFIG_HOME" && !strings.HasPrefix(name, "GIT_CONFIG_")
		})
	}
	records, err := c.git.List(ctx, nil, "-c", "safe.directory=*", "config", "--list", "--show-scope", "-z")
	if err != nil {
		return c, err
	}
	for record := range slices.Chunk(records, 2) {
		isLocal := record[0] == "local" || record[0] == "worktree"
		if isLocal && !inRepository { // The folder merely lies under that repository.
			continue
		}
		key, value, hasValue := strings.Cut(record[1], "\n")
		if !hasValue {
			value = "true"
		}
		c.values[key] = value
		if isLocal && key == "filter.lfs.smudge" && !strings.Contains(value, "--skip") {
			c.lfsInstalled = true
		}
	}
	return c, nil
}

func (c config) getenv(name string) string {
	for _, variable := range slices.Backward(c.environ) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

func (c config) isTrue(key string, unset bool) bool {
	value, set := c.values[key]
	if !set {
		return unset
	}
	return !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
}

// ruleFile returns the file that a key names or, if it is not set, the one
// that git reads by default. It returns an empty path if there is none.
func (c config) ruleFile(ctx context.Context, key, defaultName string) (string, error) {
	value, set := c.values[key]
	switch {
	case !set && c.getenv("XDG_CONFIG_HOME") != "":
		return filepath.Join(c.getenv("XDG_CONFIG_HOME"), "git", defaultName), nil
	case !set && c.getenv("HOME") != "":
		return filepath.Join(c.getenv("HOME"), ".config/git", defaultName), nil
	case value == "":
		return "", nil
	}
	file, err := c.git.Run(ctx, "-c", "safe.directory=*", "config", "--type=path", "--get", key) // Git expands a leading tilde.
	if err != nil || filepath.IsAbs(file) {
		return file, err
	}
	return filepath.Join(c.git.dir, file), nil
}
