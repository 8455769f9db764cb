// Package lfs does the work of Git LFS without running it: it reads and writes
// pointers, keeps objects, and moves them to and from GitHub.
package lfs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
)

const (
	// Filter is the value of the filter attribute for a file that is stored in Git LFS.
	Filter = "lfs"
	// MaxPointerSize is the size in bytes that no pointer reaches.
	MaxPointerSize = 1024
	// PointerStart is how every pointer begins.
	PointerStart = "version https://git-lfs.github.com/spec/v1"
)

var pointerText = regexp.MustCompile(`^` + regexp.QuoteMeta(PointerStart) + `\r?\noid sha256:([0-9a-f]{64})\r?\nsize ([0-9]{1,18})\s*$`)

// Pointer stands in git for a file's content, which is called its object.
type Pointer struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

// String is the text that git stores.
func (p Pointer) String() string {
	return fmt.Sprintf("%s\noid sha256:%s\nsize %d\n", PointerStart, p.OID, p.Size)
}

// ReadPointer returns the pointer that r holds, or false if it holds anything else.
func ReadPointer(r io.Reader) (Pointer, bool, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxPointerSize))
	match := pointerText.FindSubmatch(text)
	if err != nil || match == nil || len(text) == MaxPointerSize {
		return Pointer{}, false, err
	}
	size, err := strconv.ParseInt(string(match[2]), 10, 64)
	return Pointer{OID: string(match[1]), Size: size}, true, err
}

// ReadPointerFile is ReadPointer for a file.
func ReadPointerFile(file string) (Pointer, bool, error) {
	f, err := os.Open(file)
	if err != nil {
		return Pointer{}, false, err
	}
	defer f.Close()
	return ReadPointer(f)
}

// PointerTo returns the pointer that stands for a file's content.
func PointerTo(file string) (Pointer, error) {
	f, err := os.Open(file)
	if err != nil {
		return Pointer{}, err
	}
	defer f.Close()
	return copyAndHash(io.Discard, f)
}

func copyAndHash(w io.Writer, r io.Reader) (Pointer, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), r)
	return Pointer{OID: hex.EncodeToString(hash.Sum(nil)), Size: size}, err
}
