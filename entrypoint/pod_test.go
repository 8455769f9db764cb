package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Every other test of a sealed sandbox is this one's twin.
func TestSandboxWithANetworkTakesNoFiles(t *testing.T) {
	t.Parallel()
	s := openPipe(t, "--network=bridge", image, "pipe", "--deadline", "1m")

	err := s.call(contract.OpConfigure, contract.Configure{Protocol: contract.Protocol}).Receive(&contract.Done{})
	if !strings.HasPrefix(fmt.Sprint(err), contract.NotSealed+": it has the network interface eth0") {
		t.Errorf("configuring: error = %v", err)
	}
	if err := s.unpack(contract.WorkDir, map[string]string{"a": "a"}); !strings.Contains(fmt.Sprint(err), "before configure") {
		t.Errorf("unpacking: error = %v", err)
	}
}

func TestSealLeavesANodesNetworkAlone(t *testing.T) {
	t.Parallel()
	for nodeIP, wantRefusal := range map[string]bool{"192.0.2.1": true, "192.0.2.2": false} {
		docker, _ := dockerRun(t, "--network=bridge", "--user=0", "--cap-drop=ALL", "--cap-add=NET_ADMIN",
			"--env", contract.PodIPVariable+"=192.0.2.1", "--env", contract.NodeIPVariable+"="+nodeIP, image, contract.PodCommand, contract.PodSeal)
		output, err := docker.CombinedOutput()
		if refused := strings.Contains(string(output), "no interface was deleted"); refused != wantRefusal || (err != nil) != wantRefusal {
			t.Errorf("on the node %s: error = %v, output = %s", nodeIP, err, output)
		}
	}
}
