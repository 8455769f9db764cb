package sandbox

import (
	"fmt"
	"net"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/system"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// RunLabel marks every container of ours with the run that made it.
	RunLabel = "dev.glovebox.run"
	// AgentsVolume holds the installed agents. It is the one thing that outlives a run.
	AgentsVolume = "glovebox-agents"

	// MaxProcesses counts threads too.
	MaxProcesses = 4096
	shmSize      = 1 << 30
)

// Spec describes a sandbox. No field can weaken its isolation but Binds.
type Spec struct {
	Image string
	Run   string
	// Name and Policy are those of a lasting sandbox, for Create. It has no Run or Lifetime.
	Name, Policy string
	// Lifetime is when the entrypoint gives up by itself, should we neither stop it nor die.
	Lifetime time.Duration
	CPUs     float64 // zero: all that the engine has
	Memory   int64

	Env     []string
	CACerts string
	Blocked []string // block-commands
	// Routes serve connections to the sandbox's loopback ports. Each owns the connection it is given.
	Routes map[int]func(net.Conn)

	// Installer makes AgentsVolume writable. Such a sandbox must never see a repository's files.
	Installer bool
	// WorkFrom makes WorkDir a read-only view of another sandbox's.
	WorkFrom *Sandbox
	// Binds, for `filesystem: read-write`, put folders of this machine at and under WorkDir.
	Binds []Bind
	// User is "uid:gid", for a sandbox with Binds whose files must keep their owner.
	User string
}

// Bind is a file or folder of this machine and its place in the sandbox.
type Bind struct {
	Source, Target string
	ReadOnly       bool
}

func (s Spec) lasting() bool { return s.Name != "" }

func (s Spec) config() *container.Config {
	user := s.User
	if user == "" {
		user = fmt.Sprintf("%d:%[1]d", contract.UserID)
	}
	c := &container.Config{
		Image:       s.Image,
		Entrypoint:  []string{contract.Entrypoint},
		Cmd:         []string{"pipe", "--deadline", s.Lifetime.String()},
		User:        user,
		Hostname:    "localhost", // the one name that resolves without a network
		WorkingDir:  "/",
		Labels:      map[string]string{RunLabel: s.Run},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		// When our end closes, for any reason, the entrypoint reads end-of-file and exits.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
	if s.lasting() {
		c.Cmd, c.Labels = []string{"idle"}, map[string]string{PolicyLabel: s.Policy}
		c.OpenStdin, c.StdinOnce, c.AttachStdin, c.AttachStdout, c.AttachStderr = false, false, false, false, false
		c.StopSignal = "SIGTERM" // whatever the image says
	}
	return c
}

func (s Spec) hostConfig(engine system.Info) *container.HostConfig {
	// A limit above what the machine has would let the sandbox exhaust the machine first.
	memory := min(s.Memory, engine.MemTotal/10*9)
	c := &container.HostConfig{
		NetworkMode:    "none",
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		ReadonlyRootfs: true,
		AutoRemove:     !s.lasting(),
		Init:           new(false),
		IpcMode:        container.IPCModePrivate,
		LogConfig:      container.LogConfig{Type: "none"},
		ShmSize:        shmSize,
		Resources:      container.Resources{Memory: memory, MemorySwap: memory, PidsLimit: new(int64(MaxProcesses))},
		Mounts:         s.mounts(),
	}
	cpus := float64(engine.NCPU)
	if s.CPUs > 0 {
		cpus = min(cpus, s.CPUs)
	}
	if engine.CPUCfsQuota || s.CPUs > 0 { // a rootless engine may have no say over CPU
		c.NanoCPUs = int64(cpus * 1e9)
	}
	if s.WorkFrom != nil {
		// Inherited, not named, so that the volume stays anonymous and goes with whichever container goes last.
		c.VolumesFrom = []string{s.WorkFrom.id + ":ro"}
	}
	return c
}

func (s Spec) mounts() []mount.Mount {
	anonymous := func(target string) mount.Mount {
		m := mount.Mount{Type: mount.TypeVolume, Target: target}
		if !s.lasting() { // for Sweep
			m.VolumeOptions = &mount.VolumeOptions{Labels: map[string]string{RunLabel: s.Run}}
		}
		return m
	}
	mounts := []mount.Mount{anonymous(contract.HomeDir), anonymous(contract.TempDir), {
		Type: mount.TypeVolume, Source: AgentsVolume, Target: contract.SharedAgentsDir, ReadOnly: !s.Installer,
		// Docker fills an empty volume from the image, and a user's image must not choose other runs' agents.
		VolumeOptions: &mount.VolumeOptions{NoCopy: !s.Installer},
	}}
	if s.WorkFrom == nil && len(s.Binds) == 0 {
		mounts = append(mounts, anonymous(contract.WorkDir))
	}
	if len(s.Blocked) > 0 {
		mounts = append(mounts, anonymous(contract.ShimsDir))
	}
	if s.lasting() {
		kept := anonymous(contract.KeptDir)
		kept.VolumeOptions = &mount.VolumeOptions{NoCopy: true} // or an image could choose who owns it
		mounts = append(mounts, kept)
	}
	for _, b := range s.Binds {
		mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: b.Source, Target: b.Target, ReadOnly: b.ReadOnly})
	}
	return mounts
}
