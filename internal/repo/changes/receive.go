package changes

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// digest identifies a file's mode and bytes.
type digest struct {
	mode git.Mode
	sum  [sha256.Size]byte
}

// receiver writes the files of an untrusted archive into an empty folder.
type receiver struct {
	root    *os.Root
	wanted  map[string]bool
	budget  int64
	links   map[string]string
	digests map[string]digest
}

// receive fetches those of paths that exist, up to budget bytes, into dir.
func receive(ctx context.Context, box Sandbox, dir string, paths []string, budget int64) (map[string]digest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r := newReceiver(root, paths, budget)
	if err := r.fetch(ctx, box); err != nil {
		return nil, err
	}
	// Links come last, when every folder exists, so that nothing is written through one.
	for name, target := range r.links {
		if err := root.Symlink(target, name); err != nil {
			return nil, err
		}
	}
	return r.digests, nil
}

func newReceiver(root *os.Root, paths []string, budget int64) *receiver {
	return &receiver{root: root, wanted: repopath.SetOf(paths), budget: budget, links: map[string]string{}, digests: map[string]digest{}}
}

// fetch writes the wanted files, and only records the links.
func (r *receiver) fetch(ctx context.Context, box Sandbox) error {
	return box.Pack(ctx, contract.WorkDir, slices.Sorted(maps.Keys(r.wanted)), r.readArchive)
}

func (r *receiver) readArchive(tr *tar.Reader) error {
	for {
		h, err := tr.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.readEntry(h, tr)
		}
		if err != nil {
			return err
		}
	}
}

func (r *receiver) readEntry(h *tar.Header, content io.Reader) error {
	if !r.wanted[h.Name] {
		return fmt.Errorf("the sandbox sent %q, which was not asked for", h.Name)
	}
	delete(r.wanted, h.Name)
	r.budget -= int64(len(h.Linkname))
	if h.Size < 0 || h.Size > r.budget {
		return fmt.Errorf("the sandbox sent more bytes than it had listed, at %q", h.Name)
	}
	r.budget -= h.Size
	if err := r.root.MkdirAll(path.Dir(h.Name), 0o755); err != nil {
		return err
	}
	switch h.Typeflag {
	case tar.TypeReg:
		return r.writeFile(h, content)
	case tar.TypeSymlink:
		r.links[h.Name] = h.Linkname
		r.digests[h.Name] = digest{mode: git.ModeSymlink, sum: sha256.Sum256([]byte(h.Linkname))}
		return nil
	default:
		return fmt.Errorf("the sandbox sent %q, which is neither a file nor a symbolic link", h.Name)
	}
}

func (r *receiver) writeFile(h *tar.Header, content io.Reader) error {
	mode := git.ModeFile
	perm := os.FileMode(0o600)
	if h.Mode&0o100 != 0 {
		mode = git.ModeExecutable
		perm = 0o700
	}
	f, err := r.root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(f, hash), content)
	r.digests[h.Name] = digest{mode: mode, sum: [sha256.Size]byte(hash.Sum(nil))}
	return errors.Join(err, f.Close())
}
