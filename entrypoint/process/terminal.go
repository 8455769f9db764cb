package process

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// maxUnread bounds what drain copies, since a background process may never stop writing. It is more than the kernel buffers.
const maxUnread = 1 << 20

// Terminal is a pseudo-terminal. Writing to it sends keystrokes to the program, and reading gives the program's output.
type Terminal struct {
	*os.File
	// Device is the end that a program gets.
	Device *os.File
}

// OpenTerminal returns a terminal. The caller must close it and its Device.
func OpenTerminal() (Terminal, error) {
	blocking, device, err := pty.Open()
	if err != nil {
		return Terminal{}, err
	}
	defer blocking.Close()
	master, err := nonBlockingCopy(blocking)
	if err != nil {
		return Terminal{}, errors.Join(err, device.Close())
	}
	return Terminal{File: master, Device: device}, nil
}

// nonBlockingCopy returns the same open file in a form whose reads obey deadlines.
// Unlike a file from os.Open, the copy stays non-blocking when its Fd method is called.
func nonBlockingCopy(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// Resize sets the terminal's size, which also signals the program in the foreground.
// It must not be called at the same time as Close.
func (t Terminal) Resize(rows, columns uint16) error {
	return pty.Setsize(t.File, &pty.Winsize{Rows: rows, Cols: columns})
}

// RunOn is Run with t as c's controlling terminal. All the terminal's output goes to c.Stdout.
func (s *Supervisor) RunOn(ctx context.Context, t Terminal, c Command) (int, error) {
	path, err := c.program()
	if err != nil {
		return 0, err
	}
	device := t.Device.Fd()
	_, exited, err := s.start(path, c, []uintptr{device, device, device}, true)
	if err != nil {
		return 0, err
	}
	go func() { _, _ = io.Copy(t, c.input()) }()
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		_, _ = io.Copy(c.Stdout, t.File)
		t.drain(c.Stdout)
	}()
	code := s.wait(ctx, exited, c.Grace)
	_ = t.SetReadDeadline(time.Now()) // A background process can withhold end-of-file for ever.
	<-shown
	return code, nil
}

// drain copies the output that has not been read yet, without waiting for more.
func (t Terminal) drain(to io.Writer) {
	buffer := make([]byte, 4<<10)
	for total := 0; total < maxUnread; {
		n, _ := unix.Read(int(t.Fd()), buffer) // Any error means that there is no more.
		if n <= 0 {
			return
		}
		_, _ = to.Write(buffer[:n])
		total += n
	}
}
