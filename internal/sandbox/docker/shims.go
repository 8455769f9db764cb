package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// installShims has the engine, not the entrypoint, write the shims: that way
// they belong to root, and the agent cannot change them.
func installShims(ctx context.Context, e *engine.Engine, id string, blocked []string) error {
	if len(blocked) == 0 {
		return nil
	}
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	for _, entry := range blocked {
		program, _, _ := strings.Cut(entry, " ")
		if err := tw.WriteHeader(&tar.Header{Name: program, Typeflag: tar.TypeSymlink, Linkname: contract.Entrypoint, Mode: 0o777}); err != nil {
			return err
		}
	}
	rules := strings.Join(blocked, "\n") + "\n"
	if err := tw.WriteHeader(&tar.Header{Name: contract.ShimRulesFile, Mode: 0o444, Size: int64(len(rules))}); err != nil {
		return err
	}
	if _, err := io.WriteString(tw, rules); err != nil {
		return err
	}
	if err := tw.Close(); err != nil {
		return err
	}
	if err := e.CopyToContainer(ctx, id, contract.ShimsDir, &archive, container.CopyToContainerOptions{}); err != nil {
		return contract.Failf(contract.CauseEngine, "installing the shims for block-commands: %w", err)
	}
	return nil
}
