package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// printVolumes has a sandbox name its anonymous volumes, each on a line for volumesIn.
const printVolumes = `grep -oE '/volumes/[0-9a-f]{64}/' /proc/self/mountinfo | cut -d/ -f3 | sed 's/^/volume=/'`

// volumesIn returns the volumes that a log names.
func volumesIn(log string) []string {
	var volumes []string
	for word := range strings.FieldsSeq(log) {
		if name, ok := strings.CutPrefix(word, "volume="); ok && len(name) == 64 {
			volumes = append(volumes, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(volumes)))
}

// stillThere returns those of the volumes that the engine has, as it does while any container uses them.
func stillThere(t *testing.T, volumes []string) []string {
	all := dockerCLI(t, "volume", "ls", "--quiet")
	return slices.DeleteFunc(slices.Clone(volumes), func(name string) bool { return !strings.Contains(all, name) })
}

func TestReadOnlyFilesystem(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"})

	p := w.shell(`cat a.txt built.txt ~/cached.txt
		for write in 'touch new.txt' 'rm a.txt' 'touch .git/x'; do $write 2>&1 | sed 's/.*: //' || true; done
		touch ~/scratch /tmp/scratch
		sudo 2>/dev/null || echo $?
		cat volumes.txt; `+printVolumes,
		"--filesystem", "read-only", "--block-commands", "sudo",
		"--setup", "echo two > built.txt; echo three > ~/cached.txt; "+printVolumes+" > volumes.txt").Succeeds()

	contains(t, "the output", p.Result().ChangesSummary, "one\ntwo\nthree\n"+strings.Repeat("Read-only file system\n", 3)+"126\n")
	equal(t, "files changed", p.Result().FilesChanged, []string{})
	equal(t, "git status", w.Git("status", "--porcelain"), "")
	volumes := volumesIn(p.Text())
	equal(t, "volumes of the two sandboxes", len(volumes), 7)
	equal(t, "volumes left", stillThere(t, volumes), []string{})
}

func TestReadOnlyLeavesNothingAfterAKill(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	p := w.shell("cat volumes.txt; "+printVolumes+"; echo wait''ing; sleep 600",
		"--filesystem", "read-only", "--setup", printVolumes+" > volumes.txt").Until("waiting")
	volumes := volumesIn(p.Text())
	equal(t, "volumes of the two sandboxes", len(volumes), 5)
	if len(stillThere(t, volumes)) < 3 {
		t.Fatal("the engine does not list the running sandbox's volumes")
	}

	p.signal(syscall.SIGKILL)

	for deadline := time.Now().Add(time.Minute); len(stillThere(t, volumes)) > 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("volumes left: %v", stillThere(t, volumes))
		}
	}
}

// giveToStranger makes the folder another user's than the sandbox's usual one, and returns that user.
func (w *world) giveToStranger() int {
	if os.Getuid() != 0 {
		return os.Getuid()
	}
	const stranger = 4321
	must(w.T, filepath.WalkDir(w.Dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, stranger, stranger) }))
	return stranger
}

func (w *world) ownerOf(name string) int {
	info, err := os.Lstat(filepath.Join(w.Dir, name))
	must(w.T, err)
	return int(info.Sys().(*syscall.Stat_t).Uid)
}

func TestReadWriteChangesTheFolderButNotItsGit(t *testing.T) {
	const password = "hunter2-51c0ffee"
	w := newWorld(t, files{"a.txt": "one\n", "gone.txt": "x\n"})
	library := t.TempDir()
	w.Git("clone", "--quiet", w.Dir, library)
	w.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib")
	w.Git("commit", "--quiet", "-m", "Add a submodule")
	w.Write(files{".env": "PASSWORD=" + password + "\n"})
	head, config, pointer := w.Git("rev-parse", "HEAD"), w.Read(".git/config"), w.Read("lib/.git")
	owner := w.giveToStranger()

	p := w.shell(`echo two >> a.txt; echo new > new.txt; rm gone.txt
		git log -1 --format=%s
		git -C lib rev-parse --is-inside-work-tree
		git commit -qam 'By the agent'
		git config core.pager planted; mkdir -p .git/hooks; touch .git/hooks/planted
		echo ".env has $(wc -c < .env) bytes"
		grep -c extraheader .git/config || true
		for attempt in 'echo x > .env' 'rm .env' 'echo x > lib/.git' 'rm lib/.git' 'mv .git moved'; do
			if sh -c "$attempt" 2>/dev/null; then echo "could $attempt"; fi
		done`, "--filesystem", "read-write").Succeeds()

	equal(t, "the output", p.Result().ChangesSummary, "Add a submodule\ntrue\n.env has 0 bytes\n0")
	equal(t, "files changed", p.Result().FilesChanged, []string{"/work/a.txt", "/work/gone.txt", "/work/new.txt"})
	equal(t, "files", []string{w.Read("a.txt"), w.Read("new.txt"), w.Read("gone.txt")}, []string{"one\ntwo\n", "new\n", "(absent)"})
	equal(t, "owners", []int{w.ownerOf("a.txt"), w.ownerOf("new.txt")}, []int{owner, owner})
	equal(t, "what was out of reach",
		[]string{w.Git("rev-parse", "HEAD"), w.Read(".git/config"), w.Read(".git/hooks/planted"), w.Read("lib/.git"), w.Read(".env")},
		[]string{head, config, "(absent)", pointer, "PASSWORD=" + password + "\n"})
}

func TestReadWriteWithClaudeCodeInAPlainFolder(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"})
	must(t, os.RemoveAll(filepath.Join(w.Dir, ".git")))
	owner := w.giveToStranger()
	w.Script(step{Shell: "git init -q; echo two >> a.txt"}, step{Write: "/work/new.txt", Content: "new\n"}, step{Say: "Done."})

	p := w.run("--filesystem", "read-write", "Edit.").Succeeds()

	equal(t, "files changed", p.Result().FilesChanged, []string{"/work/a.txt", "/work/new.txt"})
	equal(t, "files", []string{w.Read("a.txt"), w.Read("new.txt")}, []string{"one\ntwo\n", "new\n"})
	equal(t, "owner", w.ownerOf("new.txt"), owner)
	if _, err := os.Lstat(filepath.Join(w.Dir, ".git")); !os.IsNotExist(err) {
		t.Errorf("the folder has a .git, or cannot be read: %v", err)
	}
}

func TestReadWriteNeedsATerminalAndALocalEngine(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.action(w.Step(inputs{"agent": "command", "prompt": "touch b", "filesystem": "read-write"})).
		Fails(contract.CauseSettings, "for a terminal", "publish: workspace")

	// The refusal comes before any container, so an engine that only describes itself will do.
	remote := newLoopbackSite(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/info") {
			fmt.Fprintf(w, `{"OSType": "linux", "SystemTime": %q}`, time.Now().Format(time.RFC3339))
		} else {
			fmt.Fprint(w, "[]")
		}
	})
	address := "tcp://127.0.0.1:" + remote.port
	w.env = []string{"DOCKER_HOST=" + address}
	w.shell("touch b", "--filesystem", "read-write").Fails(contract.CauseSettings, address, "use a local engine")
	equal(t, "b", w.Read("b"), "(absent)")
}
