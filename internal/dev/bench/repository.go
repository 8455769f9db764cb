package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/internal/sandbox/docker"
)

// sourceFile returns the name of a generated repository's nth file. Each folder holds 50 files.
func sourceFile(n int) string { return fmt.Sprintf("src/pkg%d/file%d.js", n/50, n) }

// makeRepository commits that many files of about 4 kB, no two alike. Its
// objects end up in one pack, as a clone's do.
func makeRepository(ctx context.Context, dir string, files int) error {
	for n := range files {
		var text strings.Builder
		for line := range 100 {
			fmt.Fprintf(&text, "export const value%d = compute(%d, %d);\n", line, n, n*line)
		}
		if err := writeFile(filepath.Join(dir, sourceFile(n)), []byte(text.String())); err != nil {
			return err
		}
	}
	for _, args := range []string{
		"init --quiet",
		"-c core.bigFileThreshold=1 add --all", // a big file goes straight into a pack
		"-c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 -c maintenance.auto=false commit --quiet --message=Start",
		"repack --quiet -a -d --window=0",
	} {
		cmd := command(ctx, "git", strings.Fields(args)...)
		cmd.Dir = dir
		cmd.Env = append(engineEnv(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if _, _, err := timed(cmd); err != nil {
			return fmt.Errorf("git %s: %w", args, err)
		}
	}
	return nil
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// removeSnapshot removes what runs on a repository have left on the engine.
func removeSnapshot(ctx context.Context, repo string) error {
	backend := docker.NewBackend(nil)
	defer backend.Close()
	layers, err := backend.Snapshots(ctx)
	if err != nil {
		return err
	}
	for _, layer := range layers {
		// The bench's folder has a random name, so the path's last two parts identify it even behind a symbolic link.
		if strings.HasSuffix(layer.Owner.Repository, filepath.Join(filepath.Base(filepath.Dir(repo)), filepath.Base(repo))) {
			err = errors.Join(err, backend.RemoveSnapshots(ctx, layer.Owner))
		}
	}
	return err
}
