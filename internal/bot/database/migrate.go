package database

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/riverqueue/river/rivermigrate"
)

// A migration's version is its place among these files, which are never edited once released.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate lets one replica at a time look at the schema. River's migrations
// cannot share a transaction, so the one here only holds the lock.
func (db *DB) migrate(ctx context.Context) error {
	if !db.isPostgres() {
		return db.upgrade(ctx)
	}
	return db.transactUnbounded(ctx, func(tx Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = '30min'`); err != nil {
			return err
		}
		if err := tx.Lock(ctx, "glovebox migration"); err != nil {
			return fmt.Errorf("waiting for another replica's migration: %w", err)
		}
		return db.upgrade(ctx)
	})
}

func (db *DB) upgrade(ctx context.Context) error {
	files, _ := fs.Glob(migrations, "migrations/*.sql") // the pattern is valid
	if _, err := db.Exec(ctx, `CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)`); err != nil {
		return fmt.Errorf("creating the database's tables: %w", err)
	}
	var version int
	if err := db.Row(ctx, `SELECT COALESCE(MAX(version), 0) FROM migrations`).Scan(&version); err != nil {
		return fmt.Errorf("reading the database's version: %w", err)
	}
	if version > len(files) {
		return tooNew("schema", version, len(files))
	}
	if err := db.upgradeRiver(ctx); err != nil {
		return err
	}
	for ; version < len(files); version++ {
		if err := db.apply(ctx, version+1, files[version]); err != nil {
			return fmt.Errorf("applying %s: %w", files[version], err)
		}
	}
	return nil
}

func (db *DB) upgradeRiver(ctx context.Context) error {
	migrator, err := rivermigrate.New(db.River, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return fmt.Errorf("reading the queue's migrations: %w", err)
	}
	known := len(migrator.AllVersions())
	var version int
	// A new database has no such table, and any other trouble shows below.
	if db.Row(ctx, `SELECT MAX(version) FROM river_migration`).Scan(&version) == nil && version > known {
		return tooNew("queue", version, known)
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrating the queue's tables: %w", err)
	}
	return nil
}

func (db *DB) apply(ctx context.Context, version int, file string) error {
	text, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	return db.transactUnbounded(ctx, func(tx Tx) error {
		if _, err := tx.Exec(ctx, string(text)); err != nil {
			return err
		}
		if version == repositoryIDsVersion {
			if err := fillRepositoryIDs(ctx, tx); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `INSERT INTO migrations (version) VALUES ($1)`, version)
		return err
	})
}

func tooNew(part string, found, known int) error {
	return fmt.Errorf("the database is newer than this program (its %s has version %d, and the last known here is %d): "+
		"run the release that upgraded it, or restore a backup from before", part, found, known)
}
