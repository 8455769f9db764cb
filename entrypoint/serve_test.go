package main

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestExecService(t *testing.T) {
	t.Parallel()
	s := serveAsRoot(t, "-e", "SOME_KEY=not-for-tasks", "-e", "TZ=Asia/Tokyo")
	for name, test := range map[string]func(*testing.T, service){
		"modes": testModes, "refusals": testRefusals, "token": testToken, "life cycle": testLifeCycle,
		"kill": testKill, "200 at once": testManyTasks, "a gigabyte": testGigabyte,
	} {
		t.Run(name, func(t *testing.T) { test(t, s.in(t)) })
	}
}

func testModes(t *testing.T, s service) {
	for _, c := range []struct {
		request fields
		want    string
	}{
		{fields{"script": "id; pwd; shopt -q login_shell && echo $0 $# $DISPLAY $TZ"}, "uid=1000(agent) gid=1000(agent) groups=1000(agent)\n/home/agent\nbash 0 :100 Asia/Tokyo\n"},
		{fields{"script": `echo "$PWD $A" >/dev/stdout`, "cwd": "/tmp", "env": fields{"A": "<'$(x)'>"}}, "/tmp <'$(x)'>\n"},
		{fields{"script": "echo $PATH $#", "env": fields{"PATH": "/my own"}}, "/my own 0\n"},
		{fields{"script": "-x 2>/dev/null; cat; echo no input"}, "no input\n"},
		{fields{"script": "#" + strings.Repeat("x", 1<<20) + "\necho long"}, "long\n"},
		{fields{"script": "npm prefix --global; uv tool dir --bin"}, "/home/agent/.local\n/home/agent/.local/bin\n"},
		{fields{"mode": "javascript", "script": "import os from 'node:os'; console.log(await os.userInfo().username)"}, "agent\n"},
		{fields{"mode": "python", "script": "print('你好', sum(range(10)))", "foregroundWaitMs": int64(1) << 62}, "你好 45\n"},
	} {
		wantExactly(t, s.exec(c.request).Stdout.Content, c.want)
	}
	a := s.exec(fields{"script": "echo out; echo err >&2; exit 3"})
	if a.TaskID != "" || !completed(a) || a.Mode != "shell" || *a.ExitCode != 3 || a.DurationMs == nil ||
		a.Stdout.Content != "out\n" || a.Stderr.Content != "err\n" || a.Stderr.Type != "inline" || a.Stderr.Bytes != 4 {
		t.Errorf("got %+v", a)
	}
}

func testRefusals(t *testing.T, s service) {
	for _, c := range []struct {
		status               int
		route, body, because string
	}{
		{400, "POST /exec", `{"script":`, "one JSON object"},
		{400, "POST /exec", `{"script":"true"} {}`, "more follows"},
		{400, "POST /exec", `{"script":"true","timeout":1}`, `unknown field "timeout"`},
		{400, "POST /exec", fields{"script": strings.Repeat("#", 2<<20)}.String(), "over 2 MiB"},
		{400, "GET /exec/tasks?status=done", "", "running or completed"},
		{404, "GET /exec/tasks/t1", "", `no such task as "t1"`},
		{404, "DELETE /exec/tasks/t1", "", `no such task as "t1"`},
		{404, "GET /", "", "no such route"},
		{405, "GET /exec", "", "only POST"},
		{405, "PUT /exec/tasks/t1", "", "only GET, DELETE"},
		{422, "POST /exec", `{}`, "script is empty"},
		{422, "POST /exec", `{"script":"a\u0000"}`, "NUL"},
		{422, "POST /exec", `{"script":"true","mode":"ruby"}`, `mode is "ruby"`},
		{422, "POST /exec", `{"script":"true","cwd":"tmp"}`, "absolute"},
		{422, "POST /exec", `{"script":"true","cwd":"/nowhere"}`, "no such folder"},
		{422, "POST /exec", `{"script":"true","cwd":"/root"}`, "in /root: permission denied"},
		{422, "POST /exec", `{"script":"true","foregroundWaitMs":-1}`, "0 or more"},
		{422, "POST /exec", `{"script":"true","env":{"A=B":""}}`, `the name "A=B"`},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		wantText(t, s.call(c.status, method, path, c.body).Error, c.because)
	}
	const script = `{"script":"true"}`
	wantText(t, s.call(403, "POST", "/exec", script, "Origin", "https://page.invalid").Error, "web page")
	wantText(t, s.call(403, "GET", "/exec/tasks", "", "Sec-Fetch-Site", "cross-site").Error, "web page")
	s.call(200, "POST", "/exec", script, "Host", "sandbox.example.com")
}

func testToken(t *testing.T, s service) {
	for _, header := range []string{"", "Bearer", "Bearer wrong", serviceToken, "Basic " + serviceToken} {
		for _, path := range []string{"/exec", "/mcp"} {
			wantText(t, s.call(401, "POST", path, `{"script":"true"}`, "Authorization", header).Error, "SANDBOX_API_TOKEN")
		}
	}
	s.call(200, "GET", "/exec/tasks", "", "Authorization", "bearer "+serviceToken)
	s.call(200, "GET", "/healthz", "", "Authorization", "")
	wantHidden(t, s, "not-for-tasks")
}

// wantHidden has a task look for the token, and other secrets, wherever it can.
func wantHidden(t *testing.T, s service, others ...string) {
	t.Helper()
	seen := s.sh(`cat /proc/[0-9]*/{environ,cmdline} /etc/profile.d/* ~/.bash* ~/.local/state/glovebox/* 2>&1 | tr '\0' '\n'; head -c1 /proc/1/fd/2 2>&1 || true`)
	wantText(t, seen, "HOME=/home/agent", "/proc/1/environ: Permission denied", "'/proc/1/fd/2' for reading: Permission denied")
	for _, secret := range append(others, s.token) {
		if strings.Contains(seen, secret) {
			t.Errorf("a task found %s:\n%s", secret, seen)
		}
	}
}

func testLifeCycle(t *testing.T, s service) {
	script := "echo so far; until [ -e /tmp/go-on ]; do sleep 0.05; done; echo end #" + strings.Repeat("é", 200)
	id := s.call(http.StatusAccepted, "POST", "/exec", fields{"script": script, "foregroundWaitMs": 50}.String()).TaskID
	route := "/exec/tasks/" + id
	listed := func(filter string) (answer, bool) {
		tasks := s.call(200, "GET", "/exec/tasks"+filter, "").Tasks
		if !slices.IsSortedFunc(tasks, func(a, b answer) int { return a.StartedAt.Compare(b.StartedAt) }) {
			t.Errorf("not oldest first: %+v", tasks)
		}
		if i := slices.IndexFunc(tasks, func(a answer) bool { return a.TaskID == id }); i >= 0 {
			return tasks[i], true
		}
		return answer{}, false
	}

	if a := s.await(route, "output is live", func(a answer) bool { return a.Stdout.Content == "so far\n" }); a.Status != "running" || a.ExitCode != nil {
		t.Errorf("got %+v", a)
	}
	running, _ := listed("?status=running")
	wantExactly(t, running.ScriptPreview, string([]rune(script)[:200]))
	if _, found := listed("?status=completed"); found {
		t.Error("a running task is listed as completed")
	}

	before := len(s.call(200, "GET", "/exec/tasks", "").Tasks)
	s.sh("touch /tmp/go-on")
	if after := len(s.call(200, "GET", "/exec/tasks", "").Tasks); after != before {
		t.Errorf("a task that ended in the foreground took the list from %d to %d", before, after)
	}
	eventually(t, "it is listed as completed", func() bool { _, found := listed("?status=completed"); return found })
	if a, _ := listed(""); !a.RecordExpiresAt.IsZero() {
		t.Errorf("listing started the record's last minutes: %+v", a)
	}
	first, second := s.call(200, "GET", route, ""), s.call(200, "GET", route, "")
	if first.Stdout.Content != "so far\nend\n" || first.RecordExpiresAt.Sub(first.ObservedAt) != 10*time.Minute || second.ObservedAt != first.ObservedAt {
		t.Errorf("got %+v\nand then %+v", first, second)
	}
}

func testKill(t *testing.T, s service) {
	sleepers := func(want string) func() bool {
		return func() bool { return s.sh("pgrep -fxc 'sleep 777.' || true") == want+"\n" }
	}
	bystander := s.background("sleep 7770")
	// A plain child, one deaf to SIGTERM, one in its own group, one in its own session, and an orphan.
	route := s.background(`sleep 7771 & (trap '' TERM; sleep 7772) &
		timeout 1h sleep 7773 & setsid sh -c 'trap "" TERM; sleep 7774' & (sleep 7775 &); wait`)
	eventually(t, "all have started", sleepers("6"))

	a := s.call(200, "DELETE", route, "")
	if !a.Killed || a.AlreadyCompleted || !completed(a) || !a.Result.Killed || a.Result.Signal != "terminated" || *a.Result.ExitCode != -1 {
		t.Errorf("got %+v with %+v", a, a.Result)
	}
	wantExactly(t, s.sh("pgrep -fxa 'sleep 777.' | cut -d' ' -f2-"), "sleep 7770\n")
	if again := s.call(200, "DELETE", route, ""); again.Killed || !again.AlreadyCompleted {
		t.Errorf("the second time, got %+v", again)
	}
	s.call(200, "DELETE", bystander, "")

	// What a task leaves in the background does not hold it up, and still goes with it.
	route = s.background("sleep 7776 &")
	s.await(route, "the shell has ended", completed)
	eventually(t, "its child lives on", sleepers("1"))
	if s.call(200, "DELETE", route, ""); !sleepers("0")() {
		t.Error("the child outlived the kill")
	}
}

func testManyTasks(t *testing.T, s service) {
	const tasks = 200
	// The lock holds every task until all are running.
	holder := s.background("exec flock /tmp/gate sh -c 'echo held; sleep 1h'")
	s.await(holder, "the lock is held", func(a answer) bool { return a.Stdout.Bytes > 0 })
	var clients sync.WaitGroup
	defer clients.Wait()
	for i := range tasks {
		clients.Go(func() {
			_, text, err := s.send("POST", "/exec", fields{"script": fmt.Sprintf("echo out %d; flock -s /tmp/gate echo err %[1]d >&2", i), "foregroundWaitMs": 600_000}.String())
			if err != nil {
				t.Error(err)
			}
			wantText(t, text, fmt.Sprintf(`"content":"out %d\n"`, i), fmt.Sprintf(`"content":"err %d\n"`, i))
		})
	}
	s.await("/exec/tasks?status=running", "all are running", func(a answer) bool { return len(a.Tasks) > tasks })
	s.call(200, "DELETE", holder, "")
}

func testGigabyte(t *testing.T, s service) {
	a := s.exec(fields{"script": "echo first; head -c 1000000000 /dev/zero; echo last", "foregroundWaitMs": 600_000})
	if a.Stdout.Type != "file" || a.Stdout.Bytes != 1_000_000_011 || a.Stdout.ExpiresAt.Sub(a.CompletedAt) != 12*time.Hour || a.Stderr.Type != "inline" {
		t.Errorf("got %+v", a)
	}
	wantExactly(t, s.sh(fmt.Sprintf("head -c6 %s; tail -c5 %[1]s; stat -c%%s %[1]s", a.Stdout.Path)), "first\nlast\n1000000011\n")
	peak, err := strconv.Atoi(strings.Fields(s.sh("grep VmHWM /proc/1/status"))[1])
	must(t, err)
	t.Logf("the service's peak memory is %d kB", peak)
	if peak*1024 > 100e6 {
		t.Errorf("that is over 100 MB")
	}
}

func TestExecOutputExpiresAndAFullDiskIsReported(t *testing.T) {
	t.Parallel()
	s := serveAsRoot(t, "--tmpfs=/out:size=1m", "-e", "EXEC_OUTPUT_DIR=/out/tasks",
		"-e", "EXEC_INLINE_OUTPUT_LIMIT_BYTES=64", "-e", "EXEC_OUTPUT_TTL=1s", "-e", "EXEC_CLEANUP_INTERVAL=100ms")
	if at, over := s.exec(fields{"script": "printf %64s"}), s.exec(fields{"script": "printf %65s"}); at.Stdout.Type != "inline" || over.Stdout.Bytes != 65 || over.Stdout.Type == "inline" {
		t.Errorf("at the limit %+v, and over it %+v", at.Stdout, over.Stdout)
	}
	running := s.await(s.background("printf %99s; sleep 1h"), "output is in a file", func(a answer) bool { return a.Stdout.Path != "" })
	// As a service that was killed leaves it, and something that is not the service's.
	s.docker("exec", s.name, "mkdir", "/out/tasks/t1", "/out/tasks/other")

	s.await(s.background("printf %99s >&2"), "output expires", func(a answer) bool { return a.Stderr.Type == "expired" && a.Stderr.Bytes == 99 })
	eventually(t, "only what is in use is left", func() bool { return s.sh("ls /out/tasks") == "other\n"+running.TaskID+"\n" })

	full := s.exec(fields{"script": "head -c 2000000 /dev/zero && echo went on >&2"})
	wantText(t, full.Error, "saving stdout", "no space left on device")
	wantExactly(t, full.Stderr.Content, "went on\n")
}
