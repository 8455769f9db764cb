package kubernetes

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// How long a pod may be held up for each reason.
const (
	// roomPatience lets other pods end, or an autoscaler add a node.
	roomPatience = 10 * time.Minute
	// nodePatience lets an autoscaler start a pool that has no nodes. Otherwise no node will ever suit.
	nodePatience = 3 * time.Minute
	// pullPatience covers the kubelet's first retry.
	pullPatience = 30 * time.Second
)

// These match the messages of the scheduler and the kubelet.
var (
	lacksRoom   = regexp.MustCompile(`Insufficient|Too many pods`)
	refusedPull = regexp.MustCompile(`(?i)not found|manifest unknown|denied|unauthorized|authorization failed|forbidden|no match for platform`)
	fullDisk    = regexp.MustCompile(`(?i)ephemeral|emptydir|DiskPressure`)
)

// transientError is a failure that the pod's spec did not cause, so another pod is likely to succeed.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func transientFailf(format string, args ...any) error {
	return transientError{contract.Failf(contract.CauseEngine, format, args...)}
}

var errConnectionLost = transientFailf("the connection to the sandbox's pod broke: check the API server and the pod's node, and try again")

// requestFailure explains why a request to the cluster has failed. Activity says what the request was for.
func (c *client) requestFailure(ctx context.Context, activity string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cure := "check that the cluster at " + c.config.Host + " is running, and that this machine reaches it"
	switch text := err.Error(); {
	case strings.Contains(text, "violates PodSecurity"):
		cure = "an init container needs NET_ADMIN to delete the pod's network, so label the namespace " + c.namespace + " with pod-security.kubernetes.io/enforce=privileged"
	case strings.Contains(text, "exceeded quota"):
		cure = "raise the quota of the namespace " + c.namespace + ", lower `memory` or `cpus`, or have fewer runs at once"
	case strings.Contains(text, "RuntimeClass"):
		cure = "set `runtime` to a class that `kubectl get runtimeclasses` lists"
	case apierrors.IsUnauthorized(err):
		cure = "sign in to the cluster again, or renew the credential in the kubeconfig file"
	case strings.Contains(text, "is forbidden: User"):
		cure = "give that account a role in the namespace " + c.namespace + " with create, get, list, watch and delete on pods, and create and get on pods/exec"
	case apierrors.IsNotFound(err):
		cure = "create the namespace " + c.namespace + ", or set `namespace` to one that exists"
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || strings.Contains(text, "admission webhook"):
		cure = "have the cluster's administrator allow such pods in the namespace " + c.namespace
	}
	return contract.Failf(contract.CauseEngine, "%s has failed: %s (%w)", activity, cure, err)
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// isSealed reports whether the init container has deleted the pod's network.
func isSealed(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.InitContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
	})
}

// obstacle returns what keeps a pod from starting, if anything does, and how long it is worth waiting for that to pass.
func obstacle(pod *corev1.Pod) (patience time.Duration, reason error) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type != corev1.PodScheduled || condition.Reason != corev1.PodReasonUnschedulable {
			continue
		}
		if lacksRoom.MatchString(condition.Message) {
			return roomPatience, contract.Failf(contract.CauseEngine,
				"no node has room for the sandbox's pod: add nodes, lower `memory` or `cpus`, or have fewer runs at once (%s)", condition.Message)
		}
		return nodePatience, contract.Failf(contract.CauseEngine,
			"no node suits the sandbox's pod: check `node-selector`, `tolerations` and `runtime` (%s)", condition.Message)
	}
	for _, status := range containerStatuses(pod) {
		waiting := status.State.Waiting
		if waiting == nil {
			continue
		}
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "InvalidImageName", "ErrImageNeverPull":
			isPermanent := waiting.Reason == "InvalidImageName" || refusedPull.MatchString(waiting.Message)
			if !isPermanent {
				patience = pullPatience
			}
			return patience, contract.Failf(contract.CauseEngine,
				"the cluster cannot pull the image %s: check its name, and give `pull-secrets` if it is private (%s)", status.Image, waiting.Message)
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PostStartHookError":
			return 0, transientFailf("the node cannot start the pod's container %s: %s", status.Name, waiting.Message)
		}
	}
	return 0, nil
}

// whyEnded returns why a sandbox's pod has ended, or is being ended. It returns nil if nothing says that it has.
func whyEnded(state podState) error {
	pod := state.pod
	if pod.Status.Reason == "Evicted" {
		return eviction(pod.Status.Message)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			return eviction(condition.Message)
		}
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return transientFailf("the node has stopped the sandbox's pod, so try again (%s: %s)", pod.Status.Reason, pod.Status.Message)
	}
	for _, status := range containerStatuses(pod) {
		if end := status.State.Terminated; end != nil && end.Reason == "OOMKilled" && end.ExitCode != 0 {
			return contract.Failf(contract.CauseMemory, "the sandbox ran out of memory and was killed: raise `memory`")
		}
	}
	// Another run's sweep may delete a pod that has already ended, and then the deletion is not the reason.
	isDeleted := state.deleted || pod.DeletionTimestamp != nil
	if isDeleted && !state.endedByItself {
		return contract.Failf(contract.CauseEngine, "the sandbox's pod %s was deleted before the run was over: try again", pod.Name)
	}
	return whyContainersEnded(pod)
}

func whyContainersEnded(pod *corev1.Pod) error {
	for _, status := range containerStatuses(pod) {
		end := status.State.Terminated
		if end == nil || end.ExitCode == 0 {
			continue
		}
		if status.Name == sealContainer {
			return contract.Failf(contract.CauseEngine, "the pod's network could not be deleted: `runner-image` must be that of this version of Glovebox, "+
				"and `runtime` must let a container with NET_ADMIN delete an interface (%.400s)", strings.TrimSpace(end.Message))
		}
		return contract.Failf(contract.CauseEngine, "the pod's container %s exited with %d before the run was over (%.400s)",
			status.Name, end.ExitCode, strings.TrimSpace(end.Reason+" "+end.Message))
	}
	if hasEnded(pod) { // Its containers exit with 0 when they lose the pipe.
		return errConnectionLost
	}
	return nil
}

func eviction(message string) error {
	switch {
	case fullDisk.MatchString(message):
		return contract.Failf(contract.CauseDisk, "the sandbox's pod was evicted for the disk that it uses: have the task write less, or use nodes with larger disks (%s)", message)
	case strings.Contains(message, "low on resource: memory"):
		return contract.Failf(contract.CauseMemory, "the sandbox's pod was evicted because its node ran out of memory: raise `memory`, which also reserves more (%s)", message)
	default:
		return transientFailf("the sandbox's pod was evicted, so try again (%s)", message)
	}
}
