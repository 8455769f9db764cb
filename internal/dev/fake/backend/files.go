package fakebackend

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
	"github.com/glovebox/glovebox/internal/wire/worktree"
)

func (i *instance) unpack(request contract.Unpack, stream *pipe.Stream) (done contract.Done, err error) {
	if request.Dir, err = i.folders.locate(request.Dir); err != nil {
		return done, err
	}
	return done, worktree.Unpack(request, stream)
}

func (i *instance) pack(request contract.Pack, stream *pipe.Stream) (done contract.Done, err error) {
	if request.Dir, err = i.folders.locate(request.Dir); err != nil {
		return done, err
	}
	return done, worktree.Pack(request, stream)
}

func (i *instance) clear(done contract.Done, _ *pipe.Stream) (contract.Done, error) {
	if i.folders.borrowed {
		return done, errors.New("the work folder is not this sandbox's own copy")
	}
	return done, worktree.Clear(i.folders.work)
}

func (i *instance) takeBaseline(request contract.Baseline, _ *pipe.Stream) (contract.Done, error) {
	baseline, err := worktree.TakeBaseline(i.folders.work, request.Skip, i.tracked())
	i.baseline.Store(baseline)
	return contract.Done{}, err
}

// changes answers with a single batch, which is enough for a test's files.
func (i *instance) changes(request contract.ListChanges, _ *pipe.Stream) (batch contract.ChangeBatch, err error) {
	batch.Last = true
	switch baseline := i.baseline.Load(); {
	case baseline == nil:
		err = fmt.Errorf("%s was called before %s", contract.OpChanges, contract.OpBaseline)
	case len(request.Folders) == 0:
		batch.Changes, err = baseline.Changes(i.tracked())
	default:
		batch.Changes, err = baseline.ChangesIn(request.Folders)
	}
	return batch, err
}

// tracked returns the paths in git's index, or nil if the work folder is no repository.
func (i *instance) tracked() map[string]bool {
	cmd := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "-z")
	cmd.Dir = i.folders.work
	cmd.Env = *i.env.Load()
	output, err := cmd.Output()
	if err != nil {
		return nil
	}
	tracked := map[string]bool{}
	for path := range strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == 0 }) {
		tracked[path] = true
	}
	return tracked
}
