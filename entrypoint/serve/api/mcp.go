package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/glovebox/glovebox/entrypoint/serve/task"
)

type taskArguments struct {
	ID string `json:"taskId" jsonschema:"The taskId that exec or exec_list gave."`
}

type listArguments struct {
	Status task.Status `json:"status,omitempty" jsonschema:"running or completed; leave it out for both."`
}

func mcpHandler(tasks *task.Table, instructions string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "glovebox", Version: "1"}, &mcp.ServerOptions{
		Instructions: instructions,
		// The SDK's default would invite clients to listen for changes to the tools, and there are none.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}

	addTool(server, &mcp.Tool{
		Name: "exec",
		Description: "Run a shell, JavaScript or Python script in the sandbox. Gives its exit code and output, or a taskId " +
			"if it is still running after foregroundWaitMs. Long output is given as the path of a file, which you can read with exec.",
	}, tasks.Exec, task.Outcome.Failed)

	status := func(_ context.Context, a taskArguments) (task.View, error) { return tasks.Status(a.ID) }
	addTool(server, &mcp.Tool{
		Name:        "exec_status",
		Description: "Get a task's status, its output so far, and its exit code once it has ended.",
		Annotations: readOnly,
	}, status, nil)

	list := func(_ context.Context, a listArguments) (task.Listing, error) { return tasks.List(a.Status) }
	addTool(server, &mcp.Tool{
		Name:        "exec_list",
		Description: "List the running tasks and the completed ones that are still kept, oldest first.",
		Annotations: readOnly,
	}, list, nil)

	kill := func(ctx context.Context, a taskArguments) (task.Kill, error) { return tasks.Kill(ctx, a.ID) }
	addTool(server, &mcp.Tool{
		Name:        "exec_kill",
		Description: "End a task and its child processes: SIGTERM, then SIGKILL after one second.",
	}, kill, nil)

	// Answers are event streams, whose keep-alives carry a slow call past the minute
	// for which Claude Code waits for a first byte.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		MaxRequestBodyBytes:          maxBody,
		PropagateRequestCancellation: true,
		DisableLocalhostProtection:   true, // The guard checks the host for every route, and on any address.
	})
}

// addTool offers call as a tool. If failed is not nil, it says which bodies are marked as errors.
// The result is built here, since the SDK drops the body of a result that is an error.
func addTool[In, Body any](server *mcp.Server, tool *mcp.Tool, call func(context.Context, In) (Body, error), failed func(Body) bool) {
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		body, err := call(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		var text strings.Builder
		if err := encode(&text, body); err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: text.String()}},
			StructuredContent: json.RawMessage(text.String()),
			IsError:           failed != nil && failed(body),
		}, nil, nil
	})
}
