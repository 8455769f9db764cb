package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
)

const (
	proofRounds = 3
	// proofTestRuns is how often this proof must run the tests: with the new test alone, and on the untouched base.
	proofTestRuns = 2

	proofCheck = "node --test"
	// slowTest stands for a suite that takes some seconds.
	slowTest = `require("node:test")("waits", () => new Promise((done) => setTimeout(done, 5000)));` + "\n"
	// provedFix is a fix with a test that fails without it.
	provedFix = `echo 'exports.year = 2026;' > year.js
echo 'require("node:test")("year", () => require("node:assert").equal(require("./year.js").year, 2026));' > year.test.js`
)

// benchProof compares the time that `prove` adds to a run with that of the test runs which it needs.
func benchProof(ctx context.Context, dir string) (err error) {
	job := proofJob{repo: filepath.Join(dir, "repo"), dir: dir}
	err = errors.Join(
		writeFile(filepath.Join(job.repo, "slow.test.js"), []byte(slowTest)),
		writeFile(filepath.Join(job.repo, "year.js"), []byte("exports.year = 2025;\n")),
		makeRepository(ctx, job.repo, agentFiles),
	)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeSnapshot(context.WithoutCancel(ctx), job.repo)) }()
	fmt.Printf("\nWhat `prove` adds to a run, beside %d runs of a five-second test suite in one container (the aim is at most 1.2 ×)\n", proofTestRuns)
	return compare(ctx, proofRounds, contender{"docker run --rm", job.testRuns}, contender{"added by prove", job.added})
}

type proofJob struct{ repo, dir string }

// added is the difference between a run with the proof and one without it.
func (j proofJob) added(ctx context.Context) (sample, error) {
	without, err := j.run(ctx, false)
	if err != nil {
		return sample{}, err
	}
	with, err := j.run(ctx, true)
	return sample{time: with.time - without.time}, err
}

func (j proofJob) run(ctx context.Context, prove bool) (finishedRun, error) {
	o, err := gloveboxRun(ctx, j.repo, j.dir, "--agent", "command", "--verify", proofCheck, "--prove="+strconv.FormatBool(prove), "--", provedFix)
	if err != nil {
		return o, err
	}
	proof := o.result.Proof
	proved := proof != nil && proof.TestsFailWithoutChange != nil && *proof.TestsFailWithoutChange
	if proved != prove {
		return o, fmt.Errorf("with `prove` set to %t, whether the test was seen to fail is %t", prove, proved)
	}
	return o, nil
}

func (j proofJob) testRuns(ctx context.Context) (sample, error) {
	script := fmt.Sprintf("for run in $(seq %d); do %s; done", proofTestRuns, proofCheck)
	s, _, err := timed(command(ctx, "docker", "run", "--rm", "--pull", "never", "--network", "none", "--user", currentUser(),
		"--volume", j.repo+":/repo:ro", "--workdir", "/repo", "--entrypoint", "sh", runnerImage, "-ec", script))
	return s, err
}
