package standalone

import (
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/contract"
)

const (
	// maxSteering is the most bytes of instructions and extensions together.
	maxSteering = 32 << 20
	// maxDepth ends the descent into a link that leads back to its own folder.
	maxDepth = 16
)

// task joins the inputs with what the repository says to its agent.
func (in inputs) task() (contract.Task, error) {
	info := in.release.Driver.Info()
	task := contract.Task{
		Agent: contract.AgentRelease{Name: info.Name, Version: in.release.Version},
		Dir:   in.workDir, Prompt: in.prompt, Model: in.model, OAuth: in.route.OAuth, Silence: in.silence,
	}
	if in.previous != "" && in.route.Provider != contract.NoProvider {
		task.Prompt += "\n\nFor context, this is what the earlier steps did:\n\n" + in.previous
	}
	if err := addSteering(&task, info); err != nil {
		return task, contract.Failf(contract.CauseSettings, "reading the agent's instructions from %s: %w", in.workDir, err)
	}
	return task, nil
}

func addSteering(task *contract.Task, info agent.Info) error {
	// A link out of the folder could put /proc/self/environ, and the key, in the prompt.
	root, err := os.OpenRoot(task.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	s := steering{repository: root.FS()}
	for _, name := range info.InstructionFiles {
		if err := s.add(name, 0); err != nil {
			return err
		}
		if len(s.files) > 0 {
			task.Instructions, s.files = string(s.files[0].Content), nil
			break
		}
	}
	for _, dir := range info.ExtensionDirs {
		if err := s.add(dir, maxDepth); err != nil {
			return err
		}
	}
	task.Extensions = s.files
	return nil
}

// steering gathers a repository's files, following the links that stay inside it.
type steering struct {
	repository fs.FS
	files      []contract.File
	size       int64
}

// add takes the file of that name, or those up to depth folders below it, if any.
func (s *steering) add(name string, depth int) error {
	info, err := fs.Stat(s.repository, name)
	if err != nil {
		return nil //nolint:nilerr // not there, or a link to somewhere else
	}
	if s.size += info.Size(); s.size > maxSteering {
		return fmt.Errorf("with %s they pass the limit of %d MiB", name, maxSteering>>20)
	}
	if info.Mode().IsRegular() {
		content, err := fs.ReadFile(s.repository, name)
		s.files = append(s.files, contract.File{Path: name, Content: content, Executable: info.Mode()&0o100 != 0})
		return err
	}
	if !info.IsDir() || depth == 0 {
		return nil
	}
	entries, err := fs.ReadDir(s.repository, name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.add(path.Join(name, entry.Name()), depth-1); err != nil {
			return err
		}
	}
	return nil
}
