package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

// searchProgram prints "NAME in PLACE" for each needle that a place holds.
const searchProgram = `
import os, sys
needles = {name: bytes.fromhex(text) for name, text in (arg.split("=") for arg in sys.argv[1:])}
found = set()
def search(place, data):
    found.update(name + " in " + place for name, needle in needles.items() if needle in data)
search("the environment", b"\0".join(os.environb.values()))
for place in ["/proc", "/home", "/tmp", "/work/.git", "/dev/shm", "/etc"]:
    for folder, _, names in os.walk(place):
        for path in (os.path.join(folder, name) for name in names):
            if os.path.islink(path) or not os.path.isfile(path):
                continue
            try:
                with open(path, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as file:
                    search(place, file.read(1 << 20 if place == "/proc" else -1) or b"")
            except OSError:
                pass
print("\n".join(sorted(found)))
`

// secretSearch is a command that searches the sandbox. It carries the needles
// as hexadecimal, so that it does not plant them itself.
func secretSearch(needles map[string]string) string {
	command := "python3 -c '" + searchProgram + "'"
	for name, text := range needles {
		command += " " + name + "=" + hex.EncodeToString([]byte(text))
	}
	return command
}

// loopbackSite is a web server of the test's own, which counts even connections that send nothing.
type loopbackSite struct {
	*httptest.Server
	port        string
	connections atomic.Int32
}

func newLoopbackSite(t *testing.T, handler http.HandlerFunc) *loopbackSite {
	s := &loopbackSite{Server: httptest.NewUnstartedServer(handler)}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	s.port = fmt.Sprint(s.Listener.Addr().(*net.TCPAddr).Port)
	return s
}

func sayReached(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "reached") }

func TestSandboxIsSealed(t *testing.T) {
	const canary = "canary-3e1f77b0"
	w := newWorld(t, files{"a": ""})
	checkoutHeader := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + w.Token))
	contains(t, "the checkout's .git/config", w.Read(".git/config"), checkoutHeader)
	site := newLoopbackSite(t, sayReached)
	w.Script(
		step{Shell: secretSearch(map[string]string{
			"canary": canary, "model-key": modelKey, "github-token": w.Token, "checkout-header": checkoutHeader, "runtime-token": fakerunner.RuntimeToken,
		}) + " > found.txt"},
		step{Shell: `{
			echo user $(id -u):$(id -G)
			echo interfaces $(ls /sys/class/net)
			grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status | tr -d '\t'
			echo root $(awk '$2 == "/" {print substr($4, 1, 2)}' /proc/mounts)
			echo agents $(awk '$2 == "/opt/glovebox/agents" {print substr($4, 1, 2)}' /proc/mounts)
			for fd in 0 1; do head -c 0 /proc/1/fd/$fd 2>&1 | sed 's/.*: //'; done
			curl -s --noproxy '*' ` + site.URL + `; echo direct $?
			curl -s --noproxy '' -o /dev/null -w 'proxied %{http_code}\n' ` + site.URL + `
		} > facts.txt`},
		step{Say: "Done."},
	)

	w.action(w.Step(inputs{
		"prompt": "Look around.", "publish": "workspace",
		"env": "CANARY=" + canary, "setup": `echo "$CANARY" | tee ~/canary /tmp/canary .git/canary`,
	})).Succeeds()

	equal(t, "the findings", strings.Split(strings.TrimSpace(w.Read("found.txt")), "\n"), []string{
		"canary in /home", "canary in /proc", "canary in /tmp", "canary in /work/.git", "canary in the environment",
	})
	equal(t, "the facts", w.Read("facts.txt"), `user 1000:1000
interfaces lo
CapInh:0000000000000000
CapPrm:0000000000000000
CapEff:0000000000000000
CapBnd:0000000000000000
CapAmb:0000000000000000
NoNewPrivs:1
Seccomp:2
root ro
agents ro
Permission denied
Permission denied
direct 7
proxied 403
`)
	equal(t, "connections to the test's listener", site.connections.Load(), 0)
	equal(t, "requests", len(w.Model.Requests()), 3)
	for _, request := range w.Model.Requests() {
		equal(t, "the key", request.Key, modelKey)
	}
}
