package advice_test

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/sandbox/advice"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

func TestAdviceFitsTheFailure(t *testing.T) {
	t.Parallel()
	refused := []egress.Decision{{Host: "cdn.example", Port: 443, Setting: hostfilter.AllowHosts, Entry: "cdn.example"}}
	down := []hostfilter.Destination{{Host: "npm.example", Port: 443}}
	off := []egress.Decision{{Host: "cdn.example", Port: 443, Reason: hostfilter.ReasonOff}}
	for _, c := range []struct {
		failure advice.Failure
		want    string
	}{
		{advice.Failure{Output: "script.sh: line 1: cargo: command not found"}, "add `rust` to `tools`"},
		{advice.Failure{Output: "sh: 1: pnpm: not found\n"}, "add `pnpm` to `tools`"},
		{advice.Failure{Output: "make: g++: No such file or directory"}, "add `build-essential` to `packages`"},
		{advice.Failure{Output: "npm error make: g++: No such file or directory", Refused: refused}, "add `build-essential` to `packages`"},
		{advice.Failure{Output: `cgo: exec: "gcc": executable file not found in $PATH`}, "no `gcc`"},
		{advice.Failure{Output: "/usr/bin/env: ‘protoc’: No such file or directory"}, "no `protoc`, so install it in `setup`"},
		{advice.Failure{Output: "line 2: sudo: command not found"}, "it needs root"},
		{advice.Failure{Output: "E: Could not open lock file /var/lib/dpkg/lock-frontend - open (30: Read-only file system)"}, "it needs root"},
		{advice.Failure{Output: "npm error code E401\nnpm error Unable to authenticate"}, "asks for a credential"},
		{advice.Failure{Output: "reading https://proxy.example/x/@v/list: 401 Unauthorized"}, "asks for a credential"},
		{advice.Failure{Output: "pg.c:3:10: fatal error: libpq-fe.h: No such file or directory"}, "a system library is missing"},
		{advice.Failure{Output: "Error: connect ECONNREFUSED 127.0.0.1:5432"}, "`services`"},
		{advice.Failure{Output: "docker: command not found"}, "it needs Docker"},
		{advice.Failure{Output: "download failed", Refused: refused}, "add `cdn.example` to `allow-hosts`"},
		{advice.Failure{Output: "publishing failed", Refused: []egress.Decision{{Host: "npm.example", Port: 443, Upload: true}}}, "it tried to upload to `npm.example`"},
		{advice.Failure{Output: "download failed", Refused: refused, Unreachable: down}, "`npm.example`, which is allowed but gave no answer"},
		{advice.Failure{Output: "download failed", Refused: off}, "the network is off"},
		{advice.Failure{Output: "Killed", OutOfMemory: true}, "raise `memory`"},
	} {
		if got := advice.For(c.failure); !strings.Contains(got, c.want) {
			t.Errorf("for %q the advice is %q, want %q in it", c.failure.Output, got, c.want)
		}
	}
}

func TestAFailingTestGetsNoAdvice(t *testing.T) {
	t.Parallel()
	for _, output := range []string{
		"--- FAIL: TestLogin\n    got 200, want 401",
		"AssertionError: expected 'user not found' to equal 'ok'",
		"    store_test.go:12: loading the user: not found",
	} {
		if got := advice.For(advice.Failure{Output: output}); got != "" {
			t.Errorf("for %q the advice is %q", output, got)
		}
	}
}

func TestOnKubernetesAnImageTakesThePlaceOfPackages(t *testing.T) {
	for _, output := range []string{
		"make: g++: No such file or directory", "protoc: command not found", "sudo: command not found",
		"ld: cannot find -lpq", "Error: connect ECONNREFUSED 127.0.0.1:5432",
	} {
		if got := advice.For(advice.Failure{Output: output}); !strings.Contains(got, "`packages`") {
			t.Errorf("on Docker, %q gives %q", output, got)
		}
		if got := advice.For(advice.Failure{Output: output, OnKubernetes: true}); strings.Contains(got, "`packages`") || !strings.Contains(got, "`image`") {
			t.Errorf("on Kubernetes, %q gives %q", output, got)
		}
	}
}
