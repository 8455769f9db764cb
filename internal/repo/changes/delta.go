package changes

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/text/redact"
)

// writeDelta writes the part of a patch for a file that held a secret before the change.
func (s *Set) writeDelta(ctx context.Context, w io.Writer, f File, secrets *redact.Redactor) error {
	old, err := s.checkout.Git.ReadBlob(ctx, f.oldBlob)
	if err != nil {
		return err
	}
	var content []byte
	err = s.contents(ctx, []File{f}, func(_ File, r io.Reader) (err error) {
		content, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return err
	}
	before := f.before()
	after := f.after()
	if f.Status != Deleted && f.OldMode.IsFile() == f.Mode.IsFile() {
		_, err = io.WriteString(w, binaryPatch(before, after, []byte(old), content, secrets))
		return err
	}
	// A patch turns a file into a link, or the reverse, by deleting one and creating the other.
	patch := binaryPatch(before, git.Removal(before.Path), nil, nil, secrets)
	if f.Status != Deleted {
		patch += binaryPatch(git.Removal(after.Path), after, nil, content, secrets)
	}
	_, err = io.WriteString(w, patch)
	return err
}

// binaryPatch returns a patch from one version of a file to another. It has no reverse half, which would hold the old content.
func binaryPatch(before, after git.Entry, old, content []byte, secrets *redact.Redactor) string {
	instructions, result := delta(old, content, secrets)
	file := gitdiff.File{
		OldName:        before.Path,
		NewName:        after.Path,
		IsNew:          before.Mode == git.ModeAbsent,
		IsDelete:       after.Mode == git.ModeAbsent,
		IsRename:       before.Path != after.Path,
		OldMode:        patchMode(before.Mode),
		OldOIDPrefix:   before.ID,
		NewOIDPrefix:   git.BlobID(result),
		IsBinary:       true,
		BinaryFragment: fragment(gitdiff.BinaryPatchDelta, instructions),
	}
	if after.Mode != before.Mode {
		file.NewMode = patchMode(after.Mode)
	}
	if file.IsDelete {
		file.NewOIDPrefix = git.NoObject
	}
	if file.IsNew || len(result) == 0 {
		file.BinaryFragment = fragment(gitdiff.BinaryPatchLiteral, result)
	}
	return file.String()
}

func fragment(method gitdiff.BinaryPatchMethod, data []byte) *gitdiff.BinaryFragment {
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	_, _ = w.Write(data) // Writing to a buffer cannot fail.
	_ = w.Close()
	return &gitdiff.BinaryFragment{Method: method, Size: int64(len(data)), RawData: compressed.Bytes()}
}

func patchMode(mode git.Mode) fs.FileMode {
	number, _ := strconv.ParseUint(string(mode), 8, 32) // Every Mode is octal.
	return fs.FileMode(number)
}

// delta returns instructions in git's delta format that turn old into result, and quote no secret.
// Result is the same as content, except that a secret which old does not have is masked.
func delta(old, content []byte, secrets *redact.Redactor) (instructions, result []byte) {
	const (
		longestInsert = 0x7f
		longestCopy   = 0xffff
		// copyInstruction says that four bytes of offset and two of length follow.
		copyInstruction = 0x80 | 0x0f | 0x30
	)
	var steps []byte
	for i, piece := range secrets.Split(content) {
		isSecret := i%2 == 1
		offset := -1
		if isSecret {
			offset = bytes.Index(old, piece)
		}
		if offset >= 0 {
			for part := range slices.Chunk(piece, longestCopy) {
				steps = binary.LittleEndian.AppendUint32(append(steps, copyInstruction), uint32(offset))
				steps = binary.LittleEndian.AppendUint16(steps, uint16(len(part)))
				offset += len(part)
			}
			result = append(result, piece...)
			continue
		}
		if isSecret {
			piece = secrets.Bytes(piece)
		}
		for part := range slices.Chunk(piece, longestInsert) {
			steps = append(append(steps, byte(len(part))), part...)
		}
		result = append(result, piece...)
	}
	instructions = binary.AppendUvarint(nil, uint64(len(old)))
	instructions = binary.AppendUvarint(instructions, uint64(len(result)))
	return append(instructions, steps...), result
}
