package databasetest

import (
	"bufio"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// nobody runs the server when the test is root, whom PostgreSQL refuses.
const nobody = 65534

// Postgres returns the address of an empty database, on a socket of its own, that lasts until the test ends.
func Postgres(t testing.TB) string {
	t.Helper()
	bin := programs(t)
	dir, err := os.MkdirTemp("", "glovebox-pg-") //nolint:usetesting // another user must reach it, by a path short enough for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		check(t, os.Chown(dir, nobody, nobody))
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C"}, attributes
		return cmd
	}
	if out, err := command("initdb", "--no-sync", "--auth=trust", "--username=glovebox", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	serve(t, command("postgres", "-k", dir, "-c", "listen_addresses=", "-c", "shared_buffers=16MB"))
	return "postgres://glovebox@/postgres?host=" + url.QueryEscape(dir)
}

func serve(t testing.TB, server *exec.Cmd) {
	t.Helper()
	log, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT) // at once, children too
		_ = server.Wait()
	})
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	t.Fatalf("PostgreSQL did not start:\n%s", &said)
}

// Client runs one of PostgreSQL's client programs, and returns its output.
func Client(t testing.TB, name string, args ...string) string {
	t.Helper()
	var said strings.Builder
	cmd := exec.Command(filepath.Join(programs(t), name), args...)
	cmd.Env, cmd.Stderr = []string{"LC_ALL=C"}, &said
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &said)
	}
	return string(out)
}

// programs returns the folder that `runner/setup.sh postgres` has linked to.
func programs(t testing.TB) string {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	bin, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(file), "../../../../.cache/postgres"))
	if err != nil {
		t.Fatalf("PostgreSQL is missing; run `runner/setup.sh postgres`: %v", err)
	}
	return bin
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
