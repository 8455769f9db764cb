package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// maxUnread is more than the kernel holds for a terminal.
const maxUnread = 1 << 20

// Terminal is a pseudo-terminal. What is written to it is typed, and what is read from it was shown.
type Terminal struct {
	*os.File
	// Device is the end that a program gets.
	Device *os.File
}

// OpenTerminal returns a terminal. The caller must close it and its Device.
func OpenTerminal() (Terminal, error) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return Terminal{}, err
	}
	t := Terminal{File: master}
	err = t.control(func(fd int) error {
		number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
		if err := errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)); err != nil {
			return err
		}
		t.Device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
		return err
	})
	if err != nil {
		return Terminal{}, errors.Join(err, master.Close())
	}
	return t, nil
}

// Resize tells the program in the foreground, too.
func (t Terminal) Resize(rows, columns uint16) error {
	return t.control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns})
	})
}

// control keeps the file non-blocking, which Fd would not.
func (t Terminal) control(do func(fd int) error) error {
	raw, err := t.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) { err = do(int(fd)) })
	return errors.Join(closed, err)
}

// RunOn is Run with t as c's controlling terminal. All that it shows goes to c.Stdout.
func (s *Supervisor) RunOn(ctx context.Context, t Terminal, c Command) (int, error) {
	path, err := c.program()
	if err != nil {
		return 0, err
	}
	device := t.Device.Fd()
	_, exited, err := s.start(path, c, []uintptr{device, device, device}, true)
	if err != nil {
		return 0, fmt.Errorf("starting %s in %s: %w", path, c.Dir, err)
	}
	go func() { _, _ = io.Copy(t, c.input()) }()
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		_, _ = io.Copy(c.Stdout, t.File)
		t.drain(c.Stdout)
	}()
	code := s.wait(ctx, exited, c.Grace)
	_ = t.SetReadDeadline(time.Now()) // a background process can withhold end-of-file for ever
	<-shown
	return code, nil
}

// drain copies what has been shown and not yet read.
func (t Terminal) drain(to io.Writer) {
	_ = t.control(func(fd int) error {
		buffer := make([]byte, 4<<10)
		for total := 0; total < maxUnread; {
			n, err := unix.Read(fd, buffer)
			if n <= 0 {
				return err
			}
			_, _ = to.Write(buffer[:n])
			total += n
		}
		return nil
	})
}
