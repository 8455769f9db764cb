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
func Load(repository fs.FS) (*File, error) { return LoadAs(repository, "") }

// LoadAs is Load for another repository than the run's own. Messages put prefix, such as
// "acme/.github/", before the file's path.
func LoadAs(repository fs.FS, prefix string) (*File, error) {
	var file *File
	for _, name := range []string{FilePath, otherFilePath} {
		found, err := loadFile(repository, prefix, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case file != nil:
			return nil, contract.Failf(contract.CauseSettings, "the repository has both %s and %s: keep one", prefix+FilePath, prefix+otherFilePath)
		default:
			file = found
		}
	}
	return file, nil
}

// LoadFile reads and parses one file.
func LoadFile(fsys fs.FS, name string) (*File, error) { return loadFile(fsys, "", name) }

func loadFile(fsys fs.FS, prefix, name string) (*File, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings, "reading the settings: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings, "reading the settings: %w", err)
	}
	return ParseFile(prefix+name, data)
}
