package sealed

import (
	"context"
	"fmt"

	"github.com/glovebox/glovebox/entrypoint/worktree"
	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/pipe"
)

// batchBytes is roughly how much of the list of changes goes in one message.
const batchBytes = 256 << 10

func unpack(_ context.Context, request contract.Unpack, stream *pipe.Stream) (contract.Done, error) {
	return contract.Done{}, worktree.Unpack(request, stream)
}

func pack(_ context.Context, request contract.Pack, stream *pipe.Stream) (contract.Done, error) {
	return contract.Done{}, worktree.Pack(request, stream)
}

func (s *server) clear(context.Context, contract.Done, *pipe.Stream) (contract.Done, error) {
	return contract.Done{}, worktree.Clear(s.WorkDir)
}

func (s *server) takeBaseline(context.Context, contract.Done, *pipe.Stream) (contract.Done, error) {
	baseline, err := worktree.TakeBaseline(s.WorkDir)
	s.baseline.Store(baseline)
	if err == nil && s.Lasting {
		err = baseline.Save(baselineFile)
	}
	return contract.Done{}, err
}

func (s *server) changes(_ context.Context, _ contract.Done, stream *pipe.Stream) (batch contract.ChangeBatch, err error) {
	baseline := s.baseline.Load()
	if baseline == nil && s.Lasting {
		if baseline, err = worktree.LoadBaseline(s.WorkDir, baselineFile); err != nil {
			return batch, fmt.Errorf("reading what the sandbox began with: %w", err)
		}
	}
	if baseline == nil {
		return batch, fmt.Errorf("%s was called before %s", contract.OpChanges, contract.OpBaseline)
	}
	changes, err := baseline.Changes()
	if err != nil {
		return batch, err
	}
	size := 0
	for _, change := range changes {
		if size > batchBytes {
			if err := stream.Send(batch); err != nil {
				return batch, err
			}
			batch.Changes, size = batch.Changes[:0], 0
		}
		batch.Changes, size = append(batch.Changes, change), size+len(change.Path)
	}
	batch.Last = true
	return batch, nil
}
