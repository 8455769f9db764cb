package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestBotNeedsNoHomeAndNoPasswdEntry(t *testing.T) {
	socket, err := os.Stat(strings.TrimPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), "/var/run/docker.sock"), "unix://"))
	if os.Geteuid() != 0 || err != nil {
		t.Skip("acting as another user takes root, and an engine with a local socket")
	}
	w := newBotWorld(t, "")
	root := filepath.Join(binDir, t.Name()) // Another user cannot enter a t.TempDir.
	must(t, os.Mkdir(root, 0o755))
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	must(t, os.WriteFile(filepath.Join(root, "key.pem"), w.app.PrivateKey, 0o600))
	sh(t, root, `chmod 755 .; mkdir -m 700 data locked; mkdir -m 1777 tmp; chown "$1" data key.pem`, strconv.Itoa(strangerID))
	launch := func(dataDir string) *process {
		cmd := w.botCommand("HOME="+root+"/locked", "TMPDIR="+root+"/tmp", "GLOVEBOX_DATA_DIR="+dataDir,
			"GLOVEBOX_PRIVATE_KEY_FILE=key.pem", "GLOVEBOX_CONFIG=")
		cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool { return strings.HasPrefix(variable, "XDG_") })
		cmd.Dir = root
		engineGroup := socket.Sys().(*syscall.Stat_t).Gid
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: strangerID, Gid: strangerID, Groups: []uint32{engineGroup}}}
		return start(t, cmd)
	}

	launch("").Exits(1).Logs("GLOVEBOX_DATA_DIR must be a folder of this user's own")

	b := &bot{process: launch("data"), w: w}
	b.url = "http://" + b.await("listening", 1)[0].Address
	b.hears(w.newIssue(), "/agent run edit")
	equal(t, "the run's status", b.await("run reported", 1)[0].Status, "success")
	equal(t, "warnings and errors", b.troubles(), nil)
}
