package main

import "testing"

func TestPrepareImageNeedsNoProgramsAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	docker, _ := dockerRun(t, "--network=none", "--user=0", "--workdir=/", "--entrypoint=sh", image, "-ec", `
		sed -i s/^agent:/node:/ /etc/passwd /etc/group
		rm -r /home/agent /scratch; chown 0 /work; touch /work/stray
		for i in 1 2; do PATH= /opt/glovebox/bin/glovebox-entrypoint prepare-image; done
		id 1000; grep -c ^agent: /etc/passwd; find /work /home/agent /scratch /opt/glovebox/agents /opt/glovebox/shims -printf '%p %u %m\n'`)
	got, err := docker.CombinedOutput()
	const want = `uid=1000(agent) gid=1000(agent) groups=1000(agent)
1
/work agent 1777
/home/agent agent 1777
/scratch agent 1777
/opt/glovebox/agents agent 755
/opt/glovebox/shims root 755
`
	if string(got) != want {
		t.Errorf("got %v:\n%s\nwant:\n%s", err, got, want)
	}
}

func TestBuildingAgentsInLeavesNothingElse(t *testing.T) {
	t.Parallel()
	docker, _ := dockerRun(t, "--network=none", "--user=0", "--entrypoint=find", image, "/home/agent", "/tmp", "/work", "-mindepth", "1")
	if left, err := docker.CombinedOutput(); err != nil || len(left) > 0 {
		t.Errorf("got %v:\n%s", err, left)
	}
}
