package kubernetes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// checkAdmitted fails if the cluster has changed the pod in a way that could open the sandbox or bring a credential into it.
// A webhook may still change its labels, nodes, resources and the registry of its images.
func checkAdmitted(asked, admitted *corev1.Pod) error {
	change := unsafeChange(&asked.Spec, &admitted.Spec)
	if change == "" {
		return nil
	}
	return contract.Failf(contract.CauseEngine, "the cluster has %s, so the sandbox might not be sealed: "+
		"exempt the namespace %s from the mutating webhook or policy that does so", change, admitted.Namespace)
}

// unsafeChange returns a phrase that can follow "the cluster has", or "" if the pod is as safe as was asked.
func unsafeChange(asked, got *corev1.PodSpec) string {
	ours := slices.Concat(asked.InitContainers, asked.Containers)
	theirs := slices.Concat(got.InitContainers, got.Containers)
	for _, c := range theirs {
		if !slices.ContainsFunc(ours, func(own corev1.Container) bool { return own.Name == c.Name }) {
			return "added the container " + c.Name + " to the pod"
		}
	}
	for _, volume := range got.Volumes {
		isOurs := slices.ContainsFunc(asked.Volumes, func(own corev1.Volume) bool { return own.Name == volume.Name })
		if !isOurs || volume.EmptyDir == nil {
			return "added the volume " + volume.Name + " to the pod"
		}
	}
	switch {
	case len(theirs) != len(ours):
		return "removed one of the pod's containers"
	case got.HostNetwork || got.HostPID || got.HostIPC || isTrue(got.ShareProcessNamespace):
		return "made the pod share its network or processes"
	case asked.RuntimeClassName != nil && !same(asked.RuntimeClassName, got.RuntimeClassName):
		return "changed the pod's runtime class"
	case !hasSeccompProfile(got.SecurityContext):
		return "taken away the pod's seccomp profile"
	}
	for i, c := range theirs {
		if part := changedPart(ours[i], c); part != "" {
			return "changed the " + part + " of the container " + c.Name
		}
	}
	return ""
}

// changedPart names the part of a container that was changed in an unsafe way, or returns "".
func changedPart(asked, got corev1.Container) string {
	readsSecret := func(v corev1.EnvVar) bool { return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil }
	switch {
	case !same(asked.Command, got.Command) || len(got.Args) > 0 || !same(asked.Lifecycle, got.Lifecycle):
		return "commands"
	case !same(asked.VolumeMounts, got.VolumeMounts):
		return "mounts"
	case len(got.EnvFrom) > 0 || slices.ContainsFunc(got.Env, readsSecret):
		return "variables"
	case !isAsConfined(asked.SecurityContext, got.SecurityContext):
		return "security context"
	}
	return ""
}

// isAsConfined reports whether a container has no more privileges than were asked for.
func isAsConfined(asked, got *corev1.SecurityContext) bool {
	if got == nil || got.Capabilities == nil {
		return false
	}
	return !isTrue(got.Privileged) &&
		!isUnconfined(got.SeccompProfile) &&
		same(asked.RunAsUser, got.RunAsUser) &&
		same(asked.AllowPrivilegeEscalation, got.AllowPrivilegeEscalation) &&
		same(asked.ReadOnlyRootFilesystem, got.ReadOnlyRootFilesystem) &&
		same(asked.Capabilities.Add, got.Capabilities.Add) &&
		slices.Contains(got.Capabilities.Drop, "ALL")
}

func hasSeccompProfile(pod *corev1.PodSecurityContext) bool {
	return pod != nil && pod.SeccompProfile != nil && !isUnconfined(pod.SeccompProfile)
}

func isUnconfined(profile *corev1.SeccompProfile) bool {
	return profile != nil && profile.Type == corev1.SeccompProfileTypeUnconfined
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
