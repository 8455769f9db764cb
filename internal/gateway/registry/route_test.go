package registry

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/credential"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

const (
	bearer  = " Bearer " + token
	tarball = "/a/-/a-1.0.0.tgz"
)

func sayOK(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, "ok", r.Header.Get("X-HTTP-Method-Override"), ".")
}

func TestOnlyReadsPass(t *testing.T) {
	const json, fetch = "Content-Type: application/json", "Content-Type: application/x-git-upload-pack-request"
	w := newWorld(t, sayOK)
	r := w.newRun()
	for line, header := range map[string]string{
		"GET npm/a": "X-HTTP-Method-Override: PUT", "POST npm/x/-/npm/v1/security/advisories/bulk": json, "POST npm/a.git/git-upload-pack": fetch,
	} {
		r.want("200 ok.", line, header)
		w.wantSeen(line)
	}
	expect.Equal(t, "refusals", len(r.Egress.Refused()), 0)

	for line, header := range map[string]string{
		"PUT npm/a": json, "DELETE npm/a": json, "POST npm/legacy/": json, "POST npm/a.git/git-receive-pack": fetch, "POST npm/raw/git-upload-pack": json,
		"POST npm/upload;/git-upload-pack": fetch, "POST npm/upload%2Fgit-upload-pack": fetch, "GET npm/a.git/info/refs?service=git-receive-pack": json,
	} {
		r.want("403 Glovebox refused an upload to npm.example.com: a package registry takes only reads. To allow it, add npm.example.com to allow-hosts.", line, header)
	}
	r.want("421 Glovebox: this connection leads to npm.example.com", "GET npm/a", "Host: other.example.com")
	w.wantSeen()
	expect.Equal(t, "refusals", len(r.Egress.Refused()), 1)
}

func TestACredentialGoesOnlyUnderItsAddress(t *testing.T) {
	w := newWorld(t, sayOK)
	r := w.newRun("https://inside.example.com/acme="+token, "https://npm.example.com/acme=ada:"+token)
	basic := func(user string) string { return " Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+token)) }

	r.want("200", "GET inside/acme/a", "Authorization: Bearer theirs")
	r.want("200", "GET inside/acme/a.git/info/refs?service=git-upload-pack")
	r.want("200", "GET npm/acme/a")
	r.want("200", "GET npm/acme/../b", "Authorization: Bearer "+contract.PlaceholderKey)
	r.want("200", "GET npm/b", "Authorization: Bearer theirs")
	r.want("403 Glovebox refused inside.example.com: it is not on the list", "GET inside/other")
	r.want("takes only reads, whatever allow-hosts says.\n", "PUT inside/acme/a")

	w.wantSeen("GET inside/acme/a"+bearer, "GET inside/acme/a.git/info/refs?service=git-upload-pack"+basic(gitUser),
		"GET npm/acme/a"+basic("ada"), "GET npm/acme/../b", "GET npm/b Bearer theirs")
}

func TestRedirects(t *testing.T) {
	var targets map[string]string
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		if target, found := targets[r.URL.Path]; found {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		sayOK(w, r)
	})
	targets = map[string]string{
		"/acme/away": "https://storage.example.com/back", "/back": "https://npm.example.com/acme/end", "/acme/beside": "/other",
		"/acme" + tarball: "/acme/blob", "/acme/moved": "/acme/end", "/private": "https://inside.example.com/",
		"/plain": "http://storage.example.com/", "/loop": "https://storage.example.com/loop",
	}
	r := w.newRun("https://npm.example.com/acme=" + token)

	r.want("200 ok", "GET npm/acme/away")
	w.wantSeen("GET npm/acme/away"+bearer, "GET storage/back", "GET npm/acme/end")
	r.want("200 ok", "GET npm/acme/beside")
	w.wantSeen("GET npm/acme/beside"+bearer, "GET npm/other")
	r.want("200 ok", "GET npm/acme"+tarball)
	w.wantSeen("GET npm/acme"+tarball+bearer, "GET npm/acme/blob"+bearer)
	r.want("403 Glovebox refused inside.example.com: its address is private", "GET npm/private", "Authorization: theirs")
	w.wantSeen("GET npm/private theirs")

	r.want("302", "GET npm/acme/moved")
	r.want("502 Glovebox could not reach npm.example.com: it redirected from https to plain http", "GET npm/plain")
	r.want("more than 10 times", "GET npm/loop")
	r.want("Forbidden", "GET storage/back")
}

func TestAnEchoOfTheCredentialIsMasked(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		w.Header().Set("Set-Cookie", "session=1")
		w.Header().Set("Content-Encoding", "gzip")
		body := gzip.NewWriter(w)
		defer body.Close()
		fmt.Fprint(body, "you sent ", r.Header.Get("Authorization"), ".")
	})
	masked := "Bearer " + strings.Repeat("*", len(token))

	got, header := w.newRun("https://npm.example.com=" + token).ask("GET npm/echo")

	expect.Equal(t, "the answer", []string{got, header.Get("X-Echo"), header.Get("Set-Cookie")}, []string{"200 you sent " + masked + ".", masked, ""})

	c, err := credential.Parse("https://npm.example.com=" + token)
	expect.NoError(t, err)
	split, err := io.ReadAll(newLogin(c, &url.URL{}).maskBody(iotest.OneByteReader(strings.NewReader("Bearer " + token))))
	expect.NoError(t, err)
	expect.Equal(t, "a body that comes a byte at a time", string(split), masked)
}

func TestAFileIsSharedOnlyByRunsThatCouldFetchIt(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "for [%.12s%s]", r.Header.Get("Authorization"), r.Header.Get("X-Variant"))
	})
	const line, entry = "GET npm" + tarball, "https://npm.example.com=" + token

	w.newRun(entry).want("200 for [Bearer token]", line)
	w.newRun(entry).want("200 for [Bearer token]", line)
	w.newRun("https://npm.example.com=other").want("200 for [Bearer other]", line)
	w.newRun().want("200 for [theirs]", line, "Authorization: theirs")
	w.newRun().want("200 for []", line, "X-Variant: poison")
	w.newRun().want("206 for", line, "Range: bytes=0-2")

	w.wantSeen(line+bearer, line+" Bearer other", line+" theirs", line)
}

func TestOnlyAWholeFileIsKept(t *testing.T) {
	answers := make(chan http.HandlerFunc, 1)
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) { (<-answers)(w, r) })
	r := w.newRun()
	for _, c := range []struct {
		answer       http.HandlerFunc
		header, want string
	}{
		{http.NotFound, "A: b", "404"},
		{func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") }, "A: b", "200 <html>"},
		{func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "part") }, "Range: bytes=0-3", "200 part"},
		{func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "cut")
		}, "Connection: close", ""},
		{sayOK, "A: b", "200 ok."},
	} {
		answers <- c.answer
		if got, _ := w.newRun().ask("GET npm"+tarball, c.header); !strings.Contains(got, c.want) || got == "200 cut" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	close(answers)
	r.want("200 ok.", "GET npm"+tarball)
}

func TestWhichFilesNeverChange(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]bool{
		"/@acme/a/-/a-1.0.0-rc.1.tgz": true, "/example.test/a/@v/v0.0.0-2020-abc.zip": true, "/packages/ab/a_b-1.0-py3-none-any.whl": true,
		"/packages/ab/cd/a-1.0.tar.gz": true, "/crates/a/a-1.0.0.crate": true, "/crates/a/1.0.0/download": true, "/maven2/acme/a/1.0/a-1.0.jar": true,
		"/gems/a-1.0.gem": true, "/flat/a/1.0.0/a.1.0.0.nupkg": true,

		"/a": false, "/a/@v/list": false, "/a/@v/main.zip": false, "/a/@v/v1.2.info": false, "/simple/a/": false, "/acme/a/maven-metadata.xml": false,
		"/acme/a/1.0-SNAPSHOT/a-1.0-SNAPSHOT.jar": false, "/acme/a/raw/main/a-1.0-py3-none-any.whl": false, tarball + "?v=2": false, "/b/.." + tarball: false,
	} {
		u, err := url.Parse(path)
		expect.NoError(t, err)
		expect.Equal(t, path, isUnchanging(u), want)
	}
}

func TestBehindTheOperatorsProxy(t *testing.T) {
	w := newWorld(t, sayOK)
	w.proxy = httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		w.note(r.Method + " " + r.Host + " " + r.Header.Get("Authorization"))
		server, err := net.Dial("tcp", w.server.Listener.Addr().String())
		expect.NoError(t, err)
		client, _, err := http.NewResponseController(reply).Hijack()
		expect.NoError(t, err)
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		pipe.Join(client, server)
	}))
	t.Cleanup(w.proxy.Close)

	w.newRun("https://npm.example.com="+token).want("200 ok", "GET npm/a")

	w.wantSeen("CONNECT npm.example.com:443", "GET npm/a"+bearer)
}

func TestARegistrysCertificateIsChecked(t *testing.T) {
	w := newWorld(t, sayOK)
	r := w.newRun("https://other.test=" + token)

	response, err := r.client.Get("https://other.test/")
	expect.NoError(t, err)
	defer response.Body.Close()

	expect.Equal(t, "the status", response.StatusCode, http.StatusBadGateway)
	w.wantFailure("not other.test", "SSL_CERT_FILE")
	w.wantSeen()
}

func TestARegistryWithNoAddressIsReported(t *testing.T) {
	w := newWorld(t, sayOK)
	r := w.newRun("https://gone.example.com=" + token)

	response, err := r.client.Get("https://gone.example.com/")
	if err == nil {
		_ = response.Body.Close()
	}

	expect.Contains(t, "the client's error", fmt.Sprint(err), "Bad Gateway")
	w.wantFailure("resolving the name: no such host")
}

func TestAnAuthorityDependsOnItsSeedAndItsRun(t *testing.T) {
	t.Parallel()
	distinct := map[string]bool{}
	for _, given := range [][2]string{{"seed", "1"}, {"seed", "1"}, {"seed", "2"}, {"other", "1"}} {
		authority, err := NewAuthority([]byte(given[0]), given[1])
		expect.NoError(t, err)
		distinct[authority.PEM()] = true
	}
	expect.Equal(t, "authorities", len(distinct), 3)
}
