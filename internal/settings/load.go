package settings

import (
	"errors"
	"io"
	"io/fs"

	"github.com/glovebox/glovebox/internal/contract"
)

// otherFilePath is the same file under YAML's other ending.
const otherFilePath = ".github/glovebox.yaml"

// Load reads a repository's settings, and returns nil if it has none.
func Load(repository fs.FS) (*File, error) {
	var file *File
	for _, name := range []string{FilePath, otherFilePath} {
		found, err := LoadFile(repository, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case file != nil:
			return nil, contract.Failf(contract.CauseSettings, "the repository has both %s and %s: keep one", FilePath, otherFilePath)
		default:
			file = found
		}
	}
	return file, nil
}

// LoadFile reads and parses one file.
func LoadFile(fsys fs.FS, name string) (*File, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings, "reading the settings: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings, "reading the settings: %w", err)
	}
	return ParseFile(name, data)
}
