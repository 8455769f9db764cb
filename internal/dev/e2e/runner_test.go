package e2e

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// runnerUser is an ordinary user, as a runner's is. The Action's container runs as root.
func runnerUser() (uid, gid int) {
	if os.Getuid() == 0 {
		return 1001, 1001
	}
	return os.Getuid(), os.Getgid()
}

func walkAll(t *testing.T, dir string, visit func(path string) error) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return visit(path)
	}))
}

// asRunnerUser starts a step whose workspace and temporary folder are the runner's user's, and
// waits for it to succeed. That user must be able to delete them for the next job, so must still own all.
func (w *world) asRunnerUser(s *fakerunner.Step, options ...string) *process {
	w.T.Helper()
	cmd, err := s.Docker(actionImage, options...)
	must(w.T, err)
	uid, gid := runnerUser()
	for _, dir := range []string{s.Workspace, s.Temp} {
		walkAll(w.T, dir, func(path string) error { return os.Lchown(path, uid, gid) })
	}
	p := start(w.T, cmd)
	p.Step = s
	p.Succeeds()
	for _, dir := range []string{s.Workspace, s.Temp} {
		walkAll(w.T, dir, func(path string) error {
			var stat syscall.Stat_t
			err := syscall.Lstat(path, &stat)
			if err == nil && (int(stat.Uid) != uid || int(stat.Gid) != gid) {
				w.T.Errorf("%s belongs to %d:%d, not to the runner's %d:%d", path, stat.Uid, stat.Gid, uid, gid)
			}
			return err
		})
	}
	return p
}

// actionDefinition is the text of action.yml.
func actionDefinition(t *testing.T) string {
	definition, err := os.ReadFile("../../../action.yml")
	must(t, err)
	return string(definition)
}

// postStepInDocker runs the post step of a step that has ended, as action.yml defines it.
func (w *world) postStepInDocker(s *fakerunner.Step) *process {
	entrypoint := regexp.MustCompile(`post-entrypoint: (\S+)`).FindStringSubmatch(actionDefinition(w.T))
	if entrypoint == nil {
		w.T.Fatal("action.yml has no post step")
	}
	post := *s
	var err error
	post.Env, err = s.PostEnv()
	must(w.T, err)
	return w.asRunnerUser(&post, "--entrypoint", entrypoint[1])
}

// plantSandbox starts a container as if the step's run had left it, and returns its ID.
func plantSandbox(t *testing.T, s *fakerunner.Step) string {
	out, err := exec.Command("docker", "run", "--detach", "--network", "none", "--label", docker.RunLabel+"="+runOf(t, s), "--entrypoint", "sleep", actionImage, "600").Output()
	must(t, err)
	id := strings.TrimSpace(string(out))
	t.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", id).Run() })
	return id
}

func TestRunnersDockerRunOpensPullRequest(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n", "package.json": "{}\n"}) // for which the step caches npm's registry
	want := fixDate(w)
	s := w.Step(inputs{"prompt": "Fix the failing date test."})

	p := w.asRunnerUser(s)

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", want)
	equal(t, "parents", w.Repo.Show(pull.HeadCommit).Parents, []string{w.Head})
	equal(t, "the model's key", w.Model.Requests()[0].Key, modelKey)
	equal(t, "pull-request-url", p.Outputs()["pull-request-url"], pull.URL)
	equal(t, "the result's commit", p.Result().Commit, pull.HeadCommit)
	contains(t, "the patch", p.Open(p.Outputs()["patch-file"]), "-2025\n+2026\n")
	contains(t, "the summary", p.Summary(), pull.URL)

	leftover := plantSandbox(t, s)
	turns, calls := len(w.Model.Requests()), len(w.GitHub.Calls())
	post := w.postStepInDocker(s)

	equal(t, "the post step's log", post.Text(), "")
	equal(t, "the post step's outputs", post.Outputs(), map[string]string{})
	equal(t, "requests to the model", len(w.Model.Requests()), turns)
	equal(t, "calls to GitHub", len(w.GitHub.Calls()), calls)
	if exec.Command("docker", "container", "inspect", leftover).Run() == nil {
		t.Error("the post step has left the run's container")
	}
	equal(t, "git status", w.Git("status", "--porcelain"), "")
}

// A step that is cancelled at once saves no state, and act hands over none.
func TestPostStepWithoutStateDoesNothing(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	s := w.Step(inputs{"agent": "command", "prompt": "echo 2026 > date.txt"})
	_, err := s.Docker(actionImage) // prepared, but never started
	must(t, err)

	equal(t, "the post step's log", w.postStepInDocker(s).Text(), "")
	w.WantNothingPushed()
}

func TestRunnersWorkspaceStaysItsUsersOverTwoSteps(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n", "old/gone.txt": "x\n"})
	script := func(script string, given inputs) *process {
		given["agent"], given["prompt"] = "command", script
		return w.asRunnerUser(w.Step(given))
	}

	first := script("echo 2026 > date.txt; rm -r old; mkdir -p new/deep; echo made > new/deep/file; ln -s date.txt link",
		inputs{"publish": "workspace", "result-file": "out/of/the/way/result.json"})

	equal(t, "files", []string{w.Read("date.txt"), w.Read("new/deep/file"), w.Read("link"), w.Read("old/gone.txt")}, []string{"2026\n", "made\n", "2026\n", "(absent)"})
	equal(t, "result-file", first.Outputs()["result-file"], "out/of/the/way/result.json")
	equal(t, "status", first.Result().Status, contract.StatusSuccess)

	// The second step sees the first one's work, but proposes only its own.
	second := script("cat date.txt new/deep/file > both.txt", inputs{"patch-file": "out/second.patch", "result-file": "/github/runner_temp/result.json"})

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"both.txt": "2026\nmade\n"}})
	contains(t, "the second patch", second.Open("out/second.patch"), "+++ b/both.txt")
	uploaded, err := second.Step.Upload(second.Outputs()["result-file"])
	must(t, err)
	equal(t, "the result in RUNNER_TEMP", second.Open(filepath.Join(second.Step.Temp, "result.json")), uploaded)
	contains(t, "the first patch", first.Patch(), "+++ b/new/deep/file")
}

// actWorkflow takes the workflow's name, from which act makes its containers', and the model's address.
const actWorkflow = `name: %s
on: workflow_dispatch
permissions: {contents: write, pull-requests: write}
jobs:
  fix:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: agent
        uses: glovebox/glovebox@main
        with:
          prompt: Fix the failing date test.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          model-url: %s
      - name: Read the outputs
        env:
          OUTPUTS: ${{ steps.agent.outputs.status }} ${{ steps.agent.outputs.files-changed }} ${{ steps.agent.outputs.pull-request-url }}
          RESULT: ${{ steps.agent.outputs.result-file }}
          PATCH: ${{ steps.agent.outputs.patch-file }}
        run: |
          echo "outputs: $OUTPUTS"
          echo "result:" $(grep '"commit"' "$RESULT")
          echo "patch:" $(grep '^[-+]2' "$PATCH")
          status=$(git -c safe.directory="$PWD" status --porcelain)
          echo "status: [$status]"
`

// act runs the checkout's workflow. The Action's image serves for the job too, since it has bash and git.
func (w *world) act() *process {
	binary, err := filepath.Abs("../../../.cache/bin/act")
	must(w.T, err)
	if _, err := os.Stat(binary); err != nil {
		w.T.Fatalf("%v: run `make setup`", err)
	}
	// act cannot give a build the arguments that name local base images, so it gets the built image.
	action := w.T.TempDir()
	definition := strings.Replace(actionDefinition(w.T), "image: Dockerfile", "image: docker://"+actionImage, 1)
	must(w.T, os.WriteFile(filepath.Join(action, "action.yml"), []byte(definition), 0o644))

	cmd := exec.Command(binary, "workflow_dispatch", "--platform", "ubuntu-latest="+actionImage, "--local-repository", "glovebox/glovebox@main="+action,
		"--pull=false", "--action-offline-mode", "--no-cache-server", "--rm", "--actor", w.Repo.Owner,
		"--github-instance", strings.TrimPrefix(w.GitHub.URL, "http://"), "--env", "GITHUB_REPOSITORY="+w.Repo.FullName,
		"--env", "GITHUB_SERVER_URL="+w.GitHub.URL, "--env", "GITHUB_API_URL="+w.GitHub.APIURL,
		"--secret", "GITHUB_TOKEN="+w.Token, "--secret", "ANTHROPIC_API_KEY="+modelKey)
	cmd.Dir, cmd.Env = w.Dir, append(machineEnv(), "HOME="+w.home, "XDG_CACHE_HOME="+w.home, "ACT_DISABLE_VERSION_CHECK=1")
	return start(w.T, cmd)
}

func TestWorkflowUnderActOpensPullRequest(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	want := fixDate(w)
	w.Repo.Commit("main", change{Write: files{".github/workflows/fix.yml": fmt.Sprintf(actWorkflow, "fix-"+rand.Text()[:8], w.ModelURL)}})
	w.CheckOut(fakegithub.CheckoutOptions{})

	p := w.act().Succeeds()

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", want)
	equal(t, "parents", w.Repo.Show(pull.HeadCommit).Parents, []string{w.Head})
	p.Logs(`outputs: success ["date.txt"] `+pull.URL, `result: "commit": "`+pull.HeadCommit, "patch: -2025 +2026", "status: []",
		"Success - Post glovebox/glovebox@main")
	equal(t, "runs of the agent", strings.Count(p.Text(), "Running Claude Code"), 1)
	lacks(t, "the log", p.Text(), modelKey, w.Token)
}
