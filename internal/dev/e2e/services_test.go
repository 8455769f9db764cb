package e2e

import (
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// databases has the recipes of docs/environment.md, and a migration.
const databases = `
defaults:
  packages: [postgresql, redis-server]
  services:
    - test -d ~/pg || initdb -U postgres ~/pg; postgres -D ~/pg
    - redis-server --dir ~
  setup:
    - psql -U postgres -c 'create table notes (n int)'
`

const (
	addNote    = `psql -U postgres -h localhost -c 'insert into notes values (1)'`
	countNotes = `psql -U postgres -tAc 'select count(*) from notes'`
)

func TestDatabasesServeTheAgentARepairAndVerification(t *testing.T) {
	w := newWorld(t, files{".github/glovebox.yml": databases})
	w.Script(step{Shell: addNote + "; echo $(" + countNotes + ") $(redis-cli incr rounds) > seen"}, step{Say: "Done."})
	// Verification has databases of its own, and passes only once the agent's have served two rounds.
	check := "test $(" + countNotes + ") = 0; test $(redis-cli incr rounds) = 1; grep -x '2 2' seen"

	p := w.run("--verify", check, "--publish", "workspace", "Count.").Succeeds().Logs("Handing the failure back")

	equal(t, "seen", w.Read("seen"), "2 2\n")
	equal(t, "files changed", len(p.Result().FilesChanged), 1)
	lacks(t, "the log", p.Text(), "ready to accept connections")
}

func TestServicesKeepTheirDataInALastingReadOnlySandbox(t *testing.T) {
	w := newWorld(t, files{".github/glovebox.yml": databases})
	b := w.create("--filesystem", "read-only")
	b.sh(addNote + "; redis-cli set word kept").Succeeds()

	b.do("stop").Succeeds()
	b.do("start").Succeeds()

	equal(t, "the data", b.stdout("exec", "sh", "-c", countNotes+"; redis-cli get word"), "1\nkept\n")
}

func TestWhatSetupStartedOutlivesEachAgent(t *testing.T) {
	w := newWorld(t, files{".github/glovebox.yml": `
defaults:
  services:
    - test -e ~/installed; echo $GREETING from $PWD; setsid python3 -m http.server 8001 --bind 127.0.0.1 &
  env: [GREETING=hello]
  setup:
    - touch ~/installed
    - (setsid sh -c 'while :; do echo line; sleep 0.01; done' > server.log &)
tasks:
  two:
    steps:
      - agent: command
        prompt: |
          (setsid sleep 601 &)
          curl -fsS localhost:8001 >/dev/null
          kill $(pgrep -f 'http[.]server')
      - agent: command
        prompt: |
          size=$(stat -c %s server.log)
          until test $(stat -c %s server.log) -gt $size && curl -fs localhost:8001 >/dev/null; do sleep 0.05; done
          pgrep -fc 'sleep 60[1]' > seen || true
          grep ^hello ` + contract.ServiceLog(0) + ` >> seen
`})

	p := w.run("--task", "two", "--publish", "workspace").Succeeds().Logs("will be tried again after `setup`")

	equal(t, "the agent's daemons, and the service's two starts", w.Read("seen"), "0\nhello from /work\nhello from /work\n")
	equal(t, "server.log", w.Read("server.log"), "(absent)")
	equal(t, "files changed", len(p.Result().FilesChanged), 1)
}

func TestServiceThatFailsAfterSetupEndsTheRun(t *testing.T) {
	w := newWorld(t, files{"a": ""})

	w.shell("true", "--services", "no-such-server --port 1").
		Fails(contract.CauseSetup, `"no-such-server --port 1" exited with 127`, "`packages`", "command not found")
	w.shell("true", "--services", "(sleep 0.2; echo bad-$((1+1)); exit 3) &").Fails(contract.CauseSetup, "exited with 3", "bad-2")
}

func TestBusyServiceIsNoSignOfLifeAndHasABoundedLog(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	service := `python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 8001))
while True: print("x" * 1000, sum(range(5000)))'`
	script := "cd " + contract.ServiceLogsDir + "; until test -e 1.log.old; do sleep 0.1; done; echo large: $(find . -size +1024k 2>/dev/null | wc -l); sleep 600"

	w.shell(script, "--services", service, "--no-activity-timeout", "2s", "--cpus", "0.5").Fails(contract.CauseSilence).Logs("large: 0")
}
