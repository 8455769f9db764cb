package settings

import (
	"errors"
	"io"
	"io/fs"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// otherFilePath is the same file under YAML's other ending.
const otherFilePath = ".github/glovebox.yaml"

// Load reads a repository's settings, and returns nil if it has none.
func Load(repository fs.FS) (*File, error) { return LoadAs(repository, "") }

// LoadAs is Load for another repository than the run's own. Messages put prefix, such as
// "acme/.github/", before the file's path.
func LoadAs(repository fs.FS, prefix string) (*File, error) {
	return LoadWith(prefix, func(name string) ([]byte, error) { return readFile(repository, name) })
}

// FilePaths returns the two places where a repository's settings may be.
func FilePaths() [2]string { return [2]string{FilePath, otherFilePath} }

// LoadWith is LoadAs for files that are in no file system. For one that is missing, read returns fs.ErrNotExist.
func LoadWith(prefix string, read func(name string) ([]byte, error)) (*File, error) {
	var file *File
	for _, name := range FilePaths() {
		found, err := loadFile(prefix, name, read)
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
func LoadFile(fsys fs.FS, name string) (*File, error) {
	return loadFile("", name, func(name string) ([]byte, error) { return readFile(fsys, name) })
}

func loadFile(prefix, name string, read func(string) ([]byte, error)) (*File, error) {
	data, err := read(name)
	if err != nil {
		return nil, contract.Failf(contract.CauseSettings, "reading the settings: %w", err)
	}
	return ParseFile(prefix+name, data)
}

// readFile reads a settings file. It stops one byte past MaxFileSize, which is enough for ParseFile to refuse the
// file.
func readFile(fsys fs.FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxFileSize+1))
}
