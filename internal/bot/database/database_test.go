package database_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	"github.com/glovebox/glovebox/internal/dev/expect"
)

func TestRefusesADatabaseOfALaterRelease(t *testing.T) {
	t.Parallel()
	for part, statement := range map[string]string{
		"schema": `INSERT INTO migrations (version) VALUES (999)`,
		"queue":  `INSERT INTO river_migration (line, version) VALUES ('main', 999)`,
	} {
		databasetest.EachURL(t, func(t *testing.T, url string) {
			dir := t.TempDir()
			for _, statement := range []string{`SELECT 1`, statement} {
				db, err := database.Open(t.Context(), url, dir)
				if err != nil {
					t.Fatal(err)
				}
				if _, err := db.Exec(t.Context(), statement); err != nil {
					t.Fatal(err)
				}
				_ = db.Close()
			}
			_, err := database.Open(t.Context(), url, dir)
			if want := "newer than this program (its " + part + " has version 999"; err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error = %v, want %q", err, want)
			}
		})
	}
}

func TestReplicasMayStartTogether(t *testing.T) {
	t.Parallel()
	url := databasetest.Postgres(t)
	var replicas errgroup.Group
	for range 4 {
		replicas.Go(func() error {
			db, err := database.Open(t.Context(), url, "")
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	if err := replicas.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestSQLiteIsPrivateWhateverItsFolderIsCalled(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "50% of a ?b #c")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	db, err := database.Open(t.Context(), "", dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, name := range []string{database.FileName, database.FileName + "-wal"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != 0o600 || info.Size() == 0 {
			t.Errorf("%s: %+v, %v; want it in use, with mode 0600", name, info, err)
		}
	}
}

func TestABadAddressIsNotRepeated(t *testing.T) {
	t.Parallel()
	_, err := database.Open(t.Context(), "postgres://user:pass%word@[", "")
	if err == nil || strings.Contains(err.Error(), "pass%word") || !strings.Contains(err.Error(), "percent-encoded") {
		t.Errorf("error = %v, want the cure and no password", err)
	}
}

func TestAWaitForALockHasADeadline(t *testing.T) {
	t.Parallel()
	url := databasetest.Postgres(t)
	open := func(url string) *database.DB {
		db, err := database.Open(t.Context(), url, "")
		expect.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	holder := open(url)
	waiter := open(url + "&lock_timeout=50ms")
	lock := func(tx database.Tx) error { return tx.Lock(t.Context(), "name") }

	var byDefault string
	expect.NoError(t, holder.Row(t.Context(), `SHOW lock_timeout`).Scan(&byDefault))
	expect.Equal(t, "the default timeout", byDefault, "1min")

	expect.NoError(t, holder.Transact(t.Context(), func(tx database.Tx) error {
		expect.NoError(t, lock(tx))
		if err := waiter.Transact(t.Context(), lock); err == nil || !strings.Contains(err.Error(), "lock timeout") {
			t.Errorf("error = %v, want a lock timeout", err)
		}
		return nil
	}))
	expect.NoError(t, waiter.Transact(t.Context(), lock))
}
