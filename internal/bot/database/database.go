// Package database opens the bot's SQLite or PostgreSQL database, brings its
// schema up to date, and lets one text of SQL serve both.
//
// In that SQL, parameters are $1, $2 and so on, and now_ms() is the database's
// clock in milliseconds since 1970, which is how every time is stored.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"golang.org/x/sync/semaphore"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// FileName is the SQLite database's name in the data folder.
const FileName = "glovebox.db"

const postgresConnections = 12

// DB is an open database with the current schema. On SQLite it has one
// connection, so a transaction must not use the DB that it came from.
type DB struct {
	Conn
	// River is the driver for the same database.
	River riverdriver.Driver[*sql.Tx]

	pool        *sql.DB
	listeners   *pgxpool.Pool       // nil for SQLite
	lowPriority *semaphore.Weighted // nil for PostgreSQL
}

// Open connects to the PostgreSQL database at postgresURL or, if that is empty,
// to the SQLite one in dataDir. It refuses a database of a later release.
func Open(ctx context.Context, postgresURL, dataDir string) (db *DB, err error) {
	if postgresURL == "" {
		db, err = openSQLite(filepath.Join(dataDir, FileName))
	} else {
		db, err = openPostgres(ctx, postgresURL)
	}
	if err != nil {
		return nil, err
	}
	if err := db.pool.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to the database: %w", err), db.Close())
	}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func openSQLite(path string) (*DB, error) {
	// SQLite would make it readable by all. Its journal takes this file's mode.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("creating the database: %w", err)
	}
	const options = "?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+options)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	pool.SetMaxOpenConns(1)
	dialect := strings.NewReplacer("now_ms()", "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
		"BIGSERIAL PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT", "BYTEA", "BLOB", "json_array_elements_text(", "json_each(")
	return &DB{Conn: Conn{pool, dialect}, River: riversqlite.New(pool), pool: pool, lowPriority: semaphore.NewWeighted(1)}, nil
}

func openPostgres(ctx context.Context, address string) (*DB, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil { // its text can hold the password
		return nil, errors.New("the database's address cannot be read: write it as postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded")
	}
	listeners, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	pool := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A replica that freezes or is cut off in a transaction would hold its locks against all others.
		// A lock timeout that the address or the server sets is left as it is.
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '10s';
			SELECT set_config('lock_timeout', '1min', false) WHERE current_setting('lock_timeout') = '0'`)
		return err
	}))
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	dialect := strings.NewReplacer("now_ms()", "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)")
	return &DB{Conn: Conn{pool, dialect}, River: riverdatabasesql.NewWithPgxListener(pool, listeners), pool: pool, listeners: listeners}, nil
}

func (db *DB) isPostgres() bool { return db.listeners != nil }

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.pool.PingContext(ctx) }

// Close waits for queries under way.
func (db *DB) Close() error {
	if db.isPostgres() {
		db.listeners.Close()
	}
	return db.pool.Close()
}
