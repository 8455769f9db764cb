package worktree

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Pack writes the tar archive that request asks for, even of files that their
// owner has made unreadable. The archive is well formed after a failure too, so
// that the error can follow it on the same stream: only a nil error says that
// it is whole.
func Pack(request contract.Pack, to io.Writer) error {
	buffered := bufio.NewWriterSize(to, bufferSize)
	p := packer{archive: tar.NewWriter(buffered), buffer: make([]byte, bufferSize)}
	return errors.Join(p.pack(request), p.archive.Close(), buffered.Flush())
}

type packer struct {
	archive *tar.Writer
	buffer  []byte
}

func (p packer) pack(request contract.Pack) error {
	root, err := openRoot(request.Dir, toRead)
	if isAbsent(err) && !request.All {
		return nil
	}
	if err != nil {
		return err
	}
	defer root.close()
	if request.All {
		return root.walk("", p.add)
	}
	c := cursor{root: root, need: toRead}
	defer c.close()
	for _, path := range request.Paths {
		e, err := c.lookUp(string(path))
		if err != nil && !isAbsent(err) {
			return fmt.Errorf("packing %q: %w", path, err)
		}
		if err == nil && e.isFileOrLink() {
			if err := p.add(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p packer) add(e entry) (err error) {
	header := &tar.Header{
		Name:    e.path,
		Mode:    int64(e.stat.Mode & permissionBits),
		ModTime: time.Unix(e.stat.Mtim.Unix()),
		Format:  tar.FormatPAX,
	}
	switch kind(e.stat) {
	case unix.S_IFDIR:
		header.Typeflag = tar.TypeDir
		header.Name = e.path + "/"
		err = p.archive.WriteHeader(header)
	case unix.S_IFLNK:
		err = p.link(e, header)
	case unix.S_IFREG:
		err = p.file(e, header)
	}
	if err != nil {
		return fmt.Errorf("packing %q: %w", e.path, err)
	}
	return nil
}

func (p packer) link(e entry, header *tar.Header) error {
	n, err := unix.Readlinkat(e.parent.fd, e.name, p.buffer)
	if err != nil {
		return err
	}
	header.Typeflag = tar.TypeSymlink
	header.Linkname = string(p.buffer[:n])
	return p.archive.WriteHeader(header)
}

func (p packer) file(e entry, header *tar.Header) error {
	file, err := e.open()
	if err != nil {
		return err
	}
	defer file.Close()
	header.Typeflag = tar.TypeReg
	header.Size = e.stat.Size
	if err := p.archive.WriteHeader(header); err != nil {
		return err
	}
	n, err := io.CopyBuffer(p.archive, io.LimitReader(file, header.Size), p.buffer)
	if n == header.Size {
		return err
	}
	// Padding keeps the archive well formed.
	_, _ = io.CopyN(p.archive, zeros{}, header.Size-n)
	if err == nil {
		err = errors.New("it shrank while being read")
	}
	return err
}

// open opens a regular file for reading, whatever its mode.
func (e entry) open() (*os.File, error) {
	const flags = unix.O_RDONLY | unix.O_NONBLOCK // it may have become a FIFO since the stat
	fd, err := e.parent.open(e.name, flags, 0)
	mode := e.stat.Mode & permissionBits
	if errors.Is(err, unix.EACCES) && unix.Fchmodat(e.parent.fd, e.name, mode|unix.S_IRUSR, 0) == nil {
		fd, err = e.parent.open(e.name, flags, 0)
		_ = unix.Fchmodat(e.parent.fd, e.name, mode, 0)
	}
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), e.name)
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, errors.New("it was replaced while being read")
	}
	return file, nil
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
