package kubernetes

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/installed"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

var _ sandbox.Courier = (*runPod)(nil)

// supply fills the folders that the spec makes read-only for the sandbox.
func (p *runPod) supply(ctx context.Context, spec sandbox.Spec) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, tool := range spec.Tools {
		if tool.IsShared() {
			group.Go(func() error { return p.sendTool(ctx, tool) })
		}
	}
	if len(spec.Blocked) > 0 {
		group.Go(func() error {
			return p.sendFiles(ctx, contract.ShimsDir, func(tw *tar.Writer) error { return sandbox.WriteShims(tw, spec.Blocked) })
		})
	}
	if spec.WorkFrom != "" {
		group.Go(func() error { return p.copyWorkFrom(ctx, spec.WorkFrom) })
	}
	return group.Wait()
}

// copyWorkFrom gives the sandbox the work folder of another pod.
func (p *runPod) copyWorkFrom(ctx context.Context, otherPod string) error {
	files := p.client.exec(ctx, otherPod, contract.PodPack, contract.WorkDir)
	defer files.Close()
	if err := p.send(ctx, contract.WorkDir, files); err != nil {
		return err
	}
	return files.finish() // An archive is well formed even if packing it has failed.
}

func (p *runPod) sendTool(ctx context.Context, tool contract.Tool) error {
	sent, err := p.sendRelease(ctx, contract.SharedToolsDir, tool.Folder())
	if err == nil && !sent {
		return contract.Failf(contract.CauseSetup, "%s was removed from this machine's cache during the run: run again, which installs it afresh", tool)
	}
	return err
}

// SendAgent implements sandbox.Courier.
func (p *runPod) SendAgent(ctx context.Context, release contract.AgentRelease) (bool, error) {
	return p.sendRelease(ctx, contract.SharedAgentsDir, release.Name+"-"+release.Version)
}

// kindIn returns the kind of release that one of the sandbox's folders holds.
func kindIn(dir string) string {
	if dir == contract.SharedAgentsDir {
		return installed.Agents
	}
	return installed.Tools
}

// sendRelease copies a release's folder from the cache into dir in the sandbox. It returns false if the cache lacks that release.
func (p *runPod) sendRelease(ctx context.Context, dir, folder string) (sent bool, err error) {
	archive, err := p.cache.Archive(kindIn(dir), folder)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading %s from the cache: %w", folder, err)
	}
	defer archive.Close()
	p.sent.Store(path.Join(dir, folder), true)
	return true, p.send(ctx, dir, archive)
}

// DescribeTools implements sandbox.Courier.
func (p *runPod) DescribeTools(ctx context.Context) error {
	files := p.cache.Outline()
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		folder, _, _ := strings.Cut(file.Path, "/")
		p.sent.Store(path.Join(contract.SharedToolsDir, folder), true)
	}
	return p.sendFiles(ctx, contract.SharedToolsDir, func(tw *tar.Writer) error { return sandbox.ArchiveFiles(tw, files) })
}

// Collect implements sandbox.Courier.
func (p *runPod) Collect(ctx context.Context, dir string) error {
	files := p.client.exec(ctx, p.name, contract.PodPack, dir)
	defer files.Close()
	wasSent := func(folder string) bool {
		_, sent := p.sent.Load(path.Join(dir, folder))
		return sent
	}
	// The archive is well formed even if packing it has failed, so only the command's end says that it is whole.
	if err := p.cache.Store(kindIn(dir), pipe.ReadArchive(files), wasSent, files.finish); err != nil {
		return p.transferFailure(ctx, "keeping what was installed in this machine's cache folder", err)
	}
	return nil
}

// AwaitTurn implements sandbox.Courier.
func (p *runPod) AwaitTurn(ctx context.Context, name string) (io.Closer, error) {
	turn, err := p.cache.Lock(ctx, name)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("using the cache folder (set XDG_CACHE_HOME to one that can be written): %w", err)
	}
	return turn, err
}

// sendFiles is send for the few files that write adds to an archive in memory.
func (p *runPod) sendFiles(ctx context.Context, dir string, write func(*tar.Writer) error) error {
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	if err := errors.Join(write(tw), tw.Close()); err != nil {
		return err
	}
	return p.send(ctx, dir, &archive)
}

// send unpacks an archive into one of the sandbox's folders. It goes through the relay container, which can write to them all.
func (p *runPod) send(ctx context.Context, dir string, archive io.Reader) error {
	unpacker := p.client.exec(ctx, p.name, contract.PodUnpack, dir)
	defer unpacker.Close()
	go func() {
		_, err := io.Copy(unpacker, archive)
		unpacker.stdin.CloseWithError(err) // If the archive was cut short, the unpacker says so.
	}()
	receipt, err := io.ReadAll(io.LimitReader(unpacker, int64(len(contract.PodUnpacked))))
	if string(receipt) != contract.PodUnpacked {
		return p.transferFailure(ctx, "sending files to "+dir+" in the sandbox's pod", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	return nil
}

// transferFailure explains a failed transfer. The end of ctx, or of the pod, is a better explanation than err.
func (p *runPod) transferFailure(ctx context.Context, activity string, err error) error {
	return cmp.Or(context.Cause(ctx), whyEnded(p.watcher.current()), transientFailf("%s: %w", activity, err))
}
