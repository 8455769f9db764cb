package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

const serviceToken = "made-up-token-7f3a91c2"

// service is a real container that runs the exec service.
type service struct {
	t                *testing.T
	name, url, token string
}

// answer is any of the service's bodies. It is spelled out here, so that a renamed field fails.
type answer struct {
	TaskID, Status, Mode, Cwd, Signal, Error, ScriptPreview string
	StartedAt, CompletedAt, ObservedAt, RecordExpiresAt     time.Time
	ExitCode, DurationMs                                    *int
	Killed, AlreadyCompleted                                bool
	Stdout, Stderr                                          struct {
		Type, Content, Path  string
		Bytes                int64
		ExpiresAt, ExpiredAt time.Time
	}
	Result *answer
	Tasks  []answer
}

// fields is the body of a request, right or wrong.
type fields map[string]any

// startService takes the arguments of `docker run`, from the flags to the command.
func startService(t *testing.T, args ...string) service {
	t.Helper()
	docker, name := dockerRun(t, append([]string{"--detach", "--publish=127.0.0.1::3000"}, args...)...)
	if output, err := docker.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	s := service{t: t, name: name, token: serviceToken}
	eventually(t, "the service listens", func() bool { return strings.Contains(s.docker("logs", name), "Listening on") })
	s.url = "http://" + s.docker("port", name, "3000")
	return s
}

func serveAsRoot(t *testing.T, flags ...string) service {
	t.Helper()
	return startService(t, slices.Concat([]string{"--user=0", "-e", "SANDBOX_API_TOKEN=" + serviceToken}, flags, []string{image, "serve"})...)
}

func (s service) in(t *testing.T) service {
	s.t = t
	return s
}

func (s service) docker(args ...string) string {
	s.t.Helper()
	return mustRun(s.t, exec.Command("docker", args...))
}

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v:\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

// send takes headers as names and values in turn.
func (s service) send(method, path, body string, headers ...string) (status int, text string, err error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusSwitchingProtocols {
		return response.StatusCode, "", nil
	}
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

func (s service) call(want int, method, path, body string, headers ...string) (a answer) {
	s.t.Helper()
	status, text, err := s.send(method, path, body, headers...)
	must(s.t, err)
	if status != want {
		s.t.Fatalf("%s %s %.200s = %d, want %d: %.2000s", method, path, body, status, want, text)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	must(s.t, decoder.Decode(&a))
	return a
}

func (f fields) String() string {
	text, _ := json.Marshal(f)
	return string(text)
}

func (s service) exec(request fields) answer {
	s.t.Helper()
	return s.call(http.StatusOK, "POST", "/exec", request.String())
}

// sh runs a script that must succeed, and returns what it printed.
func (s service) sh(script string) string {
	s.t.Helper()
	a := s.exec(fields{"script": script})
	if *a.ExitCode != 0 {
		s.t.Fatalf("%s\nexited with %d:\n%s%s", script, *a.ExitCode, a.Stdout.Content, a.Stderr.Content)
	}
	return a.Stdout.Content
}

// background returns the route of a new task.
func (s service) background(script string) string {
	s.t.Helper()
	return "/exec/tasks/" + s.call(http.StatusAccepted, "POST", "/exec", fields{"script": script, "foregroundWaitMs": 0}.String()).TaskID
}

func (s service) await(route, what string, done func(answer) bool) (a answer) {
	s.t.Helper()
	eventually(s.t, what, func() bool {
		a = s.call(http.StatusOK, "GET", route, "")
		return done(a)
	})
	return a
}

func completed(a answer) bool { return a.Status == "completed" }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantExactly(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
