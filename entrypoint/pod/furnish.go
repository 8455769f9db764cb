package pod

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// hosts takes the place of the file that Kubernetes writes, which gives the host's name an address that the pod no longer has.
const hosts = "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n"

// inVolume returns where the relay container has the file that the sandbox has at path.
func inVolume(path string) string { return filepath.Join(contract.PodVolume, path) }

// Furnish makes what the sandbox container mounts. If Kubernetes made those folders they would belong to root,
// and git refuses a repository of another user. If the sandbox's image is not the runner image, it also gets the runner's parts.
func Furnish(otherImage bool) error {
	private := filepath.Dir(contract.TerminationLog)
	var err error
	for _, dir := range []string{
		contract.WorkDir, contract.HomeDir, contract.TempDir, contract.SharedAgentsDir, contract.SharedToolsDir, contract.ShimsDir, private, "/etc",
	} {
		err = errors.Join(err, os.MkdirAll(inVolume(dir), 0o755))
	}
	err = errors.Join(err,
		os.Chmod(inVolume(contract.TempDir), fs.ModeSticky|0o777),
		os.WriteFile(inVolume("/etc/hosts"), []byte(hosts), 0o644),
		os.WriteFile(inVolume(contract.TerminationLog), nil, 0o600),
		os.Chmod(inVolume(private), 0), // The agent must not be able to write to the pod's status.
	)
	if err != nil || !otherImage {
		return err
	}
	return copyRunnerParts()
}

// copyRunnerParts provides what runner/derived.Dockerfile adds to an image.
func copyRunnerParts() error {
	var err error
	for _, dir := range []string{filepath.Dir(contract.Entrypoint), contract.NodeDir} {
		err = errors.Join(err, os.CopyFS(inVolume(dir), os.DirFS(dir)))
	}
	return errors.Join(err,
		copyFile("/usr/bin/rg", contract.NodeDir+"/bin/rg", 0o755),
		copyFile("/usr/bin/git-lfs", contract.NodeDir+"/bin/git-lfs", 0o755),
		copyFile("/etc/passwd", "/etc/passwd", 0o644),
		copyFile("/etc/group", "/etc/group", 0o644),
	)
}

// copyFile copies a file of this container to a path of the sandbox.
func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(inVolume(to), content, mode)
}
