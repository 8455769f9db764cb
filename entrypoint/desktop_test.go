package main

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// desktopImage is what `make desktop-image` builds.
const desktopImage = "glovebox-runner:desktop"

// composeUp starts runner/compose.yml with the example's settings, on free ports.
func composeUp(t *testing.T) (api, desktop service) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Docker")
	}
	program := []string{"../.cache/bin/docker-compose"} // from `make setup`, unless Docker has its own
	if _, err := os.Stat(program[0]); err != nil {
		program = []string{"docker", "compose"}
	}
	project := []string{"--file=../runner/compose.yml", "--env-file=../runner/.env.example", "--project-name=glovebox-test-" + strings.ToLower(rand.Text())}
	compose := func(args ...string) string {
		cmd := exec.Command(program[0], slices.Concat(program[1:], project, args)...)
		cmd.Env = append(os.Environ(), "SANDBOX_API_PORT=0", "XPRA_PORT=0", "XPRA_AUTO_START=true", "XPRA_READY_TIMEOUT=180")
		return mustRun(t, cmd)
	}
	t.Cleanup(func() { compose("down", "--volumes") })
	compose("up", "--pull=never", "--wait")
	wantText(t, compose("logs"), "SANDBOX_API_TOKEN is empty")
	api, desktop = service{t: t, url: "http://" + compose("port", "sandbox", "3000")}, service{t: t, url: "http://" + compose("port", "sandbox", "14500")}
	wantText(t, api.url, "//127.0.0.1:")
	wantText(t, desktop.url, "//127.0.0.1:")
	return api, desktop
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	api, desktop := composeUp(t)

	t.Run("the manual's curl commands work", func(t *testing.T) {
		manual, err := os.ReadFile("../docs/exec-service.md")
		must(t, err)
		var answers []string
		id := "t123"
		for _, command := range regexp.MustCompile(`(?m)^curl (.*\\\n)*.*`).FindAllString(string(manual), -1) {
			answer := mustRun(t, exec.Command("sh", "-c", strings.NewReplacer("http://localhost:3000", api.url, "t123", id).Replace(command)))
			if found := regexp.MustCompile(`"taskId":"(t\d+)"`).FindStringSubmatch(answer); found != nil {
				id = found[1]
				api.in(t).await("/exec/tasks/"+id, "it has ended", completed)
			}
			answers = append(answers, answer)
		}
		wantText(t, strings.Join(answers, "\n"), `groups=1000(agent)\n:100\n`, `"status":"running"}`, `"scriptPreview":"print(`, `"content":"45\n"`, `"alreadyCompleted":true`)
	})

	t.Run("no web page gets in", func(t *testing.T) {
		api := api.in(t)
		wantText(t, api.call(403, "POST", "/mcp", "{}", "Origin", "null").Error, "web page")
		wantText(t, api.call(403, "GET", "/exec/tasks", "", "Host", "rebound.example.com:3000").Error, "public name")
		for _, host := range []string{"LOCALHOST:3000", "[::1]:3000", "sandbox:3000", "host.docker.internal"} {
			api.call(200, "GET", "/exec/tasks", "", "Host", host)
		}
		wantStatus(t, desktop, 403, "own page", webSocket("https://page.invalid")...)
		wantStatus(t, desktop, 403, "public name", append(webSocket("http://rebound.example.com"), "Host", "rebound.example.com")...)
		wantStatus(t, desktop, 101, "", webSocket(desktop.url)...)
		wantStatus(t, desktop, 200, "xpra")
	})

	t.Run("the desktop starts once, comes back after a crash, and shows the browser", func(t *testing.T) {
		api := api.in(t)
		const servers = "pgrep -fc '^(Xvfb|/usr/bin/python3 /usr/bin/xpra start)'"
		wantExactly(t, api.sh("start-xpra >&2; "+servers), "2\n")
		api.sh(`kill -9 $(pgrep -f '^/usr/bin/python3 /usr/bin/xpra start'); while curl -s 127.0.0.1:14499 >/dev/null; do sleep 0.1; done`)
		wantStatus(t, desktop, 502, "start-xpra")
		wantExactly(t, api.sh("start-xpra >&2 & start-xpra >&2 && wait $! && "+servers), "2\n")
		wantExactly(t, api.sh("xpra stop >&2 && start-xpra >&2 && "+servers), "2\n")

		// A proxy that is not there keeps the browser in its container.
		api.sh("all_proxy=http://127.0.0.1:9999 playwright-cli open --headed 'data:text/html,<title>On the desktop</title>'")
		eventually(t, "the window shows", func() bool { return strings.Contains(api.sh("xpra info | grep title= || true"), "On the desktop") })
		_, greeting, err := api.send("POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`,
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		must(t, err)
		wantText(t, greeting, "event: message", "playwright-cli") // a stream, or Claude Code would drop a slow call
	})
}

func webSocket(origin string) []string {
	return []string{
		"Origin", origin, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Protocol", "binary",
		"Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", base64.StdEncoding.EncodeToString(make([]byte, 16)),
	}
}

func wantStatus(t *testing.T, s service, want int, text string, headers ...string) {
	t.Helper()
	status, body, err := s.send("GET", "/", "", headers...)
	if status != want {
		t.Errorf("with %q, got %d and %v, want %d", headers, status, err, want)
	}
	wantText(t, body, text)
}

func TestBrowserInASealedSandbox(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var asked []string
	proxy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.Host)
		http.Error(w, "by way of the proxy", http.StatusOK)
	})
	s := seal(t, sandboxOptions{image: desktopImage, ports: map[int]http.Handler{contract.ProxyPort: proxy}})
	// Without a font for them, all characters are the same empty box, and the two pictures are equal.
	wantText(t, s.sh(`mkdir /tmp/site
		echo '<meta charset=utf-8><h1>你好</h1>' >/tmp/site/1.html; echo '<meta charset=utf-8><h1>世界</h1>' >/tmp/site/2.html
		python3 -m http.server -d /tmp/site 8000 >/dev/null 2>&1 &
		curl -s --retry 7 --retry-connrefused 127.0.0.1:8000 >/dev/null
		playwright-cli open http://localhost:8000/1.html && playwright-cli screenshot
		playwright-cli goto http://127.0.0.1:8000/2.html && playwright-cli screenshot
		echo "pictures: $(md5sum /tmp/playwright-cli/*.png | cut -c-32 | sort -u | wc -l), in /work: $(ls -A /work | wc -l), fonts: $(fc-list :lang=zh-cn family | grep -m1 -o 'CJK')"
		playwright-cli goto http://site.invalid/ && playwright-cli eval document.body.innerText`),
		"pictures: 2, in /work: 0, fonts: CJK", "by way of the proxy")

	mu.Lock()
	defer mu.Unlock()
	if others := slices.DeleteFunc(asked, func(host string) bool { return strings.HasPrefix(host, "site.invalid") }); len(others) > 0 {
		t.Errorf("the browser also asked the proxy for %q", others)
	}
}
