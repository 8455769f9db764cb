package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	filesRounds  = 5
	filesChanged = 10
)

// benchFiles shows how a run's cost grows with the repository, with and without a snapshot from an earlier run.
func benchFiles(ctx context.Context, dir string) error {
	var secondRuns []time.Duration
	for _, files := range []int{5_000, 50_000} {
		job := filesJob{repo: filepath.Join(dir, fmt.Sprint(files)), dir: dir, files: files}
		if err := makeRepository(ctx, job.repo, files); err != nil {
			return err
		}
		secondRun, err := job.compareRuns(ctx)
		if err := errors.Join(err, removeSnapshot(context.WithoutCancel(ctx), job.repo)); err != nil {
			return err
		}
		secondRuns = append(secondRuns, secondRun)
	}
	fmt.Printf("\nThe second run on 50,000 files takes %.2f × as long as that on 5,000 (the aim is at most 2 ×)\n", secondRuns[1].Seconds()/secondRuns[0].Seconds())
	fmt.Println("  A run's time includes starting its containers and removing them; that of cp is the copy alone.")
	fmt.Println("  Memory is the trusted side's: that of glovebox or of a git that it ran, whichever had more.")
	return nil
}

type filesJob struct {
	repo, dir string
	files     int
}

// compareRuns compares a first and a second run with a plain copy, and returns the time of the second.
func (j filesJob) compareRuns(ctx context.Context) (time.Duration, error) {
	plainCopy := contender{"cp -a", j.copy}
	fmt.Printf("\nThe first run on %d files of 4 kB and their history, %d changes out, with the command agent (the aim is at most 2 ×, under 150 MB)\n", j.files, filesChanged)
	if err := compare(ctx, filesRounds, plainCopy, contender{"glovebox run", j.firstRun}); err != nil {
		return 0, err
	}
	fmt.Println("The second run on the same (the aim is at most 0.6 ×)")
	return compareAndTime(ctx, filesRounds, plainCopy, contender{"glovebox run", j.glovebox})
}

func (j filesJob) firstRun(ctx context.Context) (sample, error) {
	if err := removeSnapshot(ctx, j.repo); err != nil {
		return sample{}, err
	}
	return j.glovebox(ctx)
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
	if err != nil {
		return sample{}, err
	}
	edits, changed := strings.Count(o.patch, "\n+// edited\n"), len(o.result.FilesChanged)
	if edits != filesChanged || changed != filesChanged {
		return sample{}, fmt.Errorf("the patch has %d edits in %d files, not %d", edits, changed, filesChanged)
	}
	return o.sample, nil
}
