package worktree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

const bufferSize = 256 << 10

// Unpack carries out request with the tar archive that archive starts with. It
// keeps modes and modification times, except that an owner can always write to
// a folder. It returns at the archive's trailer, and fails without one.
func Unpack(request contract.Unpack, archive io.Reader) error {
	if err := os.MkdirAll(request.Dir, 0o755); err != nil {
		return err
	}
	root, err := openRoot(request.Dir, toWrite)
	if err != nil {
		return err
	}
	defer root.close()
	if err := removePaths(root, request.Remove); err != nil {
		return err
	}
	u := unpacker{
		cursor:  cursor{root: root, need: toWrite, create: true},
		archive: pipe.ReadArchive(archive),
		buffer:  make([]byte, bufferSize),
	}
	defer u.close()
	return u.unpack()
}

func removePaths(root folder, paths []contract.Path) error {
	c := cursor{root: root, need: toWrite}
	defer c.close()
	for _, path := range paths {
		parent, name, err := c.parent(string(path))
		if err == nil {
			err = parent.remove(name)
		}
		if err != nil && !isAbsent(err) {
			return fmt.Errorf("removing %q: %w", path, err)
		}
	}
	return nil
}

type unpacker struct {
	cursor
	archive *tar.Reader
	buffer  []byte
	// folderTimes are set last, because filling a folder changes its time.
	folderTimes []folderTime
}

type folderTime struct {
	path     string
	modified time.Time
}

func (u *unpacker) unpack() error {
	for {
		header, err := u.archive.Next()
		if errors.Is(err, io.EOF) {
			u.setFolderTimes()
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		if err := u.entry(header); err != nil {
			return fmt.Errorf("unpacking %q: %w", header.Name, err)
		}
	}
}

func (u *unpacker) entry(h *tar.Header) error {
	isRoot := h.Typeflag == tar.TypeDir && path.Clean(h.Name) == "."
	if isRoot || h.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	parent, name, err := u.parent(h.Name)
	if err != nil {
		return err
	}
	mode := uint32(h.Mode & permissionBits)
	switch h.Typeflag {
	case tar.TypeDir:
		u.folderTimes = append(u.folderTimes, folderTime{path: h.Name, modified: h.ModTime})
		if err := u.descend(name); err != nil {
			return err
		}
		return unix.Fchmod(u.here().fd, mode|toWrite)
	case tar.TypeReg:
		err = u.file(parent, name, mode)
	case tar.TypeSymlink:
		err = parent.replace(name, func() error { return unix.Symlinkat(h.Linkname, parent.fd, name) })
	case tar.TypeLink:
		return u.hardLink(parent, name, h.Linkname)
	default:
		return fmt.Errorf("an entry of type %q is not a file, link or folder", h.Typeflag)
	}
	if err != nil {
		return err
	}
	return parent.setModTime(name, h.ModTime)
}

func (u *unpacker) file(parent folder, name string, mode uint32) error {
	var fd int
	err := parent.replace(name, func() (err error) {
		fd, err = parent.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(descriptor(fd), u.archive, u.buffer)
	return errors.Join(err, unix.Fchmod(fd, mode), unix.Close(fd))
}

func (u *unpacker) hardLink(parent folder, name, target string) error {
	c := cursor{root: u.root, need: toWrite}
	defer c.close()
	targetParent, targetName, err := c.parent(target)
	if err != nil {
		return err
	}
	return parent.replace(name, func() error { return unix.Linkat(targetParent.fd, targetName, parent.fd, name, 0) })
}

func (u *unpacker) setFolderTimes() {
	u.create = false
	for _, f := range u.folderTimes {
		// A later entry may have replaced the folder.
		if parent, name, err := u.parent(f.path); err == nil {
			_ = parent.setModTime(name, f.modified)
		}
	}
}

func (f folder) setModTime(name string, modified time.Time) error {
	stamp, err := unix.TimeToTimespec(modified)
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(f.fd, name, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, stamp}, unix.AT_SYMLINK_NOFOLLOW)
}

// descriptor writes to a file without the system calls that an os.File adds.
type descriptor int

func (d descriptor) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := uninterrupted(func() (int, error) { return unix.Write(int(d), p[written:]) })
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}
