package fakebackend

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// AskModel spends one turn. It sends a small request in the dialect of the task's provider through
// the sandbox's model route. The request offers a tool, so the fake model plays the first step of
// its script. Any status but 200 is an error.
func (c *Call) AskModel(ctx context.Context) error {
	path, body, err := c.modelRequest()
	if err != nil {
		return err
	}
	status, reply, err := c.PostModel(ctx, path, body)
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("the model route answered %d: %s", status, reply)
	}
	return err
}

func (c *Call) modelRequest() (path, body string, err error) {
	agent, _ := agents.Find(c.Task.Agent.Name)
	provider, err := agent.Provider(c.Task.Model)
	if err != nil {
		return "", "", err
	}
	name := cmp.Or(agent.ModelID(c.Task.Model), agent.DefaultModel)
	switch provider {
	case contract.Anthropic:
		return "/v1/messages", fmt.Sprintf(`{"model": %q, "max_tokens": 100, "messages": [{"role": "user", "content": "Go on."}],
			"tools": [{"name": "Bash", "input_schema": {"type": "object"}}]}`, name), nil
	case contract.OpenAI:
		return "/v1/responses", fmt.Sprintf(`{"model": %q, "input": [{"type": "message", "role": "user", "content": "Go on."}],
			"tools": [{"type": "function", "name": "exec_command"}]}`, name), nil
	case contract.Gemini:
		return "/v1beta/models/" + name + ":generateContent", `{"contents": [{"role": "user", "parts": [{"text": "Go on."}]}],
			"tools": [{"functionDeclarations": [{"name": "run_shell_command"}]}]}`, nil
	default:
		return "", "", fmt.Errorf("the agent %s calls no model", c.Task.Agent.Name)
	}
}

// PostModel sends a JSON body to a path of the sandbox's model route, and returns the whole answer.
func (c *Call) PostModel(ctx context.Context, path, body string) (status int, reply string, err error) {
	address := fmt.Sprintf("http://127.0.0.1:%d%s", contract.ModelPort, path)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transportTo(contract.ModelPort).RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

// ProxyClient returns a client whose every request goes to the sandbox's egress proxy.
func (c *Call) ProxyClient() *http.Client {
	transport := c.transportTo(contract.ProxyPort)
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", contract.ProxyPort)})
	return &http.Client{Transport: transport}
}

// transportTo returns a transport that opens no socket. Each connection goes up the pipe, to the route of that port.
func (c *Call) transportTo(port int) *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			stream, err := c.instance.pipe.Call(contract.OpConnect, contract.Connect{Port: port})
			if err != nil {
				return nil, err
			}
			return stream, nil
		},
	}
}
