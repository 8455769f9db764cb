package pipeline

import (
	"context"

	"github.com/glovebox/glovebox/internal/brief"
)

func (j *job) writeBrief(ctx context.Context) (err error) {
	in := brief.Input{Settings: j.settings, Read: j.readSetting, Steering: j.steering, Dir: j.dir, Secrets: j.secrets}
	if j.brief, err = brief.Compose(in); err != nil {
		return err
	}
	j.brief.Task.OAuth = j.credential.OAuth
	j.report.Request, j.report.Script, j.report.Title = j.brief.Request, j.brief.Script, j.settings.Title
	return nil
}
