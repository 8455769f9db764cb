package process

import (
	"os"
	"strconv"
	"strings"
)

// OOMKills is how many of the container's processes the kernel has killed because
// memory ran out, or 0 where the cgroup does not say.
func OOMKills() int {
	for _, file := range []string{
		"/sys/fs/cgroup/memory.events",             // cgroup v2
		"/sys/fs/cgroup/memory/memory.oom_control", // cgroup v1
	} {
		counters, _ := os.ReadFile(file)
		for line := range strings.Lines(string(counters)) {
			if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
				kills, _ := strconv.Atoi(strings.TrimSpace(count))
				return kills
			}
		}
	}
	return 0
}
