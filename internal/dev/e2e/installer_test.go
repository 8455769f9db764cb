package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// These tests install the real programs outside the checkout. Those in installerscript_test.go try the script's other paths.

const checkoutRoot = "../../.."

// serveRelease serves a folder as GitHub serves the assets of the release v1.2.3 of acme/glovebox, and returns the server's URL.
func serveRelease(t *testing.T, assets string) string {
	const tagged = "/acme/glovebox/releases/download/v1.2.3/"
	mux := http.NewServeMux()
	mux.Handle(tagged, http.StripPrefix(tagged, http.FileServer(http.Dir(assets))))
	mux.HandleFunc("/acme/glovebox/releases/latest/download/{asset}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, tagged+r.PathValue("asset"), http.StatusFound)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// verifiesChangeWith runs the main job with an installed glovebox, which has nothing of its source at hand.
// It calls meanwhile when that program has started, and is waiting for its prompt.
func (w *world) verifiesChangeWith(program string, meanwhile func()) {
	w.T.Helper()
	w.Answers("echo 2026 > year", `{"title": "Correct the year"}`)
	cmd := w.terminalCommand("run", "--model-url", w.ModelURL, "--verify", "grep 2026 year", "--prove=false", "--publish", "pull-request", "-")
	cmd.Path = program
	cmd.Env = append(cmd.Env, "GITHUB_SERVER_URL="+w.GitHub.URL, "GITHUB_TOKEN="+w.Token, "ANTHROPIC_API_KEY="+modelKey)
	prompt, err := cmd.StdinPipe()
	must(w.T, err)
	running := start(w.T, cmd)

	meanwhile()
	_, err = io.WriteString(prompt, "Fix the year.")
	must(w.T, err)
	must(w.T, prompt.Close())

	running.Succeeds().Logs("✓ grep 2026 year passed")
	equal(w.T, "the title", w.OnlyPull().Title, "Correct the year")
	contains(w.T, "the description", w.OnlyPull().Body, "**Verified")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"year": "2026\n"}})
}

func TestInstalledFromAReleaseAndUpgradedFromItsArchive(t *testing.T) {
	w := newWorld(t, files{"year": "2025\n"})
	assets := t.TempDir()
	server := serveRelease(t, assets)
	sh(t, checkoutRoot, `GITHUB_SERVER_URL=$1 GITHUB_REPOSITORY=acme/glovebox runner/dist.sh "$2" v1.2.3 "$3"`,
		server, assets, runtime.GOOS+"/"+runtime.GOARCH)
	// This keeps the script from asking any other server.
	sh(t, assets, `sha256sum --check --strict --quiet checksums.txt; grep -x "repository=$1/acme/glovebox" install.sh`, server)

	w.asUser(`curl -fsSL "$1/acme/glovebox/releases/latest/download/install.sh" | sh`, server).Succeeds().
		Logs("Installed glovebox version v1.2.3 in " + w.home + "/.local/bin")

	w.asUser(`ln -s .local/bin/glovebox ~/link && ~/.local/bin/glovebox-bot --version`).Succeeds().Logs("glovebox-bot version v1.2.3")
	w.verifiesChangeWith(filepath.Join(w.home, "link"), func() {
		w.asUser(`sh "$1/install.sh" --from "$1"/glovebox-*.tar.gz`, assets).Succeeds().Logs("Installed glovebox")
	})
	w.asUser(`rm ~/.local/bin/glovebox-entrypoint; ~/link doctor --agent command`).Exits(1).
		Logs("/releases/download/v1.2.3/install.sh | sh -s -- --dir '" + w.home + "/.local/bin'")
}

// A clone has only what is committed, so this also finds a file that the build needs and git lacks.
func TestInstalledFromAClone(t *testing.T) {
	w := newWorld(t, files{"year": "2025\n"})
	clone := filepath.Join(t.TempDir(), "glovebox")

	output := sh(t, checkoutRoot, `git clone --quiet --depth 1 "file://$PWD" "$1" && make -C "$1" install BINDIR="$2"`, clone, w.home+"/my programs")
	must(t, os.RemoveAll(clone))

	contains(t, "the output", output, "Installed glovebox")
	lacks(t, "the output", output, "go build")
	w.verifiesChangeWith(filepath.Join(w.home, "my programs", "glovebox"), func() {})
}

func TestGoInstallNamesACommandThatInstallsFromAGitURL(t *testing.T) {
	if !*full {
		t.Skip("needs -full")
	}
	w := newWorld(t, files{"year": "2025\n"})
	program := filepath.Join(w.home, "go", "bin", "glovebox")
	sh(t, checkoutRoot, `GOBIN=$1 go install -trimpath ./cmd/glovebox ./entrypoint`, filepath.Dir(program))

	refusal := w.asUser(`"$1" run --agent command true`, program).Exits(1).Logs("`go install` leaves it out").Text()

	// The checkout takes the place of the public repository, for the script and for the clone.
	command := regexp.MustCompile(`curl -fsSL (\S+)/raw/HEAD/.*`).FindStringSubmatch(refusal)
	if command == nil {
		t.Fatal("the refusal names no command")
	}
	sh(t, checkoutRoot, strings.NewReplacer(command[1]+"/raw/HEAD", `"file://$PWD"`, command[1], `"file://$PWD"`).Replace(command[0]))
	w.verifiesChangeWith(program, func() {})
}

// asUser starts a script in the checkout, with the world's home folder and no key.
func (w *world) asUser(script string, args ...string) *process {
	cmd := exec.Command("bash", append([]string{"-o", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = w.Dir
	cmd.Env = w.terminalCommand().Env
	return start(w.T, cmd)
}
