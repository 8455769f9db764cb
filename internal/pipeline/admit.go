package pipeline

import (
	"context"

	"github.com/glovebox/glovebox/internal/settings"
)

type conversation struct{}

type skip string

func (s skip) Error() string { return string(s) }

func (j *job) admit(ctx context.Context) (err error) {
	if j.file, err = settings.Load(j.policy); err != nil {
		return err
	}
	return j.resolve()
}
