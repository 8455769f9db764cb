package serve

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/prepare"
	"github.com/glovebox/glovebox/entrypoint/serve/task"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const displayProfile = "/etc/profile.d/agent-sandbox-display.sh"

// prepareUser returns the user that tasks run as. Root creates that user. Any other user runs tasks as itself.
func (s Service) prepareUser(c config) (task.User, error) {
	env := s.Env.Without(tokenVariable).With("DISPLAY="+c.display, "TZ="+cmp.Or(s.Env["TZ"], "UTC"))
	isRoot := os.Geteuid() == 0
	switch {
	case s.Inherit && isRoot:
		return task.User{}, errors.New("with --inherit, tasks would run as root: start the service as another user, or without --inherit")
	case s.Inherit:
		dir, err := os.Getwd()
		return task.User{Env: s.Env.Without(tokenVariable), Dir: dir}, err
	case isRoot:
		return s.createUser(c, env)
	default:
		self := prepare.Account{Name: contract.UserName, UID: os.Geteuid(), Home: cmp.Or(env["HOME"], contract.HomeDir)}
		if known, err := user.LookupId(strconv.Itoa(self.UID)); err == nil {
			self.Name = known.Username
		}
		return logIn(self, env)
	}
}

// logIn writes the account's shell files, and returns it as a user with the environment of a login.
func logIn(a prepare.Account, image environ.Env) (task.User, error) {
	runtimeDir := fmt.Sprintf("%s/runtime-%d", contract.TempDir, a.UID)
	env, err := environ.Login{Image: image, User: a.Name, Home: a.Home, RuntimeDir: runtimeDir}.Prepare()
	return task.User{Env: env, Dir: a.Home}, err
}

// createUser adds the configured account to the system, and sets up its home folder. It needs root.
func (s Service) createUser(c config, image environ.Env) (u task.User, err error) {
	a := c.account
	if old, err := user.Lookup(a.Name); err == nil && old.HomeDir != a.Home {
		return u, fmt.Errorf("SANDBOX_USERNAME is %q, which is one of the system's accounts: choose another name", a.Name)
	}
	if err := a.Add("/etc"); err != nil {
		return u, fmt.Errorf("adding the user %s: %w", a.Name, err)
	}
	credential, err := credentialOf(a)
	if err != nil {
		return u, fmt.Errorf("finding the groups of %s: %w", a.Name, err)
	}
	if err := os.WriteFile(displayProfile, fmt.Appendf(nil, "export DISPLAY=${DISPLAY-%s}\n", c.display), 0o644); err != nil {
		s.say("Warning: %v. Only tasks will have DISPLAY.", err)
	}
	if err := claimHome(a, c.chownHome); err != nil {
		return u, fmt.Errorf("giving %s to %s, which SANDBOX_CHOWN_HOME=false skips: %w", a.Home, a.Name, err)
	}
	err = withFilesAs(a, func() error {
		if u, err = logIn(a, image); err != nil {
			return err
		}
		return markHome(a)
	})
	if errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("%w\nUser %d must be able to write there: check SANDBOX_UID and SANDBOX_CHOWN_HOME", err, a.UID)
	}
	u.Credential = credential
	return u, err
}

func credentialOf(a prepare.Account) (*syscall.Credential, error) {
	groups, err := (&user.User{Username: a.Name, Gid: strconv.Itoa(a.GID)}).GroupIds()
	credential := &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}
	for _, group := range groups {
		if id, err := strconv.ParseUint(group, 10, 32); err == nil {
			credential.Groups = append(credential.Groups, uint32(id))
		}
	}
	return credential, err
}

// withFilesAs runs do with the account's rights to files in place of root's.
// A home that outlasts the container may hold any link that a task left there.
func withFilesAs(a prepare.Account, do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // It is never unlocked, so the thread ends with this goroutine and no other gets its IDs.
		if err := errors.Join(unix.Setgroups(nil), unix.Setfsgid(a.GID), unix.Setfsuid(a.UID)); err != nil {
			result <- fmt.Errorf("acting as %s, for which the container needs the SETUID and SETGID capabilities: %w", a.Name, err)
			return
		}
		result <- do()
	}()
	return <-result
}
