package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// ReadObjects calls read with the content of each of ids, in order. It passes
// over those that the repository lacks, and read need not read to the end.
func (g Git) ReadObjects(ctx context.Context, ids []string, read func(i int, content *io.LimitedReader) error) error {
	if len(ids) == 0 {
		return nil
	}
	output, producer := io.Pipe()
	defer output.Close()
	go func() {
		input := strings.NewReader(strings.Join(ids, "\n") + "\n")
		producer.CloseWithError(g.Stream(ctx, input, producer, "cat-file", "--batch=%(objectsize)", "--buffer"))
	}()
	r := bufio.NewReader(output)
	for i, id := range ids { // Each is a line with the size, the content and a line end.
		header, err := r.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.HasSuffix(header, " missing\n") {
			continue
		}
		size, err := strconv.ParseInt(strings.TrimSpace(header), 10, 64)
		if err != nil {
			return fmt.Errorf("reading the size of %s: %w", id, err)
		}
		content := &io.LimitedReader{R: r, N: size}
		if err := read(i, content); err != nil {
			return err
		}
		if _, err := r.Discard(int(content.N) + 1); err != nil {
			return err
		}
	}
	return nil
}

// ReadBlob returns a blob's content.
func (g Git) ReadBlob(ctx context.Context, id string) (string, error) {
	return g.Feed(ctx, "", "cat-file", "blob", id)
}

// WriteBlob stores content as it is, and returns its ID.
func (g Git) WriteBlob(ctx context.Context, content io.Reader) (string, error) {
	var id strings.Builder
	err := g.Stream(ctx, content, &id, "hash-object", "-w", "--stdin")
	return strings.TrimSpace(id.String()), err
}

// BlobID returns the ID under which git would store content.
func BlobID(content []byte) string {
	return plumbing.ComputeHash(plumbing.BlobObject, content).String()
}
