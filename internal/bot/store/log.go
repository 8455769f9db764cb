package store

import (
	"context"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
)

// LogPart is some whole lines of a run's log. Each part starts where the one before it ends.
type LogPart struct {
	Start int64
	Step  string // the phase that begins here, if one does
	At    time.Time
	Data  []byte
}

// End is where the next part starts.
func (p LogPart) End() int64 { return p.Start + int64(len(p.Data)) }

// AppendLog stores parts, unless they are there already or the attempt has been overtaken.
func (s *Store) AppendLog(ctx context.Context, r Run, parts ...LogPart) error {
	return s.db.Transact(ctx, func(tx database.Tx) error {
		for _, p := range parts {
			_, err := tx.Exec(ctx, `
				INSERT INTO logs (run, start, step, written_at, data) SELECT seq, $3, $4, $5, $6 FROM runs`+whereCurrentAttempt+` ON CONFLICT DO NOTHING`,
				r.seq, r.Attempt, p.Start, p.Step, p.At.UnixMilli(), p.Data)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// LogSize returns where the log ends so far.
func (s *Store) LogSize(ctx context.Context, r Run) (size int64, err error) {
	err = s.db.Row(ctx, `SELECT COALESCE((SELECT start + length(data) FROM logs WHERE run = $1 ORDER BY start DESC LIMIT 1), 0)`, r.seq).Scan(&size)
	return size, readError("a log", err)
}

// Log returns the parts that hold the bytes from one position up to another.
func (s *Store) Log(ctx context.Context, r Run, from, to int64) ([]LogPart, error) {
	if from >= to {
		return nil, nil
	}
	parts, err := database.Structs(ctx, s.db.Conn, func(p *LogPart) []any { return []any{&p.Start, &p.Data} }, `
		SELECT start, data FROM logs WHERE run = $1 AND start < $3 AND start + length(data) > $2
		AND start >= COALESCE((SELECT MAX(start) FROM logs WHERE run = $1 AND start <= $2), 0) ORDER BY start`, r.seq, from, to)
	return parts, readError("a log", err)
}

// Steps returns the parts that begin a phase, without their data.
func (s *Store) Steps(ctx context.Context, r Run) ([]LogPart, error) {
	parts, err := database.Structs(ctx, s.db.Conn, func(p *LogPart) []any { return []any{&p.Start, &p.Step, (*timeColumn)(&p.At)} },
		`SELECT start, step, written_at FROM logs WHERE run = $1 AND step <> '' ORDER BY start`, r.seq)
	return parts, readError("a run's steps", err)
}

// timeColumn reads NULL as the zero time.
type timeColumn time.Time

func (c *timeColumn) Scan(value any) error {
	if ms, ok := value.(int64); ok {
		*c = timeColumn(time.UnixMilli(ms))
	}
	return nil
}
