package e2e

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// stampingSetup leaves a random word in each writable folder, so that two runs print the same only if the second skipped it.
const (
	stampingSetup = `mkdir -p built; head -c 12 /dev/urandom | base64 | tee built/stamp ~/stamp /tmp/stamp`
	printStamps   = `cat built/stamp ~/stamp /tmp/stamp | uniq`
)

func TestSetupIsSkippedOnlyIfAllIsTheSame(t *testing.T) {
	w := newWorld(t, files{".gitignore": "built\n", "a": "one\n-\n-\ntwo\n"})
	setup := stampingSetup + "; sed -i s/one/setup/ a; touch untracked"
	first := w.shell(printStamps+"; echo agent | tee built/stamp ~/stamp > /tmp/stamp", "--setup", setup).output()

	again := w.shell(printStamps+"; sed -i s/two/agent/ a; echo more > untracked", "--setup", setup)
	equal(t, "the stamp of a run with the same files", again.output(), first)
	contains(t, "its patch", again.Patch(), "\n one\n", "+agent")
	lacks(t, "its patch", again.Patch(), "setup", "untracked")

	lacks(t, "the stamp with another `env`", w.shell(printStamps, "--setup", setup, "--env", "A=b").output(), first)
	w.Write(files{"new": "yes\n"})
	changed := w.shell(printStamps+"; cat new", "--setup", setup).output()
	lacks(t, "the stamp with a new file", changed, first)
	contains(t, "the output", changed, "yes")
}

func TestSetupThatLeavesAProcessRunsEachTime(t *testing.T) {
	w := newWorld(t, files{".gitignore": "built\n"})
	run := func() *process {
		return w.shell("kill -0 $(cat ~/pid); "+printStamps, "--setup", stampingSetup+"; sleep 600 & echo $! > ~/pid")
	}

	first, atOnce := run(), run()
	earlier := []string{first.output(), atOnce.output()}

	lacks(t, "a later run's stamp", run().output(), earlier...)
	equal(t, "layers, which are the files' alone", len(w.layerVolumes()), 1)
}

func TestLayerOfFilesIsReplacedOnceTheFolderHasDrifted(t *testing.T) {
	const megabyte = 1 << 20
	w := newWorld(t, files{"a": "a\n"})
	w.Write(files{"large": strings.Repeat("x", 9*megabyte)})
	w.shell("true").Succeeds()
	first := w.layerVolumes()

	w.Write(files{"a": "b\n"})
	equal(t, "what is sent after an edit", w.shell("ls "+contract.LayerDir+"/work; cat a").output(), "a\nb")
	equal(t, "the layers after an edit", w.layerVolumes(), first)

	w.Write(files{"large": strings.Repeat("y", 9*megabyte)})
	equal(t, "the files after a large edit", w.shell("cat a; head -c 1 large").output(), "b\ny")
	equal(t, "how many layers there are", len(w.layerVolumes()), 1)
	equal(t, "what is left of the first", stillThere(t, first), []string{})
}

func TestChangedLockFileIsVerifiedWithItsNewDependencies(t *testing.T) {
	w := newWorld(t, files{
		".gitignore": "node_modules\n", "package.json": `{"name": "app", "dependencies": {"old": "file:vendor/old"}}`,
		"vendor/old/package.json": `{"name": "old", "version": "1.0.0"}`, "vendor/old/index.js": "",
		"vendor/new/package.json": `{"name": "new", "version": "1.0.0"}`, "vendor/new/index.js": "",
		"package-lock.json": `{"name": "app", "lockfileVersion": 3, "packages": {"": {"name": "app", "dependencies": {"old": "file:vendor/old"}},
			"node_modules/old": {"resolved": "vendor/old", "link": true}, "vendor/old": {"version": "1.0.0"}}}`,
	})

	p := w.shell("sed -i s/old/new/g package.json package-lock.json; touch ~/.npm/_cacache/agent", "--cache=false", "--network", "none",
		// Like pip, the second command adds to what is installed and removes nothing.
		"--setup", "npm ci --offline --no-audit", "--setup", "mkdir -p ~/.venv ~/.npm/_cacache; cp -rL node_modules/* ~/.venv; ls node_modules >> ~/.npm/_cacache/log",
		"--verify", `echo "found:" $(node -p 'require("new") && "new"' 2>/dev/null) $(ls node_modules) / $(ls ~/.venv) / $(cat ~/.npm/_cacache/log) / $(ls ~/.npm/_cacache | grep -c agent); exit 1`)

	p.Fails(contract.CauseVerify).Logs("found: new new / new / old new / 0", "found: old / old / old old / 0")
	equal(t, "layers without `cache`", w.layerVolumes(), []string{})
}

func TestPullRequestsSetupServesOnlyThatPullRequest(t *testing.T) {
	const install = "mkdir -p ~/.npm/_cacache; touch ~/.npm/_cacache/"
	w := newWorld(t, files{"install.sh": install + "main\n"})
	given := inputs{"agent": "command", "prompt": "echo $(ls ~/.npm/_cacache)", "setup": "sh install.sh", "cache": "true", "publish": "summary"}
	pull := w.OpenPull(change{Write: files{"install.sh": install + "intruder\n"}})
	equal(t, "the pull request's cache", w.OnPullRequest(pull, given).output(), "intruder")

	w.Repo.Commit("topic", change{Write: files{"install.sh": install + "later\n"}})
	equal(t, "its cache after a push", w.OnPullRequest(w.OnlyPull(), given).output(), "intruder later")

	w.CheckOut(fakegithub.CheckoutOptions{})
	equal(t, "the default branch's cache", w.action(w.Step(given)).output(), "main")

	w.Repo = w.GitHub.CreateRepo("acme/other", files{"install.sh": install + "other\n"})
	w.Token = w.Repo.Token(fakegithub.Permissions{Contents: fakegithub.Write})
	w.CheckOut(fakegithub.CheckoutOptions{})
	equal(t, "another repository's cache", w.action(w.Step(given)).output(), "other")
}

func TestFileWithANewSecretLeavesTheSnapshotsView(t *testing.T) {
	const secret = "a-value-that-becomes-a-secret"
	w := newWorld(t, files{"a": "a\n"})
	w.Write(files{"notes": secret})
	search := "echo found: $(grep -rls 'a-value-that-[b]ecomes' /work /home /tmp " + contract.LayerDir + " " + contract.SavedLayersDir + ")"
	equal(t, "files with it", w.shell(search, "--setup", "cp notes ~/copy || true").output(), "found: /work/notes /home/agent/copy")

	w.env = []string{"OPENAI_API_KEY=" + secret}
	equal(t, "files with it once it is a key", w.shell(search, "--setup", "cp notes ~/copy || true").output(), "found:")
}

func TestKillLeavesOnlyWholeSnapshots(t *testing.T) {
	w := newWorld(t, files{".gitignore": "built\n"})
	// kill ends a run, and waits until want is all that the engine has of its containers and their volumes.
	kill := func(given inputs, want []string) {
		p := w.scriptStep(stubbornAgent, given).Until("│ waiting")
		left := leftoversOf(t, p.Step)
		p.signal(syscall.SIGKILL).Exits(-1)
		pollUntil(t, "only the saved layers are left", func() bool { return slices.Equal(slices.Sorted(strings.FieldsSeq(left())), want) })
	}
	cached := inputs{"setup": stampingSetup, "cache": "true"}

	kill(inputs{"setup": stampingSetup, "verify": "true"}, nil)
	kill(cached, nil)

	first := w.scriptStep(printStamps, cached).output()
	saved := w.layerVolumes()
	equal(t, "saved layers", len(saved), 2)
	kill(cached, saved)
	equal(t, "their labels", dockerCLI(t, append([]string{"volume", "inspect", "--format", `{{index .Labels "dev.glovebox.cache"}}`}, saved...)...), "snapshot\nsnapshot")
	w.CheckOut(fakegithub.CheckoutOptions{})
	equal(t, "the stamp in a fresh checkout", w.scriptStep(printStamps+"; test ! -e work", cached).output(), first)

	dockerCLI(t, append([]string{"volume", "rm"}, saved...)...)
	lacks(t, "the stamp once the layers are removed", w.scriptStep(printStamps, cached).output(), first)
}

func TestFilesAreCopiedWhereTheOverlayIsRefused(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	// The kernel refuses an overlay whose own scratch folder is missing.
	image := "glovebox-test-" + strings.ToLower(rand.Text()[:10])
	build := exec.Command("docker", "build", "--network", "none", "--tag", image, "--file", "-", entrypointContext(t))
	build.Env = append(machineEnv(), "DOCKER_BUILDKIT=0")
	build.Stdin = strings.NewReader("FROM " + baseImage(t, "debian") + "\nCOPY glovebox-entrypoint " + contract.Entrypoint +
		"\nRUN " + contract.Entrypoint + " prepare-image && rm -r " + contract.LayerDir + "/" + contract.LayerScratch)
	start(t, build).Succeeds()
	t.Cleanup(func() { dockerCLI(t, "image", "rm", image) })

	p := w.shell("echo b >> a; stat -f -c %T .", "--runner-image", image, "--network", "none", "--setup", "touch ~/done", "--verify", "test -e ~/done && grep b a")

	lacks(t, "the work folder's file system", p.output(), "overlay")
	equal(t, "notices of it", strings.Count(p.Text(), "Copying the files into each sandbox"), 1)
	contains(t, "the patch", p.Patch(), "+b")
	equal(t, "layers", w.layerVolumes(), []string{})
}
