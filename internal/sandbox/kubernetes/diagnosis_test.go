package kubernetes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func withContainer(name string, state corev1.ContainerState) corev1.PodStatus {
	return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: name, State: state}}}
}

func TestAPodIsWaitedForOnlyAsLongAsThatCanHelp(t *testing.T) {
	t.Parallel()
	unschedulable := func(message string) corev1.PodStatus {
		return corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: message}}}
	}
	waiting := func(reason, message string) corev1.PodStatus {
		return withContainer(sandboxContainer, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
	}
	for _, c := range []struct {
		status   corev1.PodStatus
		patience time.Duration
		reason   string
	}{
		{unschedulable("0/3 nodes are available: 3 Insufficient memory."), roomPatience, "no node has room"},
		{unschedulable("0/3 nodes are available: 3 node(s) had untolerated taint"), nodePatience, "no node suits"},
		{waiting("ErrImagePull", "401 Unauthorized"), 0, "pull-secrets"},
		{waiting("ErrImagePull", "pull QPS exceeded"), pullPatience, "cannot pull"},
		{waiting("InvalidImageName", ""), 0, "cannot pull"},
		{waiting("PodInitializing", ""), 0, "<nil>"},
	} {
		patience, reason := obstacle(&corev1.Pod{Status: c.status})
		if patience != c.patience || !strings.Contains(fmt.Sprint(reason), c.reason) {
			t.Errorf("patience = %s and reason = %v, want %s and %q", patience, reason, c.patience, c.reason)
		}
	}
}

func TestAPodsEndHasItsCause(t *testing.T) {
	t.Parallel()
	evicted := func(message string) corev1.PodStatus {
		return corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: message}
	}
	exited := func(container, reason string, code int32) corev1.PodStatus {
		return withContainer(container, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code}})
	}
	for _, c := range []struct {
		status corev1.PodStatus
		cause  contract.Cause
		reason string
	}{
		{evicted(`Usage of EmptyDir volume "files" exceeds the limit "50Gi".`), contract.CauseDisk, "write less"},
		{evicted("The node was low on resource: memory."), contract.CauseMemory, "raise `memory`"},
		{exited(sandboxContainer, "OOMKilled", 137), contract.CauseMemory, "raise `memory`"},
		{exited(sandboxContainer, "Error", 2), contract.CauseEngine, "exited with 2"},
		{exited(sealContainer, "Error", 1), contract.CauseEngine, "network could not be deleted"},
		{corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfcpu"}, contract.CauseEngine, "OutOfcpu"},
		{corev1.PodStatus{Phase: corev1.PodSucceeded}, contract.CauseEngine, "connection to the sandbox's pod broke"},
	} {
		// Another run's sweep may have deleted the pod by the time that its status is read.
		err := whyEnded(podState{pod: &corev1.Pod{Status: c.status}, deleted: true, endedByItself: true})
		if contract.CauseOf(err) != c.cause || !strings.Contains(fmt.Sprint(err), c.reason) {
			t.Errorf("error = %v, want %q with the cause %s", err, c.reason, c.cause)
		}
	}
	if err := whyEnded(podState{pod: &corev1.Pod{Status: exited(sealContainer, "Completed", 0)}}); err != nil {
		t.Errorf("for a pod that is starting, error = %v", err)
	}
}
