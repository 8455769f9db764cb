package changes

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// MaxChangedPaths is the most files and folders that a sandbox may have changed, apart from ignored ones.
	MaxChangedPaths = 500_000
	maxNameBytes    = 64 << 20
	// maxRuleFiles bounds the bytes of all .gitignore, or all .gitattributes, files.
	maxRuleFiles = 64 << 20
	// maxDepth is how deeply new folders may be nested. Each level takes a call to the sandbox and one to git.
	maxDepth = 100
	// folderBatch keeps a request for the longest paths inside one message.
	folderBatch = 4000
)

// listing is what a sandbox has changed, apart from what git would ignore.
type listing struct {
	changes        []contract.Change
	leftOut        []LeftOut
	ignoredFolders []string
}

// lister walks the sandbox's changes, one level of folders at a time. It applies the sandbox's
// own .gitignore files as it goes, so that it enters no ignored folder.
type lister struct {
	*Tracker
	listing
	files map[string]contract.Change
	// folders has each folder that was met, and pending those still to be entered.
	folders map[string]bool
	pending []string

	// rules is a temporary folder with the sandbox's .gitignore files, and ruleFolders says where those were looked for.
	rules       *os.Root
	ruleFolders map[string]bool
	ruleBudget  int64

	trackedFolders func() map[string]bool
	nameBytes      int
}

func (t *Tracker) list(ctx context.Context) (listing, error) {
	dir, err := os.MkdirTemp(t.checkout.Scratch(), "ignore-*")
	if err != nil {
		return listing{}, err
	}
	defer os.RemoveAll(dir)
	l := &lister{
		Tracker:        t,
		files:          map[string]contract.Change{},
		folders:        map[string]bool{},
		ruleFolders:    map[string]bool{},
		ruleBudget:     maxRuleFiles,
		trackedFolders: sync.OnceValue(t.checkout.TrackedFolders),
	}
	if l.rules, err = os.OpenRoot(dir); err != nil {
		return listing{}, err
	}
	defer l.rules.Close()
	visit := func(batch []contract.Change) error { return l.addBatch(ctx, batch) }
	err = t.sandbox.Changes(ctx, nil, visit)
	for err == nil && len(l.pending) > 0 {
		folders := l.pending[:min(len(l.pending), folderBatch)]
		l.pending = l.pending[len(folders):]
		err = t.sandbox.Changes(ctx, folders, visit)
	}
	if err == nil {
		err = l.addBatch(ctx, l.unlisted(t.applied))
	}
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		l.changes = append(l.changes, l.files[name])
	}
	return l.listing, err
}

// unlisted returns a change for each of paths that the sandbox has not named.
func (l *lister) unlisted(paths []string) (changes []contract.Change) {
	for _, name := range paths {
		if _, listed := l.files[name]; !listed {
			changes = append(changes, contract.Change{Path: contract.Path(name)})
		}
	}
	return changes
}

// addBatch records one batch of what the sandbox lists. It fails once the listing is past its limits.
func (l *lister) addBatch(ctx context.Context, batch []contract.Change) error {
	var legal []contract.Change
	var mayBeIgnored []string
	for _, change := range batch {
		name := string(change.Path)
		if l.isBuildProduct(change) {
			continue
		}
		if err := git.CheckPath(name); err != nil {
			l.addIllegal(change, err)
			continue
		}
		legal = append(legal, change)
		if l.couldBeIgnored(change) {
			mayBeIgnored = append(mayBeIgnored, name)
			if change.Folder { // A rule that ends in a slash matches only what git can see is a folder.
				_ = l.rules.MkdirAll(name, 0o755) // A path that cannot be made is matched as a file's.
			}
		}
	}
	ignored, err := l.ignored(ctx, mayBeIgnored)
	if err != nil {
		return err
	}
	for _, change := range legal {
		// A tracked file that has given way to an ignored folder has the same path, and is deleted all the same.
		l.addLegal(change, ignored[string(change.Path)] && l.couldBeIgnored(change))
	}
	count := len(l.files) + len(l.leftOut) + max(len(l.folders), len(l.ruleFolders))
	if count > MaxChangedPaths || l.nameBytes > maxNameBytes {
		return contract.Failf(contract.CauseGuard, "over %d files and folders that git does not ignore, or %d MiB of their names, were written under %s; "+
			"add build products to .gitignore, or have the task keep scratch files in %s", MaxChangedPaths, maxNameBytes>>20, contract.WorkDir, contract.TempDir)
	}
	return nil
}

// couldBeIgnored is false for what git tracks, to which no ignore rule applies.
func (l *lister) couldBeIgnored(change contract.Change) bool {
	name := string(change.Path)
	switch {
	case change.Folder:
		return !l.trackedFolders()[name]
	case change.Index == contract.RemovedFromIndex:
		return true
	case change.Index == contract.AddedToIndex:
		return false
	default:
		return !l.checkout.Tracks(name)
	}
}

// addIllegal records a change at a path that no repository may have.
func (l *lister) addIllegal(change contract.Change, reason error) {
	name := string(change.Path)
	l.nameBytes += len(name)
	if change.Folder && len(name) <= git.MaxPathBytes { // Git stores no folders, so only the files in this one are a problem.
		l.enter(name)
		return
	}
	l.leftOut = append(l.leftOut, LeftOut{Path: name, Reason: reason.Error()})
}

// addLegal records a change, unless git would ignore it or the sandbox has listed it before.
func (l *lister) addLegal(change contract.Change, ignored bool) {
	name := string(change.Path)
	_, isRepeat := l.files[name]
	if change.Folder {
		isRepeat = l.folders[name]
	}
	if isRepeat {
		return
	}
	if change.Index == contract.RemovedFromIndex && (!ignored || !l.checkout.Tracks(name)) { // `git add` would put it back.
		change.Index = ""
	}
	switch {
	case change.Folder && ignored:
		l.folders[name] = true
		l.listing.ignoredFolders = append(l.listing.ignoredFolders, name)
	case change.Folder:
		l.enter(name)
	case change.Index == "" && (ignored || change.Unwritten):
		return
	default:
		l.files[name] = change
	}
	l.nameBytes += len(name)
}

// enter queues a folder to be listed, unless it is nested too deeply.
func (l *lister) enter(folder string) {
	if l.folders[folder] {
		return
	}
	l.folders[folder] = true
	if strings.Count(folder, "/") >= maxDepth && !l.trackedFolders()[folder] {
		l.leftOut = append(l.leftOut, LeftOut{Path: folder, Reason: fmt.Sprintf("it is more than %d folders deep; ignore it in .gitignore", maxDepth)})
		return
	}
	l.pending = append(l.pending, folder)
}

// ignored fetches the .gitignore files that bear on paths, and returns the paths that git would ignore.
func (l *lister) ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	wanted := ruleFiles(paths, ".gitignore", l.ruleFolders)
	for _, name := range wanted {
		l.nameBytes += len(name)
	}
	r := newReceiver(l.rules, wanted, l.ruleBudget)
	if err := r.fetch(ctx, l.sandbox); err != nil { // Git follows no .gitignore that is a link, so those are not made.
		return nil, err
	}
	l.ruleBudget = r.budget
	// A .gitignore that was kept out of the sandbox applies as it is committed.
	neverGiven := slices.DeleteFunc(wanted, func(name string) bool {
		_, arrived := r.digests[name]
		wasKeptOut := l.withheld[name] || l.hides(name)
		return arrived || !wasKeptOut
	})
	if err := l.checkout.ExtractIgnoreFiles(ctx, l.rules.Name(), neverGiven); err != nil {
		return nil, err
	}
	return l.checkout.Ignored(ctx, l.rules.Name(), paths)
}
