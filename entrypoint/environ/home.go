package environ

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/shellword"
)

// gitConfig lets the agent commit, whoever owns the repository.
const gitConfig = `[user]
	name = Glovebox agent
	email = agent@glovebox.invalid
[safe]
	directory = *
`

// lfsConfig is what `git lfs install` sets. There is no server to download from,
// so a file whose object the sandbox lacks is checked out as its pointer.
const lfsConfig = `[filter "lfs"]
	clean = git-lfs clean -- %f
	smudge = git-lfs smudge -- %f
	process = git-lfs filter-process
[lfs]
	skipDownloadErrors = true
`

func (c Config) furnishHome(env Env) error {
	path := env["PATH"]
	if err := os.MkdirAll(StateDir(c.Home), 0o755); err != nil {
		return err
	}
	return errors.Join(
		// Git reads this file before ~/.gitconfig, so a user's own identity wins.
		appendOnce(c.inHome(".config/git/config"), gitConfig),
		c.configureLFS(path),
		c.offerPrograms(),
		c.furnishNode(),
		c.configurePackageManagers(npmRegistry(env)),
		c.writeProfile(path),
		c.writeTrust(env),
		c.rewriteSSHRemotes(),
		c.quietComposer(),
		c.linkCargoConfig(),
	)
}

// configureLFS leaves git as it is if git-lfs is missing or cannot start, since git fails on such a filter.
func (c Config) configureLFS(path string) error {
	program, found := process.Find("git-lfs", filepath.SplitList(path))
	if !found {
		return nil
	}
	// Glovebox's own copy was built for the runner's C library, and the image's may be older.
	if strings.HasPrefix(program, contract.NodeDir+"/") && !c.Succeeds(program, "version") {
		return nil
	}
	return appendOnce(c.inHome(".config/git/config"), lfsConfig)
}

// writeProfile restores PATH in login shells, where /etc/profile resets it.
func (c Config) writeProfile(path string) error {
	ours := filepath.Join(StateDir(c.Home), "profile")
	if err := update(ours, []byte("export PATH="+shellword.Quote(path)+"\n")); err != nil {
		return err
	}
	source := ". " + shellword.Quote(ours) + "\n"
	err := appendOnce(c.inHome(".profile"), source)
	// Bash reads one of these instead, if the image has it.
	if profile, ok := firstFile(c.inHome(".bash_profile"), c.inHome(".bash_login")); ok {
		err = errors.Join(err, appendOnce(profile, source))
	}
	return err
}

// linkCargoConfig keeps the image's settings, such as a registry mirror, which
// moving CARGO_HOME would lose.
func (c Config) linkCargoConfig() error {
	config, ok := firstFile(c.Image["CARGO_HOME"]+"/config.toml", c.Image["CARGO_HOME"]+"/config")
	if c.Image["CARGO_HOME"] == "" || !ok {
		return nil
	}
	return link(c.inHome(".cargo/config.toml"), config)
}

func firstFile(paths ...string) (string, bool) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, true
		}
	}
	return "", false
}

// update replaces a file in one step, unless it has the content: in a lasting sandbox, a process may be reading it.
func update(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	fresh := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(fresh, content, 0o644); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}

// create writes a file, with the folders that lead to it, unless there is one. The user may have changed that.
func create(path, content string, mode fs.FileMode) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

// link is like create, for a symbolic link.
func link(path, target string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// appendOnce adds text to a file that does not have it yet.
func appendOnce(path, text string) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.Contains(content, []byte(text)) {
		return nil
	}
	if len(content) > 0 {
		content = append(content, '\n')
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, append(content, text...), 0o644)
}
