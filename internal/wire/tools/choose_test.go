package tools

import (
	"strings"
	"testing"
)

func TestRank(t *testing.T) {
	t.Parallel()
	node := strings.Fields("18.20.5 20.9.0 20.20.2 22.9.0 22.22.3 24.3.0 24.4.0 24.4.1 24.16.0 26.1.0 26.10.0 27.0.0rc1")
	python := strings.Fields("3.1.5 3.11.9 3.13.3 3.13.5 3.13.16 3.14.0")
	for _, c := range []struct {
		request   Request
		available []string
		want      string
	}{
		{Request{Name: Node, Version: "24"}, node, "24.16.0 24.4.1 24.4.0 24.3.0"},
		{Request{Name: Node, Version: "24.4.0"}, node, "24.4.0 24.4.1 24.16.0 24.3.0"},
		{Request{Name: Node, Version: "24.4.7"}, node, "24.4.1 24.4.0 24.16.0 24.3.0"},
		{Request{Name: Node, Version: "24.2"}, node, "24.3.0 24.4.0 24.4.1 24.16.0"},
		{Request{Name: Node, Version: "2"}, node, ""},
		{Request{Name: Node, Version: "27"}, node, ""},
		{Request{Name: Node, Version: "lts"}, node, ""},
		{Request{Name: Node, Version: "20.10", Minimum: true}, node[:6], "22.22.3 22.9.0 20.20.2 24.3.0"},
		{Request{Name: Node, Version: "24.5", Minimum: true}, node, "24.16.0 26.10.0 26.1.0"},
		{Request{Name: Rust, Version: "1.68", Minimum: true}, []string{"1.67.1", "1.68.2", "1.95.0", "1.86.0"}, "1.95.0 1.86.0 1.68.2"},
		{Request{Name: PHP, Version: "7.4", Minimum: true}, []string{"7.4.33", "8.1.2", "8.4.1", "9.0.0"}, "8.4.1 8.1.2 7.4.33 9.0.0"},
		{Request{Name: Node}, node[2:6], "22.22.3 22.9.0 24.3.0 20.20.2"},
		{Request{Name: Python, Version: "3.1"}, python, "3.1.5"},
		{Request{Name: Python, Version: "3.13.4"}, python, "3.13.5 3.13.16 3.13.3"},
		{Request{Name: Python, Version: "3.12.1"}, python, ""},
		{Request{Name: Go, Version: "1.20.0"}, []string{"1.20.1", "1.20", "1.20"}, "1.20 1.20.1"},
	} {
		if got := strings.Join(c.request.Rank(c.available), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.request, got, c.want)
		}
	}
}
