package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// findPrograms returns the folder of the node's programs, or the reason that they cannot run here.
func findPrograms() (string, error) {
	if os.Geteuid() != 0 {
		return "", errors.New("it takes root")
	}
	if out, err := exec.Command("unshare", "--cgroup", "--mount", "--net", "--pid", "--fork", "--mount-proc", "true").CombinedOutput(); err != nil {
		return "", fmt.Errorf("making namespaces: %w: %s", err, out)
	}
	if err := unix.Access("/sys/fs/cgroup", unix.W_OK); err != nil && isUnifiedCgroups() {
		return "", fmt.Errorf("making cgroups: %w", err)
	}
	programs := inRepository(".cache/kubernetes")
	if _, err := os.Stat(filepath.Join(programs, "busybox.tar")); err != nil {
		return "", errors.New("its programs are missing; run `runner/setup.sh kubernetes`")
	}
	return programs, nil
}

func inRepository(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../../..", path)
}

func isUnifiedCgroups() bool {
	_, err := os.Stat("/sys/fs/cgroup/cgroup.controllers")
	return err == nil
}
