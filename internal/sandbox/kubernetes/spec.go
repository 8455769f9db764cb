package kubernetes

import (
	"cmp"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// The pod's containers, in the order in which they start.
const (
	sealContainer    = "seal"
	relayContainer   = "relay"
	sandboxContainer = "sandbox"
)

const (
	filesVolume  = "files"
	memoryVolume = "shared-memory"

	defaultCPUs = 4
	diskLimit   = 50 << 30
	diskRequest = 1 << 30
	shmSize     = 1 << 30
	// An agent mostly waits for its model, and `memory` is a ceiling, so a pod requests its limits divided by these.
	cpuRequestDivisor    = 16
	memoryRequestDivisor = 4
)

// podSpec describes the pod of a sandbox. Nothing secret goes into it: Env and the rest travel over the pipe.
type podSpec struct {
	sandbox.Spec
	name        string
	runnerImage string
	placement   settings.Backend
	// architecture is empty if any will do.
	architecture string
}

// otherImage reports whether the sandbox runs the project's image, which lacks the runner's parts.
func (s podSpec) otherImage() bool { return s.Image != s.runnerImage }

func (s podSpec) pod() *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:        s.name,
			Labels:      map[string]string{sandbox.RunLabel: s.Run, "sidecar.istio.io/inject": "false"},
			Annotations: map[string]string{"linkerd.io/inject": "disabled", "karpenter.sh/do-not-disrupt": "true"},
		},
		Spec: corev1.PodSpec{
			InitContainers: []corev1.Container{s.seal()},
			Containers:     []corev1.Container{s.relay(), s.sandbox()},
			Volumes: []corev1.Volume{
				emptyDir(filesVolume, corev1.StorageMediumDefault, diskLimit),
				emptyDir(memoryVolume, corev1.StorageMediumMemory, shmSize),
			},
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64((s.Lifetime + contract.PodStartTimeout).Seconds())),
			TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			Hostname:                      "localhost", // This is the one name that resolves without a network.
			DNSPolicy:                     corev1.DNSNone,
			DNSConfig:                     &corev1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}},
			SecurityContext:               &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
		},
	}
	s.place(&pod.Spec)
	return pod
}

// place applies the operator's choice of nodes, runtime and pull secrets.
func (s podSpec) place(pod *corev1.PodSpec) {
	pod.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
	if s.architecture != "" {
		pod.NodeSelector[corev1.LabelArchStable] = s.architecture
	}
	for _, entry := range s.placement.NodeSelector {
		name, value, _ := strings.Cut(entry, "=")
		pod.NodeSelector[name] = value
	}
	for _, entry := range s.placement.Tolerations {
		taint, effect, _ := strings.Cut(entry, ":")
		key, value, hasValue := strings.Cut(taint, "=")
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Value: value, Effect: corev1.TaintEffect(effect)}
		if hasValue {
			toleration.Operator = corev1.TolerationOpEqual
		}
		pod.Tolerations = append(pod.Tolerations, toleration)
	}
	for _, name := range s.placement.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	if s.Runtime != "" {
		pod.RuntimeClassName = &s.Runtime
	}
}

// seal describes the init container, which deletes the pod's network. It runs as root,
// because Kubernetes gives a capability to no other user. It mounts nothing.
func (s podSpec) seal() corev1.Container {
	c := s.helper(sealContainer, contract.PodSeal)
	c.SecurityContext.RunAsUser = new(int64(0))
	c.SecurityContext.RunAsNonRoot = new(false)
	c.SecurityContext.Capabilities.Add = []corev1.Capability{"NET_ADMIN"}
	c.Env = []corev1.EnvVar{fieldVariable(contract.PodIPVariable, "status.podIP"), fieldVariable(contract.NodeIPVariable, "status.hostIP")}
	return c
}

// relay describes the container in which the trusted side executes its commands. It makes the sandbox's folders in a
// postStart hook, because the kubelet starts the next container only once that hook has returned.
func (s podSpec) relay() corev1.Container {
	furnish := podCommand(contract.PodFurnish)
	if s.otherImage() {
		furnish = append(furnish, contract.PodOtherImage)
	}
	c := s.helper(relayContainer, contract.PodHold)
	c.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: furnish}}}
	c.VolumeMounts = []corev1.VolumeMount{{Name: filesVolume, MountPath: contract.PodVolume}}
	return c
}

// helper describes a container that runs nothing but the entrypoint.
func (s podSpec) helper(name, command string) corev1.Container {
	return corev1.Container{
		Name:                     name,
		Image:                    s.runnerImage,
		Command:                  podCommand(command),
		WorkingDir:               "/",
		SecurityContext:          unprivileged(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Resources: corev1.ResourceRequirements{
			Requests: resources{milliCPUs: 10, memory: 32 << 20, disk: 1 << 20}.list(),
			Limits:   resources{milliCPUs: 1000, memory: 1 << 30, disk: 64 << 20}.list(),
		},
	}
}

// sandbox describes the container in which the agent runs.
func (s podSpec) sandbox() corev1.Container {
	limits := resources{milliCPUs: int64(cmp.Or(s.CPUs, defaultCPUs) * 1000), memory: s.Memory, disk: diskLimit}
	requests := resources{
		milliCPUs: max(1, limits.milliCPUs/cpuRequestDivisor),
		memory:    limits.memory / memoryRequestDivisor,
		disk:      diskRequest,
	}
	return corev1.Container{
		Name:                   sandboxContainer,
		Image:                  s.Image,
		Command:                podCommand(contract.PodServe, "--deadline", s.Lifetime.String()),
		WorkingDir:             "/",
		SecurityContext:        unprivileged(),
		TerminationMessagePath: contract.TerminationLog,
		VolumeMounts:           s.mounts(),
		Resources:              corev1.ResourceRequirements{Requests: requests.list(), Limits: limits.list()},
	}
}

// mounts returns the sandbox container's mounts. All but /dev/shm are parts of one volume, at the same paths in that volume.
func (s podSpec) mounts() []corev1.VolumeMount {
	mounts := []corev1.VolumeMount{{Name: memoryVolume, MountPath: "/dev/shm"}}
	add := func(target string, writable bool) {
		mounts = append(mounts, corev1.VolumeMount{Name: filesVolume, SubPath: strings.TrimPrefix(target, "/"), MountPath: target, ReadOnly: !writable})
	}
	add(contract.WorkDir, s.WorkFrom == "")
	add(contract.HomeDir, true)
	add(contract.TempDir, true)
	add(contract.SharedAgentsDir, s.Installer)
	add(contract.SharedToolsDir, s.ToolInstaller)
	add(contract.ShimsDir, false)
	add(path.Dir(contract.TerminationLog), false)
	add("/etc/hosts", false)
	if s.otherImage() {
		for _, target := range []string{path.Dir(contract.Entrypoint), contract.NodeDir, "/etc/passwd", "/etc/group"} {
			add(target, false)
		}
	}
	return mounts
}

func podCommand(words ...string) []string {
	return append([]string{contract.Entrypoint, contract.PodCommand}, words...)
}

func unprivileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsUser:                new(int64(contract.UserID)),
		RunAsGroup:               new(int64(contract.UserID)),
		RunAsNonRoot:             new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
	}
}

// resources is what a container requests, or is limited to. Memory and disk are in bytes.
type resources struct{ milliCPUs, memory, disk int64 }

func (r resources) list() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(r.milliCPUs, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(r.memory, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(r.disk, resource.BinarySI),
	}
}

func emptyDir(name string, medium corev1.StorageMedium, size int64) corev1.Volume {
	source := corev1.EmptyDirVolumeSource{Medium: medium, SizeLimit: resource.NewQuantity(size, resource.BinarySI)}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &source}}
}

func fieldVariable(name, field string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: field}}}
}
