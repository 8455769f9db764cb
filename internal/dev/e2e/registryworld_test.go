package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const registryToken = "registry-token-5d1c08e7a9b34f62"

// Programs in a sandbox reach the first address through the proxy, and the second straight, as a mirror on this machine's localhost.
const (
	proxiedAddress = "127.0.0.2"
	directAddress  = "127.0.0.1"
)

// company has an authority of its own, which the world's Glovebox trusts, and servers that want registryToken.
type company struct {
	t           *testing.T
	certificate tls.Certificate

	mu sync.Mutex
	// served has "METHOD PATH" for each request that had the token.
	served []string
}

func (w *world) newCompany() *company {
	t := w.T
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Acme"}, NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour),
		IPAddresses: []net.IP{net.ParseIP(proxiedAddress), net.ParseIP(directAddress)}, DNSNames: []string{"localhost"},
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	machine, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE")) // Installing a tool may need those too.
	file := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(file, fmt.Appendf(machine, "\n%s", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), 0o644))
	w.env = append(w.env, "SSL_CERT_FILE="+file)
	return &company{t: t, certificate: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}}
}

// open starts a server that anybody may use, and returns its URL.
func (c *company) open(address string, handler http.Handler) string {
	listener, err := net.Listen("tcp", address+":0")
	must(c.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}, TLS: &tls.Config{Certificates: []tls.Certificate{c.certificate}}}
	server.StartTLS()
	c.t.Cleanup(server.Close)
	return server.URL
}

// private is like open, for a server that takes the token as a bearer token or as a password. Like GitHub's, its git takes only the latter.
func (c *company) private(address string, handler http.Handler) string {
	return c.open(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		isBearer := r.Header.Get("Authorization") == "Bearer "+registryToken && !strings.Contains(r.URL.Path, ".git/")
		if password != registryToken && !isBearer {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		c.mu.Lock()
		c.served = append(c.served, r.Method+" "+r.RequestURI)
		c.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
}

// count returns how many of the requests that had the token hold that text.
func (c *company) count(text string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Count(strings.Join(c.served, "\n"), text)
}

// staticFiles serves files by their paths. In an index, ORIGIN stands for the server's own URL.
func staticFiles(content files) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, found := content[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		if strings.HasPrefix(body, "{") {
			w.Header().Set("Content-Type", "application/json")
			body = strings.ReplaceAll(body, "ORIGIN", "https://"+r.Host)
		}
		_, _ = io.WriteString(w, body)
	}
}

func zipOf(t *testing.T, content files) string {
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	for name, text := range content {
		file, err := zw.Create(name)
		must(t, err)
		_, err = io.WriteString(file, text)
		must(t, err)
	}
	must(t, zw.Close())
	return archive.String()
}

func tgzOf(t *testing.T, content files) string {
	var archive bytes.Buffer
	zw := gzip.NewWriter(&archive)
	_, err := zw.Write(tarOf(t, content))
	must(t, err)
	must(t, zw.Close())
	return archive.String()
}

// privatePackages are @acme/greet under /npm, and acme-greet under /pypi.
func privatePackages(t *testing.T) files {
	const (
		manifest = `"name": "@acme/greet", "version": "1.0.0"`
		tarball  = "/npm/@acme/greet/-/greet-1.0.0.tgz"
		wheel    = "acme_greet-1.0.0-py3-none-any.whl"
		info     = "acme_greet-1.0.0.dist-info/"
	)
	archive := tgzOf(t, files{"package/package.json": "{" + manifest + "}", "package/index.js": `console.log(process.argv[1], "installed it")`})
	return files{
		tarball: archive,
		"/npm/@acme/greet": fmt.Sprintf(`{"name": "@acme/greet", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {%s, "dist": {"shasum": "%x", "tarball": "ORIGIN%s"}}}}`, manifest, sha1.Sum([]byte(archive)), tarball),
		"/pypi/simple/acme-greet/": `<!DOCTYPE html><a href="../../files/` + wheel + `">` + wheel + `</a>`,
		"/pypi/files/" + wheel: zipOf(t, files{
			"acme_greet.py":   "import sys\nprint(sys.argv[1], 'installed it')\n",
			info + "METADATA": "Metadata-Version: 2.1\nName: acme-greet\nVersion: 1.0.0\n",
			info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			info + "RECORD":   "",
		}),
	}
}
