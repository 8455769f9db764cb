package toolchain_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAdviceAboutAPackageAlsoHoldsOnKubernetes(t *testing.T) {
	t.Parallel()
	for reason, job := range map[string]string{
		"it is a browser":             "steps: [{run: sudo apt-get install chromium}, {run: npm test}]",
		"a source that CI adds":       "steps: [{run: 'sudo add-apt-repository ppa:a/b && sudo apt-get install theirs'}, {run: npm test}]",
		"it needs service containers": "services: {db: {}}, steps: [{run: npm test}]",
	} {
		d := npmProject.and(files{ciPath: "on: push\njobs: {a: {" + job + "}}"}).describe(t)
		mentions(t, d, reason)
		mentions(t, d, "to `packages` or, on Kubernetes, to your `image`")
	}
}

func TestAdviceAboutAnEmptySubmoduleIsForTheTerminal(t *testing.T) {
	t.Parallel()
	repo := npmProject.and(workflow("[{uses: actions/checkout@v5, with: {submodules: true}}, {run: npm test}]")).
		and(files{".gitmodules": "[submodule \"a\"]\n\tpath = libs/a\n"})
	equal(t, "what was skipped", skips(repo.describe(t)),
		"the submodule libs/a: it is empty, and CI checks it out: run `git submodule update --init --recursive`")
	equal(t, "once it is checked out", skips(repo.and(files{"libs/a/a.c": ""}).describe(t)), "")
}

func TestAdviceAboutAHostNamesWhatReachesIt(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]string{
		"github.com":     "name it in `allow-hosts` if the project needs it",
		"10.0.0.1":       "and also in `allow-private` if its address is private",
		"localhost:4873": "name its server and port in `forward` if the project needs it",
	} {
		if got := skips(npmProject.and(files{".npmrc": "registry=http://" + host}).describe(t)); !strings.HasSuffix(got, want) {
			t.Errorf("what was skipped = %q, want it to end with %q", got, want)
		}
	}
}

func TestACrossCompilerIsNotInstalled(t *testing.T) {
	t.Parallel()
	d := goProject.and(workflow("[{run: sudo apt-get install gcc-aarch64-linux-gnu libpq-dev}, {run: go test ./...}]")).describe(t)

	equal(t, "packages", fmt.Sprint(d.Packages), "[{libpq-dev .github/workflows/ci.yml}]")
	mentions(t, d, "gcc-aarch64-linux-gnu")
}
