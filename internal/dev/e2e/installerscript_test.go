package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// installer runs runner/install.sh against a release whose programs are scripts that print their platform.
type installer struct {
	t          *testing.T
	script     string
	home       string
	assets     string
	repository string
	// tools is the whole PATH. It has links to only the programs that the script may count on.
	tools string
}

func newInstaller(t *testing.T) *installer {
	t.Parallel()
	script, err := filepath.Abs(checkoutRoot + "/runner/install.sh")
	must(t, err)
	i := &installer{t: t, script: script, home: t.TempDir(), assets: t.TempDir(), tools: t.TempDir()}
	i.repository = serveRelease(t, i.assets) + "/acme/glovebox"
	i.link("sh", "awk", "cat", "chmod", "cmp", "cp", "curl", "dirname", "gzip", "mkdir", "mktemp", "mv", "rm", "sed", "sha256sum", "tar")
	i.pretend("Linux", "x86_64")
	sh(t, i.assets, `for platform in {linux,darwin}-{amd64,arm64}; do
			name=glovebox-v1.2.3-$platform
			mkdir $name
			printf '#!/bin/sh\necho for %s\n' $platform | tee $name/glovebox{,-bot,-entrypoint}
			tar -czf $name.tar.gz $name
		done
		sha256sum *.tar.gz > checksums.txt`)
	return i
}

func (i *installer) link(programs ...string) {
	for _, program := range programs {
		path, err := exec.LookPath(program)
		must(i.t, err)
		must(i.t, os.Symlink(path, filepath.Join(i.tools, program)))
	}
}

// addScript puts a program on the PATH. A shell writes it, since this process cannot safely run a file that it has written while it forks.
func (i *installer) addScript(name, body string) {
	sh(i.t, i.tools, `printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1"`, name, body)
}

func (i *installer) pretend(system, processor string) {
	i.addScript("uname", `if [ "$1" = -s ]; then echo `+system+`; else echo `+processor+`; fi`)
}

func (i *installer) run(args ...string) *process {
	cmd := exec.Command("sh", append([]string{i.script, "--repository", i.repository}, args...)...)
	cmd.Dir = i.home
	cmd.Env = []string{"HOME=" + i.home, "PATH=" + i.tools}
	return start(i.t, cmd)
}

// installed lists all that is in the default folder, with what its glovebox prints.
func (i *installer) installed() string {
	return sh(i.t, i.home, `cd .local/bin; ls -A; ./glovebox`)
}

func TestInstallerChoosesThePlatform(t *testing.T) {
	i := newInstaller(t)
	for _, c := range []struct{ system, processor, appleSilicon, want string }{
		{"Linux", "x86_64", "", "linux-amd64"},
		{"Linux", "aarch64", "", "linux-arm64"},
		{"Darwin", "x86_64", "0", "darwin-amd64"},
		{"Darwin", "x86_64", "1", "darwin-arm64"},
		{"Darwin", "arm64", "1", "darwin-arm64"},
	} {
		i.pretend(c.system, c.processor)
		i.addScript("sysctl", "echo "+c.appleSilicon)
		i.run().Succeeds()
		equal(t, "what is installed", i.installed(), "glovebox\nglovebox-bot\nglovebox-entrypoint\nfor "+c.want+"\n")
	}
	i.pretend("FreeBSD", "amd64")
	i.run().Exits(1).Logs("Linux and macOS, and this is FreeBSD")
	i.pretend("Linux", "riscv64")
	i.run().Exits(1).Logs("this is riscv64")
}

func TestInstallerAdvisesOnThePath(t *testing.T) {
	i := newInstaller(t)
	i.run("--dir=~/my bin", "--version", "1.2.3").Succeeds().Logs(`export PATH="`+i.home+`/my bin:$PATH"`, "needs git")

	i.link("git")
	i.addScript("glovebox", "echo old")
	i.tools += ":" + i.home + "/my bin"
	i.run("--dir", "my bin").Succeeds().Logs("Another copy", "comes first")

	must(t, os.Remove(filepath.Join(filepath.SplitList(i.tools)[0], "glovebox")))
	lacks(t, "the output", i.run("--dir", "my bin").Succeeds().Text(), "PATH", "needs git")
}

func TestInstallerChangesNothingWhenItRefuses(t *testing.T) {
	i := newInstaller(t)
	archive := filepath.Join(i.assets, "glovebox-v1.2.3-linux-amd64.tar.gz")
	i.run("--from", archive).Succeeds()
	before := i.installed()
	refuses := func(reason string, args ...string) {
		t.Helper()
		i.run(args...).Exits(1).Logs(reason)
		equal(t, "what is installed", i.installed(), before)
	}

	refuses("no option --prefix", "--prefix", "/opt")
	refuses("--dir needs a value", "--dir")
	refuses("cannot write to", "--dir", archive+"/bin")
	refuses("has that release", "--version", "v9.9.9")
	refuses("Leave it out", "--version", "v1.2.3", "--from", archive)
	refuses("there is no file typo.tar.gz", "--from", "typo.tar.gz")
	refuses("git is needed", "--from", "file://"+i.assets)
	refuses("go is needed", "--from", i.assets)
	for _, tool := range []string{"curl", "tar", "gzip", "sha256sum"} {
		must(t, os.Remove(filepath.Join(i.tools, tool)))
		refuses("install.sh: " + tool + " ")
		i.link(tool)
	}

	must(t, os.Truncate(archive, 100))
	refuses("does not match its checksum")
	refuses("does not match its checksum", "--from", archive)
	must(t, os.Truncate(filepath.Join(i.assets, "checksums.txt"), 0))
	refuses("lists no archive for linux-amd64")
	refuses("does not list", "--from", archive)
	must(t, os.Remove(filepath.Join(i.assets, "checksums.txt")))
	refuses("checksums.txt is needed", "--from", archive)
}

func TestInstallerThatIsCutOffDoesNothing(t *testing.T) {
	i := newInstaller(t)
	whole, err := os.ReadFile(i.script)
	must(t, err)
	installsFrom := func(script string) bool {
		cmd := exec.Command("sh", "-s", "--", "--repository", i.repository)
		cmd.Stdin = strings.NewReader(script)
		cmd.Env = []string{"HOME=" + i.home, "PATH=" + i.tools}
		_ = cmd.Run() // A script that ends among the first comments is no error.
		made, err := os.ReadDir(i.home)
		must(t, err)
		return len(made) > 0
	}

	var received string
	for line := range strings.Lines(string(whole)) {
		if installsFrom(received) {
			t.Fatalf("the script ran when it was cut off before %q", line)
		}
		received += line
	}
	equal(t, "whether the whole script installs", installsFrom(received), true)
}

func TestInstallerBuildsATagOfAGitURL(t *testing.T) {
	i := newInstaller(t)
	i.link("git", "go", "make", "bash")
	source := t.TempDir()
	sh(t, source, `mkdir -p cmd/glovebox runner; touch cmd/glovebox/main.go; cp "$1" runner; cp -R "$2" programs
		commit() { git add .; git -c user.name=Test -c user.email=test@example.com commit --message "$1"; }
		git init
		printf 'build:\n\t@echo compiling; cp -R programs bin\n' > Makefile; commit good; git tag v1
		printf 'build:\n\t@echo compiling; echo broken; false\n' > Makefile; commit bad`,
		filepath.Join(filepath.Dir(i.script), "quietly.sh"), filepath.Join(i.assets, "glovebox-v1.2.3-linux-amd64"))

	lacks(t, "the output", i.run("--from", "file://"+source, "--version", "v1").Succeeds().Text(), "compiling")
	i.run("--from", "file://"+source).Exits(1).Logs("compiling\nbroken", "the build failed")
	i.run("--from", "file://"+source+"/typo").Exits(1).Logs("could not clone")
	i.run("--from", i.assets).Exits(1).Logs("not a clone of Glovebox")

	equal(t, "what is installed", i.installed(), "glovebox\nglovebox-bot\nglovebox-entrypoint\nfor linux-amd64\n")
}
