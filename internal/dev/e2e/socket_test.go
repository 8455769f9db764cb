package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAForbiddenSocketIsNotTakenForAStoppedEngine(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(binDir, "forbidden") // which, unlike t.TempDir, another user can enter
	must(t, os.MkdirAll(dir, 0o777))
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o777))
	socket := filepath.Join(dir, "docker.sock")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	must(t, err)
	listener.SetUnlinkOnClose(false)
	must(t, listener.Close())

	for mode, message := range map[os.FileMode]string{0o000: "the group that owns that socket", 0o666: "start Docker"} {
		must(t, os.Chmod(socket, mode))
		cmd := exec.Command(filepath.Join(binDir, "glovebox"), "sandbox", "list")
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "DOCKER_HOST=unix://" + socket}
		if os.Geteuid() == 0 {
			const nobody = 65534
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		start(t, cmd).Exits(1).Logs(message)
	}
}
