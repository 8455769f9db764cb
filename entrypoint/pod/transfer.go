package pod

import (
	"fmt"
	"io"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/worktree"
)

// Pack writes an archive of one of the sandbox's folders. It returns when its input ends.
func Pack(dir string, input io.Reader, archive io.Writer) error {
	defer awaitEnd(input)
	return worktree.Pack(contract.Pack{Dir: inVolume(dir), All: true}, archive)
}

// Unpack adds an archive's files to one of the sandbox's folders, which may be read-only for the sandbox itself.
// It then writes a receipt, and returns when its input ends.
func Unpack(dir string, archive io.Reader, receipt io.Writer) error {
	if err := worktree.Unpack(contract.Unpack{Dir: inVolume(dir)}, archive); err != nil {
		return err
	}
	defer awaitEnd(archive)
	_, err := fmt.Fprint(receipt, contract.PodUnpacked)
	return err
}

// awaitEnd keeps a command alive until the trusted side has nothing more to send. If a command ends
// while data is still on its way to it, Kubernetes resets the connection, and the last output can be lost.
func awaitEnd(input io.Reader) { _, _ = io.Copy(io.Discard, input) }
