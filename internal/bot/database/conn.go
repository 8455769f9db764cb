package database

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Conn runs SQL, in a transaction or outside one.
type Conn struct {
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	dialect *strings.Replacer
}

// Exec runs a statement and returns how many rows it touched.
func (c Conn) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := c.on.ExecContext(ctx, c.dialect.Replace(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Row runs a query for one row.
func (c Conn) Row(ctx context.Context, query string, args ...any) *sql.Row {
	return c.on.QueryRowContext(ctx, c.dialect.Replace(query), args...)
}

// Column returns all the values of a query for one column.
func Column[T any](ctx context.Context, c Conn, query string, args ...any) ([]T, error) {
	return Structs(ctx, c, func(value *T) []any { return []any{value} }, query, args...)
}

// Tx is a transaction.
type Tx struct {
	Conn
	SQL      *sql.Tx
	postgres bool
}

// transactionTimeout bounds a transaction, together with its wait for a connection.
const transactionTimeout = 5 * time.Minute

// Transact calls do in a transaction, which it commits unless do fails or takes longer than transactionTimeout.
func (db *DB) Transact(ctx context.Context, do func(Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	return db.transactUnbounded(ctx, do)
}

// transactUnbounded is Transact without its timeout, for migrations, whose time grows with the database.
func (db *DB) transactUnbounded(ctx context.Context, do func(Tx) error) error {
	tx, err := db.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // harmless after a commit
	if err := do(Tx{Conn{tx, db.dialect}, tx, db.isPostgres()}); err != nil {
		return err
	}
	return tx.Commit()
}

// TransactLowPriority is Transact for background workers. database/sql gives SQLite's one connection to a random
// waiter, so the workers wait in a queue of their own, and only the first of them competes with a webhook or a page.
func (db *DB) TransactLowPriority(ctx context.Context, do func(Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	if !db.isPostgres() {
		if err := db.lowPriority.Acquire(ctx, 1); err != nil {
			return err
		}
		defer db.lowPriority.Release(1)
	}
	return db.Transact(ctx, do)
}

// Lock keeps every other transaction that locks the same name waiting until this one ends.
// It fails if its own wait is longer than the lock timeout.
func (tx Tx) Lock(ctx context.Context, name string) error {
	if !tx.postgres {
		return nil // SQLite runs one transaction at a time
	}
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
	return err
}
