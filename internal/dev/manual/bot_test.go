package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
)

// firstReleaseDatabase names the fixtures, for SQLite and for PostgreSQL, that have runs whose repository the migration cannot tell.
const firstReleaseDatabase = "internal/bot/store/testdata/renamed-003"

// Compose drops a variable that its file does not list, and says nothing.
func TestComposeFilePassesOnTheBotsVariables(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
	}
	must(t, yaml.Unmarshal([]byte(readFile(t, "runner/compose.bot.yml")), &compose))
	firstCells := captured(t, "(?m)^\\| (`[A-Z][^|]*)", readFile(t, "docs/bot.md"))

	for _, variable := range captured(t, "`([A-Z_]+)`", strings.Join(firstCells, "\n")) {
		if variable == "GLOVEBOX_LISTEN" { // The file publishes a fixed port.
			continue
		}
		if _, isListed := compose.Services["bot"].Environment[variable]; !isListed {
			t.Errorf("compose.bot.yml does not pass on %s", variable)
		}
	}
}

// migrateFirstRelease opens a copy of the first release's database, on SQLite if postgresURL is empty.
func migrateFirstRelease(t *testing.T, postgresURL string) *database.DB {
	t.Helper()
	fixture := filepath.Join(root, firstReleaseDatabase)
	dataDir := t.TempDir()
	if postgresURL == "" {
		data, err := os.ReadFile(fixture + ".sqlite")
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dataDir, database.FileName), data, 0o600))
	} else {
		databasetest.Client(t, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", fixture+".sql", postgresURL)
	}
	db, err := database.Open(t.Context(), postgresURL, dataDir)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func TestChangelogsSQLGivesARunItsRepository(t *testing.T) {
	t.Parallel()
	script := captured(t, "(?s)```sql\n(.*?);\n```", readFile(t, "docs/changelog.md"))[0]
	query, updates, _ := strings.Cut(script, ";\n")

	databasetest.EachURL(t, func(t *testing.T, url string) {
		db := migrateFirstRelease(t, url)
		listRuns := func() []string {
			runs, err := database.Column[string](t.Context(), db.Conn, "SELECT id FROM ("+query+") AS listed")
			must(t, err)
			return runs
		}
		runs := listRuns()
		if len(runs) != 2 {
			t.Fatalf("the query lists %q, want two runs", runs)
		}

		for update := range strings.SplitSeq(updates, ";\n") {
			rows, err := db.Exec(t.Context(), strings.ReplaceAll(update, "RUN", runs[0]))
			must(t, err)
			if rows != 1 {
				t.Errorf("%s changes %d rows, want 1", update, rows)
			}
		}

		if left := listRuns(); len(left) != 1 || left[0] != runs[1] {
			t.Errorf("the query now lists %q, want only %s", left, runs[1])
		}
	})
}
