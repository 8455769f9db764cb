package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/scratch"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// checkOut opens the folder, and settles whose word counts: the default
// branch's on GitHub, and the user's own files in a terminal.
func (j *job) checkOut(ctx context.Context) (err error) {
	if j.Invalid != nil {
		return contract.Failf(contract.CauseSettings, "%w", j.Invalid)
	}
	if err := j.recall(); err != nil {
		return err
	}
	if j.scratch, err = scratch.New(os.TempDir()); err != nil {
		return err
	}
	dir := j.absolute(j.given("dir"))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return contract.Failf(contract.CauseSettings, "`dir` is %s, which is not a folder", dir)
	}
	if j.Trigger != nil && j.given("dir") == "" {
		dir = j.findCheckout(ctx, dir)
	}
	if j.checkout, err = checkout.Open(ctx, dir, j.scratch.Path, j.Environ); err != nil {
		return err
	}
	j.policy, j.steering = j.checkout.Folder(), j.checkout.Folder()
	if j.Trigger != nil {
		return j.trustDefaultBranch(ctx)
	}
	return nil
}

// findCheckout returns the folder that the `path` of actions/checkout has put the event's repository in.
// It returns the workspace itself if that is a repository, or does not hold exactly one such folder.
func (j *job) findCheckout(ctx context.Context, workspace string) string {
	if exists(filepath.Join(workspace, ".git")) {
		return workspace
	}
	var found []string
	for _, pattern := range []string{"*/.git", "*/*/.git", "*/*/*/.git", "*/*/*/*/.git"} {
		gitDirs, _ := fs.Glob(os.DirFS(workspace), pattern) // The patterns are valid.
		for _, gitDir := range gitDirs {
			dir := filepath.Join(workspace, path.Dir(gitDir))
			repo, err := github.RepoAt(j.GitHub.ServerURL, checkout.OriginOf(ctx, dir))
			if err == nil && strings.EqualFold(repo.String(), j.Trigger.Repo.String()) {
				found = append(found, dir)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	if len(found) != 1 {
		return workspace
	}
	return found[0]
}

func (j *job) connect() (err error) {
	j.api, err = j.talk()
	return err
}

func (j *job) trustDefaultBranch(ctx context.Context) (err error) {
	t := j.Trigger
	if err := j.connect(); err != nil {
		return err
	}
	if t.DefaultBranch == "" {
		if t.DefaultBranch, err = j.api.DefaultBranch(ctx); err != nil {
			return err
		}
	}
	// A branch's name proves nothing: a fork's main can be checked out as main.
	var knownTip string
	if t.Ref == "refs/heads/"+t.DefaultBranch {
		knownTip = t.SHA
	}
	origin, err := j.origin(ctx)
	if err != nil {
		return err
	}
	if j.policy, err = j.checkout.DefaultBranch(ctx, origin, t.DefaultBranch, knownTip); err != nil {
		return err
	}
	if j.onPull() || j.checkout.Head != t.SHA {
		j.steering = j.policy
	}
	return nil
}

// resolve works out the settings, with any further layers over the door's.
func (j *job) resolve(more ...settings.Layer) error {
	resolved, err := settings.Resolve(j.file, slices.Concat(j.Given, more)...)
	if err != nil {
		return err
	}
	j.settings = resolved
	return nil
}

// findDir settles where in the checkout the agent works.
func (j *job) findDir() error {
	j.dir = filepath.ToSlash(j.checkout.Dir)
	if j.settings.Dir == "" || j.given("dir") != "" {
		return nil
	}
	j.dir = path.Clean(j.settings.Dir)
	if info, err := fs.Stat(j.checkout.Folder(), j.dir); err != nil || !info.IsDir() {
		return contract.Failf(contract.CauseSettings, "`dir` in %s is %s, which is not a folder of the repository", settings.FilePath, j.dir)
	}
	return nil
}

// readSetting reads the file that a setting names. The door's paths start at
// its own folder, and the configuration's at the repository's root.
func (j *job) readSetting(setting, name string) ([]byte, error) {
	source := j.steering
	if j.given(setting) == name {
		file := j.absolute(name)
		if name, _ = filepath.Rel(j.checkout.Root, file); !filepath.IsLocal(name) {
			return readSmall(os.DirFS(filepath.Dir(file)), filepath.Base(file), setting, filepath.Dir(file))
		}
		// What git does not track, an earlier step of the workflow wrote.
		if _, err := fs.Stat(source, name); errors.Is(err, fs.ErrNotExist) && !j.checkout.Tracks(name) {
			source = j.checkout.Folder()
		}
	}
	return readSmall(source, path.Clean(name), setting, source.Name)
}

func readSmall(source fs.FS, name, setting, where string) ([]byte, error) {
	info, err := fs.Stat(source, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, contract.Failf(contract.CauseSettings, "`%s` names %s, which is not in %s", setting, name, where)
	}
	if err == nil && info.Size() > brief.MaxDocument {
		return nil, contract.Failf(contract.CauseSettings, "`%s` names %s, which is over the limit of %d MiB", setting, name, brief.MaxDocument>>20)
	}
	data, readErr := fs.ReadFile(source, name)
	if err := cmp.Or(err, readErr); err != nil {
		return nil, contract.Failf(contract.CauseSettings, "reading the file that `%s` names: %w", setting, err)
	}
	return data, nil
}

func (j *job) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.Dir, name)
}
