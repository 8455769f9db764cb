package store

import (
	"context"
	"io"

	"github.com/glovebox/glovebox/internal/bot/database"
)

// artifactPart is stored with the data, in that every part but the last has this size.
const artifactPart = 256 << 10

// SaveArtifact keeps a file for as long as its run, in place of any with that name.
func (s *Store) SaveArtifact(ctx context.Context, r Run, name string, data []byte) error {
	return s.db.Transact(ctx, func(tx database.Tx) error {
		if err := readError("a run", tx.Row(ctx, `SELECT seq FROM runs`+whereCurrentAttempt, r.seq, r.Attempt).Scan(new(int64))); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM artifacts WHERE run = $1 AND name = $2`, r.seq, name)
		for start := 0; start < len(data) && err == nil; start += artifactPart {
			_, err = tx.Exec(ctx, `INSERT INTO artifacts (run, name, start, data) VALUES ($1, $2, $3, $4)`,
				r.seq, name, start, data[start:min(start+artifactPart, len(data))])
		}
		return err
	})
}

// Artifact opens a run's file, or gives ErrGone. It is read under ctx, one part at a time, by one goroutine.
func (s *Store) Artifact(ctx context.Context, r Run, name string) (*io.SectionReader, error) {
	var size int64
	err := s.db.Row(ctx, `SELECT start + length(data) FROM artifacts WHERE run = $1 AND name = $2 ORDER BY start DESC LIMIT 1`, r.seq, name).Scan(&size)
	if err != nil {
		return nil, readError(name, err)
	}
	return io.NewSectionReader(&partReader{load: func(start int64) (data []byte, err error) {
		err = s.db.Row(ctx, `SELECT data FROM artifacts WHERE run = $1 AND name = $2 AND start = $3`, r.seq, name, start).Scan(&data)
		return data, readError(name, err)
	}}, 0, size), nil
}

// partReader keeps the part that it read last.
type partReader struct {
	load  func(start int64) ([]byte, error)
	start int64
	data  []byte
}

func (r *partReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if start := at - at%artifactPart; r.data == nil || start != r.start {
			if r.data, err = r.load(start); err != nil {
				return n, err
			}
			r.start = start
		}
		if at-r.start >= int64(len(r.data)) {
			return n, io.EOF
		}
		n += copy(p[n:], r.data[at-r.start:])
	}
	return n, nil
}
