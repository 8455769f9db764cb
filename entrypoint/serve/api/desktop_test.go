package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestTheDesktopAsksForTheTokenAndKeepsItFromXpra(t *testing.T) {
	t.Parallel()
	xpra := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "xpra was sent %q", r.Header.Get("Authorization"))
	}))
	defer xpra.Close()
	desktop := Desktop(&url.URL{Scheme: "http", Host: xpra.Listener.Addr().String()}, "right")
	for password, want := range map[string]string{"right": `200 xpra was sent ""`, "wrong": "401 Sign in", "": "401 Sign in"} {
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.SetBasicAuth("anyone", password)
		desktop(response, request)
		if got := fmt.Sprint(response.Code, " ", response.Body); !strings.HasPrefix(got, want) {
			t.Errorf("with the password %q, got %q, want %q", password, got, want)
		}
	}
}
