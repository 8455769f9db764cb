package e2e

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestSandboxLifeCycle(t *testing.T) {
	const secret = "registry-password-91c4"
	w := newWorld(t, files{"a": "a\n", ".github/glovebox.yml": "version: 1\ndefaults:\n  block-commands: [git push]\n  setup: [echo made > ~/by-setup]\n"})
	w.Write(files{".env": "KEPT_OUT=1\n"})
	b := w.create("--env", "NPM_PASSWORD="+secret, "--block-commands", "curl", "--cpus", "1", "--memory", "1GiB", "--max-cost-usd", "2.5")

	listed := b.listed()
	equal(t, "the state", listed.State, "running")
	equal(t, "the folder", listed.Policy.Folder, w.Dir)
	equal(t, "the budget", listed.Policy.MaxCostUSD, 2.5)
	w.glovebox("sandbox", "list").Succeeds().Logs("NAME", b.name, "allowlist", w.Dir)
	inspected := dockerCLI(t, "inspect", b.container())
	lacks(t, "the container's description", inspected, secret, modelKey, "dev.glovebox.run")
	contains(t, "the container's description", inspected, "NPM_PASSWORD", `"NetworkMode": "none"`, `"no-new-privileges"`,
		`"ReadonlyRootfs": true`, `"Memory": 1073741824`, `"NanoCpus": 1000000000`)

	b.sh("git push").Exits(126).Logs(`"git push" is blocked`)
	b.do("exec", "curl", "--version").Exits(126).Logs("block-commands")
	b.sh("git status; echo edited > a; sleep 1000 >/dev/null 2>&1 &").Succeeds()
	b.sh("pgrep -x sleep").Succeeds()

	b.do("stop").Succeeds()
	equal(t, "the state", b.listed().State, "stopped")
	b.sh("true").Exits(1).Logs("is stopped", "glovebox sandbox start "+b.name)
	b.do("create").Exits(1).Logs("already a sandbox named " + b.name)

	// Nothing on this machine is needed to go on: not the home folder, not the current one.
	elsewhere := *w
	elsewhere.home, elsewhere.Dir = t.TempDir(), t.TempDir()
	again := &box{&elsewhere, strings.ToUpper(b.name)}
	again.do("start").Succeeds()
	equal(t, "what is left", again.stdout("exec", "--", "sh", "-c", "cat a ~/by-setup; echo $NPM_PASSWORD; ls -A /sys/class/net; pgrep -x sleep; test ! -e .env"),
		"edited\nmade\n"+secret+"\nlo\n")
	contains(t, "the diff", again.stdout("diff"), "-a\n+edited\n")

	volumes := b.volumes()
	w.glovebox("sandbox", "remove", "no-such-"+b.name, b.name).Exits(1).Logs(`no sandbox named "no-such-`, "Removed "+b.name)
	equal(t, "the listed name", b.listed().Name, "")
	equal(t, "volumes left", len(stillThere(t, volumes)), 0)
}

func TestSandboxCommandsRefuseMistakes(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	b := w.newBox()
	w.glovebox("sandbox", "--help").Succeeds().Logs("Examples:", "create", "serve")
	w.glovebox("sandbox", "shel").Exits(1).Logs("glovebox sandbox shell")
	w.glovebox("sandbox", "diff").Exits(1).Logs("ame a sandbox")
	w.glovebox("sandbox", "create", "my box").Exits(1).Logs(`"my box" cannot name a sandbox`)
	b.do("create", "--netwrk", "none").Exits(1).Logs("did you mean --network")
	b.do("exec").Exits(1).Logs("ive a command")
	b.do("shell").Exits(1).Logs("needs a terminal", "glovebox sandbox exec")
	b.sh("true").Exits(1).Logs("no sandbox named", "glovebox sandbox list")

	b.do("create", "--agent", "command", "--setup", "echo broken; false").Exits(1).Logs("broken", "No sandbox was made")
	b.do("create", "--agent", "command", "--setup", "sleep 1000").Until("Setting up: sleep 1000").signal(os.Interrupt).Exits(contract.CauseCancelled.ExitCode())
	equal(t, "the listed name", b.listed().Name, "")
}

func TestSandboxExec(t *testing.T) {
	b := newWorld(t, files{"a": "a\n"}).create()

	data := []byte(strings.Repeat(rand.Text()+"\x00\xff\r\n", 200_000))
	var stdout, stderr bytes.Buffer
	cmd := b.command("exec", "sh", "-c", "cat; echo aside >&2; exit 7")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(data), &stdout, &stderr
	_ = cmd.Run()
	equal(t, "the exit code", cmd.ProcessState.ExitCode(), 7)
	equal(t, "stderr", stderr.String(), "aside\n")
	equal(t, "stdout is stdin", bytes.Equal(stdout.Bytes(), data), true)

	equal(t, "arguments", b.stdout("exec", "printf", "%s|", "--help", "a b", "$HOME", ""), "--help|a b|$HOME||")
	b.do("exec", "no-such-program").Exits(127).Logs("no-such-program is not on")
	b.do("exec", "./a").Exits(126).Logs("permission denied")

	// Its input is never read, and must not keep the signal from getting through.
	const family = `setsid sleep 2001 & (trap '' TERM; sleep 2002) & trap 'echo tidied; exit 9' TERM; echo started; wait`
	bystander := b.sh("echo started; until [ -e /tmp/done ]; do sleep 0.05; done").Until("started")
	cmd = b.command("exec", "bash", "-c", family)
	cmd.Stdin = bytes.NewReader(bytes.Repeat(data, 2))
	start(t, cmd).Until("started").signal(os.Interrupt).Exits(9).Logs("tidied")
	b.sh("pgrep -f 'sleep 200[12]'").Exits(1)

	b.sh(family).Until("started").signal(syscall.SIGKILL)
	b.eventually("! pgrep -f '^sleep 200[12]'")
	b.sh("touch /tmp/done").Succeeds()
	bystander.Succeeds()

	running := b.sh(family).Until("started")
	b.do("stop").Succeeds()
	running.Exits(9).Logs("tidied")
}

func TestEachSandboxCommandHasItsOwnGateway(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	allowed, unlisted, service := newLoopbackSite(t, sayReached), newLoopbackSite(t, sayReached), newLoopbackSite(t, sayReached)
	b := w.create("--allow-private", "127.0.0.1:"+allowed.port, "--forward", "15432:127.0.0.1:"+service.port)
	const fetch = "curl -sS --noproxy '' http://127.0.0.1:"
	wait := func(file string) string { return "echo started; until [ -e /tmp/" + file + " ]; do sleep 0.05; done; " }

	first := b.sh(wait("one")).Until("started")
	second := b.sh(wait("two") + fetch + allowed.port + "; curl -s --retry 100 --retry-all-errors --retry-delay 1 localhost:15432").Until("started")
	b.sh(fetch+unlisted.port+"; curl -sS localhost:15432; touch /tmp/one").Succeeds().Logs("Glovebox refused", "reached", "--allow-private 127.0.0.1:"+unlisted.port)
	lacks(t, "another command's log", first.Succeeds().Text(), "refused")
	b.sh("touch /tmp/two").Succeeds()

	equal(t, "the output of the command that outlived the first", second.Succeeds().Text(), "started\nreached\nreached\n")
	equal(t, "connections to the unlisted site", unlisted.connections.Load(), 0)
}

func TestSandboxFilesystems(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Write(files{".env": "KEPT_OUT=1\n"})
	restarted := func(flags ...string) *box {
		b := w.create(flags...)
		b.do("stop").Succeeds()
		b.do("start").Succeeds()
		return b
	}

	b := restarted("--filesystem", "read-only", "--setup", "echo built > out; echo cached > ~/cache")
	b.sh("cat out ~/cache; touch a 2>&1").Exits(1).Logs("built\ncached\n", "Read-only file system")
	b.do("apply").Succeeds().Logs("No changes")
	volumes := b.volumes()
	b.do("remove").Succeeds()
	equal(t, "volumes left", len(stillThere(t, volumes)), 0)

	w.giveToStranger()
	b = restarted("--filesystem", "read-write")
	lacks(t, "the output", b.sh("cat .env; echo live > a; git commit -qam Inside").Succeeds().Text(), "KEPT_OUT")
	equal(t, "a", w.Read("a"), "live\n")
	equal(t, "the folder's own HEAD", w.Git("rev-parse", "HEAD"), w.Head)
	b.do("diff").Exits(1).Logs("there already", "git diff")
	mounts := filepath.Join(w.home, ".local/state/glovebox/mounts/*")
	before, _ := filepath.Glob(mounts)
	b.do("remove").Succeeds()
	after, _ := filepath.Glob(mounts)
	equal(t, "folders of mounts, before and after", []int{len(before), len(after)}, []int{1, 0})
}

func TestRunKeepsItsSandbox(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	kept := func(p *process) *box {
		name := regexp.MustCompile(`glovebox sandbox shell (\S+)`).FindStringSubmatch(p.Text())
		if name == nil {
			t.Fatal("the run names no sandbox")
		}
		return w.adopt(name[1])
	}

	p := w.shell("echo half > a; echo clue > /tmp/clue; exit 1", "--keep").Exits(1)
	b := kept(p)
	contains(t, "the run's own patch", p.Patch(), "+half")
	b.sh("cat /tmp/clue; echo whole > a").Succeeds().Logs("clue")
	b.do("apply").Succeeds()
	equal(t, "a", w.Read("a"), "whole\n")

	// The sandbox outlives a run that is killed, but its agent does not.
	killed := w.shell("sleep 4001 & echo wait''ing; wait", "--keep").Until("waiting")
	names := dockerCLI(t, "ps", "--format", `{{.Names}} {{.Label "dev.glovebox.sandbox"}}`)
	for _, match := range regexp.MustCompile(`glovebox-sandbox-(\S+) .*`+regexp.QuoteMeta(w.Dir)).FindAllStringSubmatch(names, -1) {
		if match[1] != b.name {
			b = w.adopt(match[1])
			break
		}
	}
	b.sh("pgrep -x sleep").Succeeds()
	killed.signal(syscall.SIGKILL)
	b.eventually("! pgrep -f '^sleep 4001'")

	lacks(t, "the log", w.shell("true", "--keep", "--setup", "false").Exits(1).Text(), "was kept")
}
