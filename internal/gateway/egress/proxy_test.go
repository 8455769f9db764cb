package egress

import (
	"bufio"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/http/httpproxy"

	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// network is an egress route in a made-up world, where every dial reaches one local server.
type network struct {
	*Proxy
	mu    sync.Mutex
	trace []string
}

func newNetwork(t *testing.T, proxies httpproxy.Config, server http.HandlerFunc) *network {
	t.Helper()
	local := httptest.NewServer(server)
	t.Cleanup(local.Close)
	allow, err := hostfilter.ParseRule("example.com")
	must(t, err)
	private, err := hostfilter.ParseRule("db.corp:5432")
	must(t, err)
	zone := map[string]string{
		"example.com": "2001:db8::1 203.0.113.1", "second.example.com": "203.0.113.66 203.0.113.2", "db.corp": "10.0.0.5",
		"inside.example.com": "10.0.0.1", "mixed.example.com": "10.0.0.1 203.0.113.3",
	}
	n := &network{}
	n.Proxy = New(Config{
		Policy:    hostfilter.Policy{Allow: []hostfilter.Rule{allow}, Private: []hostfilter.Rule{private}},
		Log:       func(d Decision) { n.note(fmt.Sprint("log ", d.Destination(), " ", d.Allow)) },
		OnFailure: func(d hostfilter.Destination, _ error) { n.note("fail " + d.String()) },
		Proxy:     proxies.ProxyFunc(),
		Resolve: func(_ context.Context, host string) (addrs []netip.Addr, _ error) {
			n.note("resolve " + host)
			for addr := range strings.FieldsSeq(zone[host]) {
				addrs = append(addrs, netip.MustParseAddr(addr))
			}
			return addrs, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			if n.note("dial " + address); strings.HasPrefix(address, "203.0.113.66:") {
				return nil, errors.New("no route")
			}
			return net.Dial("tcp", local.Listener.Addr().String())
		},
	})
	return n
}

func (n *network) note(event string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.trace = append(n.trace, event)
}

// serve returns the sandbox's end of a pipe stream that h serves, and a channel that closes when ServeConn returns.
func serve(ctx context.Context, t *testing.T, h http.Handler) (*pipe.Stream, <-chan struct{}) {
	t.Helper()
	a, b := net.Pipe()
	outside, err := pipe.Outside(a)
	must(t, err)
	inside, err := pipe.Inside(b)
	must(t, err)
	t.Cleanup(func() { _, _ = inside.Close(), outside.Close() })
	done := make(chan struct{})
	go outside.Serve(func(_ string, s *pipe.Stream) error {
		defer close(done)
		if err := s.Receive(&struct{}{}); err != nil {
			return err
		}
		gateway.ServeConn(ctx, s, h)
		return nil
	})
	stream, err := inside.Call("connect", struct{}{})
	must(t, err)
	return stream, done
}

// exchange sends a request and returns all that comes back. After a CONNECT it
// sends a request for the tunnel and half-closes, without waiting for an answer.
func (n *network) exchange(t *testing.T, line string) string {
	t.Helper()
	conn, done := serve(t.Context(), t, n)
	_, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: front.test\r\nProxy-Authorization: theirs\r\nConnection: close\r\n\r\n", line)
	must(t, err)
	if strings.HasPrefix(line, "CONNECT") {
		_, err = io.WriteString(conn, "GET /inner HTTP/1.1\r\nHost: tunnel\r\n\r\n")
		must(t, errors.Join(err, conn.CloseWrite()))
	}
	all, err := io.ReadAll(conn)
	must(t, err)
	<-done
	return string(all)
}

// echo describes the request. Sent a CONNECT, it plays a proxy whose far end speaks first.
func echo(w http.ResponseWriter, r *http.Request) {
	saw := fmt.Sprintf("saw %s %s host=%s auth=%s.", r.Method, r.RequestURI, r.Host, r.Header.Get("Proxy-Authorization"))
	switch {
	case strings.HasPrefix(r.Host, "denied."):
		w.WriteHeader(http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"+saw)
		n, _ := io.Copy(io.Discard, conn)
		_, _ = fmt.Fprintf(conn, " Then %d bytes.", n)
	default:
		_, _ = io.WriteString(w, saw)
	}
}

func TestEgress(t *testing.T) {
	t.Parallel()
	const proxyURL, login = "http://me:p%40ss@proxy.test:3128", "auth=Basic bWU6cEBzcw==."
	direct, proxied := httpproxy.Config{}, httpproxy.Config{HTTPProxy: proxyURL, HTTPSProxy: proxyURL, NoProxy: "db.corp"}
	for _, c := range []struct {
		proxies             httpproxy.Config
		line, status, reply string
		trace               string
	}{
		{direct, "CONNECT EXAMPLE.com.:443", "200", "saw GET /inner", "resolve example.com, log example.com true, dial 203.0.113.1:443"},
		{direct, "GET http://Example.com./a%2Fb?c;d", "200", "saw GET /a%2Fb?c;d host=example.com auth=.", "resolve example.com, log example.com true, dial 203.0.113.1:80"},
		{direct, "CONNECT db.corp:5432", "200", "saw GET /inner", "resolve db.corp, log db.corp:5432 true, dial 10.0.0.5:5432"},
		{direct, "CONNECT mixed.example.com:443", "200", "saw", "resolve mixed.example.com, log mixed.example.com true, dial 203.0.113.3:443"},
		{direct, "CONNECT second.example.com:443", "200", "saw", "resolve second.example.com, log second.example.com true, dial 203.0.113.66:443, dial 203.0.113.2:443"},
		{direct, "CONNECT secret.other.test:443", "403", "add secret.other.test to allow-hosts", "log secret.other.test false"},
		{direct, "GET http://example.com@other.test/", "403", "add other.test to allow-hosts", "log other.test false"},
		{direct, "CONNECT example.com:22", "403", "add example.com:22 to allow-hosts", "log example.com:22 false"},
		{direct, "CONNECT [::ffff:10.0.0.1]:443", "403", "add 10.0.0.1 to allow-private", "log 10.0.0.1 false"},
		{direct, "GET http://inside.example.com/", "403", "is private. To allow it, add inside.example.com to allow-private", "resolve inside.example.com, log inside.example.com false"},
		{direct, "CONNECT gone.example.com:443", "502", "no address", "resolve gone.example.com, log gone.example.com true, fail gone.example.com"},
		{direct, "CONNECT 0x0a.1:443", "400", "ambiguous", ""},
		{direct, "GET /", "400", "this is an HTTP proxy", ""},

		{proxied, "CONNECT example.com:443", "200", "saw CONNECT example.com:443 host=example.com:443 " + login + " Then 37 bytes.", "resolve example.com, log example.com true, dial proxy.test:3128"},
		{proxied, "GET http://gone.example.com/a", "200", "saw GET http://gone.example.com/a host=gone.example.com " + login, "resolve gone.example.com, log gone.example.com true, dial proxy.test:3128"},
		{proxied, "CONNECT db.corp:5432", "200", "saw GET /inner", "resolve db.corp, log db.corp:5432 true, dial 10.0.0.5:5432"},
		{proxied, "CONNECT mixed.example.com:443", "403", "allow-private", "resolve mixed.example.com, log mixed.example.com false"},
		{proxied, "CONNECT other.test:443", "403", "allow-hosts", "log other.test false"},
		{proxied, "CONNECT denied.example.com:443", "502", "407", "resolve denied.example.com, log denied.example.com true, dial proxy.test:3128, fail denied.example.com"},
		{proxied, "GET http://denied.example.com/", "502", "wants credentials", "resolve denied.example.com, log denied.example.com true, dial proxy.test:3128, fail denied.example.com"},
	} {
		n := newNetwork(t, c.proxies, echo)
		got := n.exchange(t, c.line)
		if !strings.HasPrefix(got, "HTTP/1.1 "+c.status) || !strings.Contains(got, c.reply) {
			t.Errorf("%s: got %q, want %s with %q", c.line, got, c.status, c.reply)
		}
		if trace := strings.Join(n.trace, ", "); trace != c.trace {
			t.Errorf("%s:\n got %s\nwant %s", c.line, trace, c.trace)
		}
	}
}

func TestATunnelTrustsTheOperatorsAuthorityForAProxy(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewTLSServer(http.HandlerFunc(echo))
	t.Cleanup(proxy.Close)
	roots := x509.NewCertPool()
	n := newNetwork(t, httpproxy.Config{HTTPSProxy: proxy.URL}, echo)
	n.config.RootCAs = func() *x509.CertPool { return roots }
	n.config.Dial = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", proxy.Listener.Addr().String())
	}
	if got := n.exchange(t, "CONNECT example.com:443"); !strings.Contains(got, "unknown authority") {
		t.Errorf("without the authority: got %q", got)
	}
	roots.AddCert(proxy.Certificate())
	if got := n.exchange(t, "CONNECT example.com:443"); !strings.Contains(got, "saw CONNECT example.com:443") {
		t.Errorf("with the authority: got %q", got)
	}
}

func TestRefusedIsDistinctAndBounded(t *testing.T) {
	t.Parallel()
	e := New(Config{Proxy: func(*url.URL) (*url.URL, error) { return nil, errors.New("unused") }})
	for i := range 4 * maxRefused {
		target := fmt.Sprintf("http://h%d.test:%d/", i/2, []int{80, 443}[i%2])
		e.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
	}
	got := e.Refused()
	want := Decision{Host: "h1.test", Port: 80, Reason: "it is not on the list of allowed hosts", Setting: "allow-hosts", Entry: "h1.test"}
	if diff := cmp.Diff(want, got[1]); diff != "" || len(got) != maxRefused {
		t.Errorf("%d refusals; the second:\n%s", len(got), diff)
	}
}

func TestServeConnEndsWithItsContext(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		send      string
		halfClose bool
	}{
		"between requests":      {send: "GET http://other.test/ HTTP/1.1\r\nHost: a\r\n\r\n"},
		"in a reply":            {send: "GET http://example.com/ HTTP/1.1\r\nHost: a\r\n\r\n"},
		"in a tunnel":           {send: "CONNECT example.com:80 HTTP/1.1\r\nHost: a\r\n\r\n"},
		"in a half-shut tunnel": {"CONNECT example.com:80 HTTP/1.1\r\nHost: a\r\n\r\nGET / HTTP/1.1\r\nHost: a\r\n\r\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNetwork(t, httpproxy.Config{}, func(w http.ResponseWriter, _ *http.Request) {
				w.(http.Flusher).Flush()
				<-t.Context().Done()
			})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			conn, done := serve(ctx, t, n)
			_, err := io.WriteString(conn, c.send)
			must(t, err)
			if c.halfClose {
				must(t, conn.CloseWrite())
			}
			_, err = bufio.NewReader(conn).ReadString('\n')
			must(t, err)
			cancel()
			<-done
			_, err = io.ReadAll(conn)
			must(t, err)
		})
	}
}
