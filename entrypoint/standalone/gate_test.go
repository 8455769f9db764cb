package standalone

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

func TestTheLogSaysOnceWhyAnAllowedHostCouldNotBeReached(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	host := server.Listener.Addr().String()
	rule, err := hostfilter.ParseRule(host)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	noModel := modelRoute{credential: providers.Credential{Provider: contract.NoProvider}}
	g, err := openGate(noModel, hostfilter.Policy{Private: []hostfilter.Rule{rule}}, &log{to: &out})
	if err != nil {
		t.Fatal(err)
	}
	proxy := &url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", g.proxyPort)}
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}
	for range 2 {
		response, err := client.Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
	}
	g.close()

	if got := out.String(); !strings.HasPrefix(got, "[glovebox] Could not reach "+host+": ") || strings.Count(got, "\n") != 1 {
		t.Errorf("the log is %q, want one line about %s", got, host)
	}
}
