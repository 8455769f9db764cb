package agents

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/usertext"
)

const (
	// MaxSteering is the most bytes of instructions and extensions together.
	MaxSteering = 16 << 20
	// maxFolderDepth ends the descent into a link that leads back to its own folder.
	maxFolderDepth = 16
)

// Steering is what a repository says to its agent.
type Steering struct {
	Instructions string
	Extensions   []contract.File
}

// ReadSteering gathers the instruction file of each folder from the top of
// repository down to dir, and the extensions at the top. A link that
// repository does not follow counts as absent.
func ReadSteering(repository fs.FS, dir string, agent Agent) (Steering, error) {
	r := &steeringReader{repository: repository, seen: map[string]bool{}}
	folder := "."
	for _, part := range strings.Split("./"+path.Clean(dir), "/") {
		folder = path.Join(folder, part)
		for _, name := range agent.InstructionFiles {
			if r.instructions(path.Join(folder, name)) {
				break
			}
		}
	}
	for _, folder := range agent.ExtensionDirs {
		r.extensions(folder, maxFolderDepth)
	}
	return Steering{r.text.String(), r.files}, r.err
}

type steeringReader struct {
	repository fs.FS
	text       strings.Builder
	files      []contract.File
	seen       map[string]bool
	size       int64
	err        error // the first, after which nothing more is read
}

// instructions adds a file, and those that its "@path" lines import, and reports whether it exists.
func (r *steeringReader) instructions(name string) bool {
	if r.seen[name] {
		return true
	}
	file, found := r.file(name)
	if !found {
		return false
	}
	r.seen[name] = true
	text := r.decode(file)
	fmt.Fprintf(&r.text, "<instructions file=%q>\n%s\n</instructions>\n\n", name, strings.TrimSpace(text))
	for word := range strings.FieldsSeq(text) {
		if imported, ok := strings.CutPrefix(word, "@"); ok && strings.EqualFold(path.Ext(imported), ".md") {
			r.instructions(path.Join(path.Dir(name), imported))
		}
	}
	return true
}

// extensions adds the file of that name, or those up to depth folders below it.
func (r *steeringReader) extensions(name string, depth int) {
	if file, found := r.file(name); found {
		if strings.EqualFold(path.Ext(name), ".md") { // a skill's other files may be binary
			file.Content = []byte(r.decode(file))
		}
		r.files = append(r.files, file)
		return
	}
	if depth == 0 || r.err != nil {
		return
	}
	entries, _ := fs.ReadDir(r.repository, name) // most repositories have no such folder
	for _, entry := range entries {
		r.extensions(path.Join(name, entry.Name()), depth-1)
	}
}

func (r *steeringReader) decode(file contract.File) string {
	text, err := usertext.Decode(file.Content)
	if err != nil {
		r.err = fmt.Errorf("%s %w: save it as UTF-8", file.Path, err)
	}
	return text
}

func (r *steeringReader) file(name string) (contract.File, bool) {
	info, err := fs.Stat(r.repository, name)
	if err != nil || r.err != nil {
		return contract.File{}, false
	}
	// Folders count too, or links between them could multiply the walk without end.
	if r.size += max(info.Size(), 512); r.size > MaxSteering {
		r.err = fmt.Errorf("with %s, the repository's instructions and skills pass the limit of %d MiB", name, MaxSteering>>20)
	}
	if r.err != nil || !info.Mode().IsRegular() {
		return contract.File{}, false
	}
	file := contract.File{Path: name, Executable: info.Mode()&0o100 != 0}
	file.Content, r.err = fs.ReadFile(r.repository, name)
	return file, r.err == nil
}
