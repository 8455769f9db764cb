// Package databasetest gives tests the bot's two databases, both real.
package databasetest

import (
	"testing"

	"github.com/glovebox/glovebox/internal/bot/database"
)

// EachURL runs a test for each database, given as GLOVEBOX_DATABASE_URL would give it.
func EachURL(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// OnBoth runs a test in parallel on an empty database of each kind.
func OnBoth(t *testing.T, test func(*testing.T, *database.DB)) {
	t.Parallel()
	EachURL(t, func(t *testing.T, url string) {
		t.Parallel()
		db, err := database.Open(t.Context(), url, t.TempDir())
		check(t, err)
		t.Cleanup(func() { check(t, db.Close()) })
		test(t, db)
	})
}
