package prepare

import "testing"

func TestWithEntry(t *testing.T) {
	t.Parallel()
	const root, agent, node = "root:x:0:0::/root:/bin/sh\n", "agent:*:1000:1000::/home/agent:/bin/sh", "node:x:1000:1000::/home/node:/bin/sh\n"
	for name, c := range map[string]struct{ table, want string }{
		"no table":       {"", agent + "\n"},
		"no final break": {root[:len(root)-1], root + agent + "\n"},
		"ID taken":       {root + node, root + agent + "\n" + node},
		"name taken":     {root + "agent:x:7:7::/:/bin/false\n", root + agent + "\n"},
	} {
		got := withEntry(c.table, agent)
		if again := withEntry(got, agent); got != c.want || again != got {
			t.Errorf("%s: got %q and then %q, want %q", name, got, again, c.want)
		}
	}
}
