package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestBrowserTrustsTheGatewaysAuthority(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	page := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<title>The registry's page</title>") }
	registry := w.newCompany().private(proxiedAddress, http.HandlerFunc(page))
	w.env = append(w.env, "GLOVEBOX_REGISTRY_CREDENTIALS="+registry+"="+registryToken)

	// The registry is on a loopback, for which Chromium uses a proxy only if it is named outright.
	w.shell("PLAYWRIGHT_MCP_PROXY_SERVER=$HTTP_PROXY playwright-cli open "+registry, "--browser").Succeeds().Logs("The registry's page")
}
