package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// strangerID is a user that this machine does not know.
const strangerID = 48213

// stranger runs glovebox as a user who has no passwd entry, in a repository of that user's.
type stranger struct {
	t *testing.T
	// root has the repository "app", and a "tmp" that every user shares.
	root string
	// engineGroup is the group that may use the Docker engine.
	engineGroup uint32
}

func newStranger(t *testing.T) *stranger {
	t.Parallel()
	socket, err := os.Stat(strings.TrimPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), "/var/run/docker.sock"), "unix://"))
	if os.Geteuid() != 0 || err != nil {
		t.Skip("acting as another user takes root, and an engine with a local socket")
	}
	if known, err := user.LookupId(strconv.Itoa(strangerID)); err == nil {
		t.Fatalf("the user %d is %s", strangerID, known.Username)
	}
	root := filepath.Join(binDir, t.Name()) // Another user cannot enter a t.TempDir.
	must(t, os.Mkdir(root, 0o755))
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	snapshotOwners.Store(root+"/", true)
	sh(t, root, `chmod 755 .; mkdir -m 1777 tmp; mkdir -m 755 read-only; mkdir -m 700 locked
		git init app; cd app; echo old > a; git add a; git -c user.name=Test -c user.email=test@example.com commit --message first
		mkdir .docker; echo 'a project must not choose the engine' > .docker/config.json
		chown -R "$1" .`, strconv.Itoa(strangerID))
	return &stranger{t: t, root: root, engineGroup: socket.Sys().(*syscall.Stat_t).Gid}
}

// glovebox starts a command. home is relative to root, and an empty one leaves HOME unset.
func (s *stranger) glovebox(home string, args ...string) *process {
	cmd := exec.Command(filepath.Join(binDir, "glovebox"), args...)
	cmd.Dir = filepath.Join(s.root, "app")
	cmd.Env = slices.DeleteFunc(machineEnv(), func(variable string) bool { return strings.HasPrefix(variable, "XDG_") })
	cmd.Env = append(cmd.Env, "TMPDIR="+filepath.Join(s.root, "tmp"))
	if home != "" {
		cmd.Env = append(cmd.Env, "HOME="+filepath.Join(s.root, home))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: strangerID, Gid: strangerID, Groups: []uint32{s.engineGroup}}}
	return start(s.t, cmd)
}

func (s *stranger) temporaryHome() string {
	return fmt.Sprintf("%s/tmp/glovebox-user-%d", s.root, strangerID)
}

func TestCommandsNeedNoHomeAndNoPasswdEntry(t *testing.T) {
	s := newStranger(t)

	s.glovebox("", "run", "--agent", "command", "--verify", "grep new a", "--prove=false", "echo new > a").Succeeds().
		Logs("✓ grep new a passed", "Patch:  "+s.temporaryHome(), "no writable home folder")
	s.glovebox("", "apply").Succeeds().Logs("Applied ")
	s.glovebox("missing", "check", "--verify", "grep new a").Succeeds().Logs("The checks pass")
	s.glovebox("locked", "doctor", "--agent", "command").Succeeds().Logs("✓ image")

	for _, home := range []string{"", "missing", "read-only", "locked"} {
		s.glovebox(home, "apply").Succeeds().Logs("Already applied")
		s.glovebox(home, "cache", "list", "--backend", "kubernetes").Succeeds().Logs(s.root + "/app")
		s.glovebox(home, "sandbox", "list").Succeeds()
	}
	equal(t, "what is among the temporary files", sh(t, s.root, `stat -c '%n %a %u' "$PWD"/tmp/*`), fmt.Sprintf("%s 700 %d\n", s.temporaryHome(), strangerID))
}

func TestAReadOnlyHomeStillGivesItsGitSettings(t *testing.T) {
	s := newStranger(t)
	sh(t, s.root, `umask 022; mkdir -p read-only/.config/git; echo notes > read-only/.config/git/ignore`)

	s.glovebox("read-only", "run", "--agent", "command", "echo new | tee a notes").Succeeds().Logs("1 file changed", "Patch:  "+s.temporaryHome())
}

func TestATemporaryHomeMustBePrivate(t *testing.T) {
	s := newStranger(t)
	for _, prepare := range []string{
		`mkdir -m 700 "$1"`,
		`mkdir -m 777 "$1"; chown "$2" "$1"`,
		`mkdir -m 700 other; chown "$2" other; ln -s "$PWD/other" "$1"; chown -h "$2" "$1"`,
	} {
		sh(t, s.root, `rm -rf "$1"; `+prepare, s.temporaryHome(), strconv.Itoa(strangerID))
		s.glovebox("", "init").Exits(1).Logs(s.temporaryHome()+" cannot stand in", "set HOME or TMPDIR")
	}
	s.glovebox("", "--help").Succeeds()

	// A home that can be made needs no stand-in.
	s.glovebox("tmp/home", "init").Succeeds()
	must(t, os.Remove(s.temporaryHome()))
	s.glovebox("", "validate").Succeeds()
}
