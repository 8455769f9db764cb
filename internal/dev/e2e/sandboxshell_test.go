package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestSandboxShellIsARealTerminal(t *testing.T) {
	b := newWorld(t, files{"a": "a\n"}).create()
	s := b.openShell()
	s.Until("(" + b.name + ")agent@localhost:/work$")
	contains(t, "the terminal's mode", s.mode(), "-icanon")
	s.press("stty size; echo ${CI-no}-ci\r", "no-ci").Logs("31 111")

	s.press(`sh -c 'trap "stty size; exit" WINCH; echo $((1+1))-ready; while sleep 0.05; do :; done'`+"\r", "2-ready")
	must(t, pty.Setsize(s.device, &pty.Winsize{Rows: 40, Cols: 133}))
	s.Until("40 133")
	s.press("sh -c 'echo $((2+1))-ready; exec sleep 1000'\r", "3-ready").press("\x03", "^C").press("echo code-$?\r", "code-130")
	s.press("echo turn-$((++n))\r", "turn-1").press("\x1b[A\r", "turn-2")

	// A terminal that is closed takes its shell with it, and loses no history.
	s.press("n=40; echo up-$((n+1))\r", "up-41").press("sh -c 'echo $((3+1))-ready; exec sleep 1001'\r", "4-ready")
	must(t, s.terminal.Close())
	b.eventually("! pgrep -x sleep")

	s = b.openShell()
	s.Until("/work$")
	s.press("\x12n=40\r", "up-41").press("exit 5\r", "").Exits(5)
	lacks(t, "the terminal's mode", s.mode(), "-icanon", "-echo ")

	// All that a program shows arrives, however soon it ends.
	s = b.openShell("seq", "30000")
	s.Succeeds()
	must(t, s.device.Close())
	<-s.drained
	equal(t, "lines shown", strings.Count(s.Text(), "\r\n"), 30000)
}

func TestClaudeWorksInASandboxShellWithTheKeyOutside(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Script(step{Shell: "echo by-claude > made.txt"}, step{Say: "Finished_the_job."})
	b := w.create("--preset", "claude-code", "--agent", "claude-code")

	s := b.openShell()
	s.Until("/work$")
	s.press("claude --allowedTools Bash -- 'Make the file.'\r", "Finished_the_job.")
	equal(t, "where the key is", b.stdout("exec", "sh", "-c", secretSearch(map[string]string{"key": modelKey})), "\n")
	contains(t, "what the model was told", w.toldModel(), "Make the file.")
	contains(t, "the diff", b.stdout("diff"), "+by-claude")

	w.env = []string{"ANTHROPIC_API_KEY="}
	b.do("exec", "claude", "--print", "Again.").Exits(1).Logs("needs a key", "ANTHROPIC_API_KEY")
}

func TestOtherAgentsWorkInASandbox(t *testing.T) {
	for agent, command := range map[string][]string{"codex": {"codex", "exec"}, "gemini": {"gemini", "--prompt"}, "opencode": {"opencode", "run"}} {
		t.Run(agent, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			w.Script(step{Say: "Hello from the model."})
			w.create("--agent", agent, "--network", "none").do("exec", append(command, "Say hello.")...).Succeeds().Logs("Hello from the model.")
		})
	}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestSandboxServesItsExecService(t *testing.T) {
	w := newWorld(t, files{"a": "from the folder\n"})
	allowed := newLoopbackSite(t, sayReached)
	b := w.create("--allow-private", "127.0.0.1:"+allowed.port, "--block-commands", "git push")
	b.do("serve", "--port", allowed.port).Exits(1).Logs("in use", "--port 0")
	p := b.do("serve", "--port", "0").Until("\"\n")
	line := regexp.MustCompile(`claude mcp add --transport http ` + b.name + ` (http://127\.0\.0\.1:\d+)/mcp --header "Authorization: Bearer (\w+)"`).FindStringSubmatch(p.Text())
	if line == nil {
		t.Fatal("it printed no line for an MCP client")
	}
	url, token := line[1], line[2]
	post := func(token, script string) string {
		client := http.Client{Transport: bearer(token)}
		reply, err := client.Post(url+"/exec", "application/json", strings.NewReader(fmt.Sprintf(`{"script":%q,"foregroundWaitMs":400000}`, script)))
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return reply.Status + " " + string(body)
	}

	contains(t, "a wrong token's answer", post("wrong", "touch uninvited"), "401")
	answer := post(token, "cat a; env; git push; curl -s --noproxy '' "+allowed.URL+"; setsid sleep 3001 >/dev/null 2>&1 &")
	contains(t, "the answer", answer, "200 OK", "from the folder", "is blocked", "reached")
	lacks(t, "the answer", answer, token, modelKey)
	var clients sync.WaitGroup
	for i := range 20 {
		clients.Go(func() {
			contains(t, "the answer", post(token, fmt.Sprintf("echo client-$((%d))-", i)), fmt.Sprintf("client-%d-", i))
		})
	}
	clients.Wait()

	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}, nil)
	must(t, err)
	defer client.Close()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "exec", Arguments: map[string]any{"script": "echo lent > by-mcp", "foregroundWaitMs": 400000}})
	must(t, err)
	equal(t, "the tool failed", result.IsError, false)

	p.signal(os.Interrupt).Succeeds().Logs("network: allowed 127.0.0.1:" + allowed.port)
	b.sh("pgrep -f 'sleep 300[1]|entrypoint [s]erve'").Exits(1)
	b.do("diff").Succeeds().Logs("+lent", "1 file changed")
}
