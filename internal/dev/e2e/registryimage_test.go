package e2e

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// adaLovelace is the line of an htpasswd file for the user ada with the password "ada-lovelace-1815".
const adaLovelace = "ada:$2b$04$L8OMbyy2KpPJPsgm7A4ra.pcttTL2T/iU7jPyIjqt1BVPfCCJ280G"

// startImageRegistry starts Debian's docker-registry with that one user, and returns its host.
func startImageRegistry(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/users", []byte(adaLovelace+"\n"), 0o600))
	config := fmt.Sprintf("{version: 0.1, storage: {filesystem: {rootdirectory: %q}}, http: {addr: '127.0.0.1:0'}, auth: {htpasswd: {realm: test, path: %q}}}", dir, dir+"/users")
	must(t, os.WriteFile(dir+"/config.yml", []byte(config), 0o600))
	server := exec.Command("docker-registry", "serve", dir+"/config.yml")
	log, err := server.StderrPipe()
	must(t, err)
	if err := server.Start(); err != nil {
		t.Fatalf("%v: run `make setup`", err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := regexp.MustCompile(`listening on ([\d.:]+)`).FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return match[1]
		}
	}
	t.Fatal("docker-registry has ended")
	return ""
}

// pushTinyImage puts an image of one file in a registry as acme/tiny. The engine has no part in that, and so no login.
func pushTinyImage(t *testing.T, host, password string) {
	send := func(method, url, contentType, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		must(t, err)
		request.SetBasicAuth("ada", password)
		request.Header.Set("Content-Type", contentType)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		equal(t, "the class of the status of "+url, response.StatusCode/100, 2)
		return response.Header.Get("Location")
	}
	const media = "application/vnd.docker."
	base := "http://" + host + "/v2/acme/tiny/"
	digest := func(blob string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(blob))) }
	upload := func(kind, blob string) string {
		send(http.MethodPut, send(http.MethodPost, base+"blobs/uploads/", "", "")+"&digest="+digest(blob), "application/octet-stream", blob)
		return fmt.Sprintf(`{"mediaType": %q, "size": %d, "digest": %q}`, media+kind, len(blob), digest(blob))
	}
	content := files{"etc/os-release": "ID=" + host}
	config := fmt.Sprintf(`{"os": "linux", "architecture": %q, "config": {}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`,
		runtime.GOARCH, digest(string(tarOf(t, content))))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": "%sdistribution.manifest.v2+json", "config": %s, "layers": [%s]}`,
		media, upload("container.image.v1+json", config), upload("image.rootfs.diff.tar.gzip", tgzOf(t, content)))
	send(http.MethodPut, base+"manifests/latest", media+"distribution.manifest.v2+json", manifest)
}

func TestPrivateImageIsPulledWithACredentialThatNoSandboxCanUse(t *testing.T) {
	const password = "ada-lovelace-1815"
	w := newWorld(t, files{"a": ""})
	host := startImageRegistry(t)
	pushTinyImage(t, host, password)
	image := host + "/acme/tiny"
	run := func(address string, given inputs) *process {
		given["agent"] = "command"
		given["publish"] = "summary"
		given["prompt"] = "curl -s --noproxy '' -o /dev/null -w '%{http_code}' http://" + host + "/v2/acme/tiny/tags/list"
		given["registry-credentials"] = address + "=ada:" + password
		return w.action(w.Step(given))
	}

	run(host+"/other", inputs{"image": image}).Fails(contract.CauseEngine, "pulling "+image, "`registry-credentials`")
	for _, address := range []string{host + "/acme", "http://" + host} {
		run(address, inputs{"image": image}).Fails(contract.CauseEngine, image, "glibc")
		dockerCLI(t, "image", "rm", image) // That shows that it was pulled.
		reach := run(address, inputs{"allow-private": host}).Succeeds()
		equal(t, "the registry's answer to a sandbox", reach.Result().ChangesSummary, "401")
	}
}
