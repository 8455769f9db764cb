package lfs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// Store finds objects in a folder of its own, which is the only one that it
// writes to, and in the user's. It is safe for concurrent use.
type Store struct {
	own   string
	users string // This is empty if the user has no such folder.

	mu    sync.Mutex
	added map[string]Pointer // by the ID of the pointer's blob
}

// NewStore takes two folders laid out as .git/lfs is. Users is "" if the user has none.
func NewStore(own, users string) *Store {
	return &Store{own: own, users: users, added: map[string]Pointer{}}
}

// ObjectPath is where a folder laid out as .git/lfs has a pointer's object.
func ObjectPath(dir string, p Pointer) string {
	return filepath.Join(dir, "objects", p.OID[:2], p.OID[2:4], p.OID)
}

// Find returns the file that holds a pointer's object.
func (s *Store) Find(p Pointer) (file string, found bool) {
	for _, dir := range []string{s.own, s.users} {
		if dir == "" {
			continue
		}
		file := ObjectPath(dir, p)
		if info, err := os.Stat(file); err == nil && info.Size() == p.Size {
			return file, true
		}
	}
	return "", false
}

// UserHasObjects reports whether the user's git has ever downloaded or stored an object.
func (s *Store) UserHasObjects() bool {
	folders, _ := os.ReadDir(filepath.Join(s.users, "objects")) // A folder that is not there holds none.
	return s.users != "" && len(folders) > 0
}

// Add stores content, and returns its pointer.
func (s *Store) Add(content io.Reader) (Pointer, error) {
	if err := os.MkdirAll(s.own, 0o700); err != nil {
		return Pointer{}, err
	}
	temp, err := os.CreateTemp(s.own, "incoming-*")
	if err != nil {
		return Pointer{}, err
	}
	p, err := copyAndHash(temp, content)
	if err := errors.Join(err, temp.Close()); err != nil {
		_ = os.Remove(temp.Name()) // Whatever is left goes with the store's folder.
		return Pointer{}, fmt.Errorf("storing a Git LFS object: %w", err)
	}
	file := ObjectPath(s.own, p)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.Rename(temp.Name(), file)); err != nil {
		return Pointer{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added[git.BlobID([]byte(p.String()))] = p
	return p, nil
}

// Added returns the pointer that a git blob is, if Add has stored its object.
func (s *Store) Added(blobID string) (Pointer, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, found := s.added[blobID]
	return p, found
}

// Open returns a pointer's object.
func (s *Store) Open(p Pointer) (*os.File, error) {
	file, found := s.Find(p)
	if !found {
		return nil, fmt.Errorf("the checkout lacks the Git LFS object %.12s", p.OID)
	}
	return os.Open(file)
}

// CopyTo writes a pointer's object to a file, which keeps its mode if it exists.
func (s *Store) CopyTo(p Pointer, file string) error {
	object, err := s.Open(p)
	if err != nil {
		return err
	}
	defer object.Close()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, object)
	return errors.Join(err, out.Close())
}
