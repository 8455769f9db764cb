package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// pagesWorld has a load balancer with TLS in front of its bots, and a writer and a reader in its repository.
type pagesWorld struct {
	*botWorld
	front   *httptest.Server
	backend atomic.Pointer[url.URL]
	// refusesRefreshes makes the load balancer answer 502 to what a page's script fetches.
	refusesRefreshes atomic.Bool
	// outages counts the times that the connections which were open have died without closing.
	outages atomic.Int64
}

func newPagesWorld(t *testing.T, databaseURL, settings string) *pagesWorld {
	w := &pagesWorld{botWorld: newBotWorld(t, databaseURL)}
	proxy := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(w.backend.Load())
		r.Out.Host = r.In.Host
	}}
	w.front = httptest.NewUnstartedServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		if w.refusesRefreshes.Load() && r.Header.Get("Sec-Fetch-Dest") == "empty" && r.Header.Get("Accept") != "text/event-stream" {
			answer.WriteHeader(http.StatusBadGateway)
			return
		}
		outages := w.outages.Load()
		proxy.ServeHTTP(mortalAnswer{answer, r.Context(), func() bool { return w.outages.Load() > outages }}, r)
	}))
	w.front.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.front.StartTLS()
	t.Cleanup(w.front.Close)
	w.app.AllowCallback(w.front.URL + "/runs/callback")
	w.Repo.SetPerson("writer", fakegithub.Person{Role: "write"})
	w.Repo.SetPerson("reader", fakegithub.Person{Role: "read"})
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": settings}})
	w.Head = w.Repo.Head("main")
	return w
}

// mortalAnswer passes nothing on once its connection is dead, and keeps that open until the browser gives up.
type mortalAnswer struct {
	http.ResponseWriter
	request context.Context
	isDead  func() bool
}

func (a mortalAnswer) Write(data []byte) (int, error) {
	if a.isDead() {
		<-a.request.Done()
		return 0, a.request.Err()
	}
	return a.ResponseWriter.Write(data)
}

func (a mortalAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

// serve starts a bot, and has the load balancer send all further requests to it.
func (w *pagesWorld) serve(env ...string) *bot {
	w.T.Helper()
	b := w.botWorld.serve(append(env, "GLOVEBOX_PUBLIC_URL="+w.front.URL, "GLOVEBOX_CLIENT_ID="+w.app.ClientID, "GLOVEBOX_CLIENT_SECRET="+w.app.ClientSecret)...)
	w.route(b)
	return b
}

func (w *pagesWorld) route(b *bot) {
	address, err := url.Parse(b.url)
	must(w.T, err)
	w.backend.Store(address)
}

// visitor is someone with a cookie jar and no browser.
type visitor struct {
	w      *pagesWorld
	client *http.Client
}

// visitor signs in as login, unless that is empty.
func (w *pagesWorld) visitor(login string) visitor {
	w.T.Helper()
	jar, err := cookiejar.New(nil)
	must(w.T, err)
	v := visitor{w, &http.Client{Transport: w.front.Client().Transport, Jar: jar}}
	if login != "" {
		form := v.send("GET", "/runs/sign-in", "")
		equal(w.T, "signing in", v.send("POST", form.URL, "login="+login).Status, http.StatusOK)
	}
	return v
}

// answered is the last answer to a request, after any redirects.
type answered struct {
	Status    int
	URL, Body string
	Header    http.Header
}

// send takes the headers as names and values in turn.
func (v visitor) send(method, address, form string, headers ...string) answered {
	t := v.w.T
	t.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.w.front.URL + address
	}
	req, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form))
	must(t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := v.client.Do(req)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return answered{resp.StatusCode, resp.Request.URL.String(), string(body), resp.Header}
}

// wants checks the status of the answer to "METHOD PATH [FORM]", and that it has these parts.
func (v visitor) wants(request string, status int, parts ...string) answered {
	v.w.T.Helper()
	words := append(strings.Fields(request), "")
	got := v.send(words[0], words[1], words[2])
	equal(v.w.T, request, got.Status, status)
	contains(v.w.T, request, got.Body, parts...)
	return got
}

// decision returns the form that a held run's buttons send. It names a later attempt than the first if a slow worker has lost its lease.
func (v visitor) decision(page string) string {
	v.w.T.Helper()
	field := regexp.MustCompile(`name="attempt" value="(\d+)"`).FindStringSubmatch(v.send("GET", page, "").Body)
	if field == nil {
		v.w.T.Fatalf("%s offers no approval", page)
	}
	return "attempt=" + field[1]
}

// tab is a page in real Chromium. A script error, or a breach of the content policy, fails the test.
type tab struct {
	t   *testing.T
	w   *pagesWorld
	ctx context.Context
}

// chromium starts a browser that can look up no name, and trusts only the load balancer's certificate.
func (w *pagesWorld) chromium() tab {
	t := w.T
	key := sha256.Sum256(w.front.Certificate().RawSubjectPublicKeyInfo)
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.NoInheritEnv, chromedp.Env(append(machineEnv(), "HOME="+w.home)...),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(key[:])))...)
	ctx, _ = chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil {
		stop()
		t.Fatalf("starting Chromium, which `runner/setup.sh chromium` installs: %v", err)
	}
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Source == "security" || m.Type == chromedp.ConsoleException {
				t.Errorf("the browser says: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { _ = chromedp.Cancel(ctx); stop(); <-heard })
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	t.Cleanup(cancel)
	return tab{t, w, ctx}
}

// story runs a part of a test that goes on from the part before, so a failure ends them all.
func (b tab) story(name string, tell func(t *testing.T, b tab)) {
	if !b.t.Run(name, func(t *testing.T) { tell(t, tab{t, b.w, b.ctx}) }) {
		b.t.FailNow()
	}
}

func (b tab) open(path string) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.Navigate(b.w.front.URL+path)))
}

func evaluate[T any](b tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return value
}

// text is that of all the elements that a selector finds, or "" while a page loads.
func (b tab) text(selector string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		fmt.Sprintf(`document.readyState == "complete" ? [...document.querySelectorAll(%q)].map(e => e.textContent).join("\n") : ""`, selector)))
	return text
}

// sees waits until the page, by itself, comes to show a text.
func (b tab) sees(selector, part string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(b.text(selector), part); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("%s does not show %q; the page has:\n%.5000s", selector, part, strings.Join(strings.Fields(b.text("body")), " "))
		}
	}
}

// press uses the keyboard on the first control that has a text.
func (b tab) press(text string) {
	b.t.Helper()
	const controls = "a, button, summary"
	b.sees(controls, text)
	evaluate[chromedp.Void](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q)).focus()`, controls, text))
	must(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent("\r")))
}

func (b tab) signIn(login string) {
	b.t.Helper()
	b.press("Sign in with GitHub")
	b.authorise(login)
}

// authorise fills in GitHub's form.
func (b tab) authorise(login string) {
	b.t.Helper()
	b.sees("button", "Authorize")
	must(b.t, chromedp.Do(b.ctx, chromedp.SendKeys(chromedp.CSS("input"), login)))
	b.press("Authorize")
	b.sees(".masthead", login)
}
