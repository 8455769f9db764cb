package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	filesRounds  = 5
	filesChanged = 10
)

// benchFiles shows how a run's cost grows with the repository.
func benchFiles(ctx context.Context, dir string) error {
	for _, files := range []int{5_000, 50_000} {
		fmt.Printf("\n%d files of 4 kB and their history in, %d changes out, with the command agent (the aim is at most 1.5 ×, under 150 MB)\n", files, filesChanged)
		job := filesJob{repo: filepath.Join(dir, fmt.Sprint(files)), dir: dir, files: files}
		if err := makeRepository(ctx, job.repo, files); err != nil {
			return err
		}
		if err := compare(ctx, filesRounds, contender{"cp -a", job.copy}, contender{"glovebox run", job.glovebox}); err != nil {
			return err
		}
	}
	fmt.Println("  A run's time includes starting its container and removing it; that of cp is the copy alone.")
	fmt.Println("  Memory is the trusted side's: that of glovebox or of a git that it ran, whichever had more.")
	return nil
}

type filesJob struct {
	repo, dir string
	files     int
}

func (j filesJob) copy(ctx context.Context) (sample, error) {
	target := filepath.Join(j.dir, "copy")
	s, _, err := timed(command(ctx, "cp", "-a", j.repo, target))
	if err == nil {
		_, err = os.Stat(filepath.Join(target, sourceFile(j.files-1)))
	}
	return s, errors.Join(err, os.RemoveAll(target))
}

func (j filesJob) glovebox(ctx context.Context) (sample, error) {
	var script strings.Builder
	for i := range filesChanged {
		// sed fails unless the file has arrived.
		fmt.Fprintf(&script, "sed -i '1i // edited' %s\n", sourceFile(j.files-1-i*j.files/filesChanged))
	}
	o, err := gloveboxRun(ctx, j.repo, j.dir, "--agent", "command", script.String())
	if got := strings.Count(o.patch, "\n+// edited\n"); err == nil && (got != filesChanged || len(o.result.FilesChanged) != filesChanged) {
		err = fmt.Errorf("the patch has %d edits in %d files, not %d", got, len(o.result.FilesChanged), filesChanged)
	}
	return o.sample, err
}
