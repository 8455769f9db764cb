// Package fakerunner starts a step the way GitHub's runner does, and reads what
// the step leaves for it: outputs, state, the summary and workflow commands.
package fakerunner

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// RuntimeToken is the credential that the runner puts in every step's environment.
const RuntimeToken = "runtime-token-5f0c1b7e9a3d4c62"

// The runner keeps these folders in its temporary folder, and mounts them in a container action.
const (
	homeFolder     = "_github_home"
	workflowFolder = "_github_workflow"
	commandsFolder = "_runner_file_commands"
)

// Step is one `uses:` step of a job.
type Step struct {
	GitHub *fakegithub.Server
	Repo   *fakegithub.Repo
	// Workspace and Temp are the runner's folders on this machine.
	Workspace, Temp string

	Event   string // by default workflow_dispatch
	Payload []byte
	Ref     string // by default the default branch's
	SHA     string
	Actor   string // by default the repository's owner
	RunID   int64
	Inputs  map[string]string
	Env     []string // NAME=value, as under `env:`

	id string // It makes the names of the step's command files unique.
}

// Environ creates the files that the runner gives a step, and returns the step's variables for a start on this machine.
func (s *Step) Environ() ([]string, error) {
	env := s.environment(s.Workspace, s.inTemp(homeFolder), s.inTemp(workflowFolder), s.inTemp(commandsFolder))
	return env, s.prepare()
}

// Native returns a command that runs a glovebox binary on this machine with the step's variables.
func (s *Step) Native(binary string) (*exec.Cmd, error) {
	env, err := s.Environ()
	cmd := exec.Command(binary)
	cmd.Dir = s.Workspace
	cmd.Env = env
	return cmd, err
}

// Docker returns the runner's own `docker run` command for a container action. The
// job's network is the host's, where the stand-ins listen.
func (s *Step) Docker(image string, options ...string) (*exec.Cmd, error) {
	env := s.environment("/github/workspace", "/github/home", "/github/workflow", "/github/file_commands")
	args := []string{"run", "--name", "glovebox_" + strings.ToLower(rand.Text()[:6]), "--workdir", "/github/workspace", "--rm", "--network", "host"}
	for _, variable := range env {
		args = append(args, "-e", variable)
	}
	for _, mount := range []struct{ source, target string }{
		{"/var/run/docker.sock", "/var/run/docker.sock"},
		{s.Temp, "/github/runner_temp"},
		{s.inTemp(homeFolder), "/github/home"},
		{s.inTemp(workflowFolder), "/github/workflow"},
		{s.inTemp(commandsFolder), "/github/file_commands"},
		{s.Workspace, "/github/workspace"},
	} {
		args = append(args, "-v", mount.source+":"+mount.target)
	}
	return exec.Command("docker", slices.Concat(args, options, []string{image})...), s.prepare()
}

// environment returns the step's variables, given where the step sees its folders. Each call names new command files.
func (s *Step) environment(workspace, home, workflow, commands string) []string {
	s.id = rand.Text()
	env := []string{
		"CI=true", "GITHUB_ACTIONS=true", "HOME=" + home, "ACTIONS_RUNTIME_TOKEN=" + RuntimeToken,
		"GITHUB_SERVER_URL=" + s.GitHub.URL, "GITHUB_API_URL=" + s.GitHub.APIURL, "GITHUB_REPOSITORY=" + s.Repo.FullName,
		"GITHUB_WORKSPACE=" + workspace, "GITHUB_EVENT_PATH=" + workflow + "/event.json",
		"GITHUB_EVENT_NAME=" + cmp.Or(s.Event, "workflow_dispatch"), "GITHUB_ACTOR=" + cmp.Or(s.Actor, s.Repo.Owner),
		"GITHUB_REF=" + cmp.Or(s.Ref, "refs/heads/"+fakegithub.DefaultBranch), "GITHUB_SHA=" + s.SHA,
		fmt.Sprintf("GITHUB_RUN_ID=%d", cmp.Or(s.RunID, 1)),
	}
	for _, file := range commandFiles() {
		env = append(env, "GITHUB_"+file+"="+commands+"/"+file+"_"+s.id)
	}
	for name, value := range s.Inputs {
		env = append(env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return append(env, s.Env...)
}

func commandFiles() []string { return []string{"OUTPUT", "STATE", "STEP_SUMMARY"} }

// prepare creates the folders, the empty command files and the file with the event.
func (s *Step) prepare() (err error) {
	for _, dir := range []string{homeFolder, workflowFolder, commandsFolder} {
		err = errors.Join(err, os.MkdirAll(s.inTemp(dir), 0o755))
	}
	for _, file := range commandFiles() {
		err = errors.Join(err, os.WriteFile(s.commandFile(file), nil, 0o644))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(s.Temp, workflowFolder, "event.json"), s.Payload, 0o644))
}

func (s *Step) commandFile(name string) string {
	return filepath.Join(s.Temp, commandsFolder, name+"_"+s.id)
}

func (s *Step) inTemp(folder string) string { return filepath.Join(s.Temp, folder) }
