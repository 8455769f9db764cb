package imagecache

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestOnlyExpiredAnswersGo(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir()) // The cache folder is here on macOS.
	storedAgo := func(image string, age time.Duration) Entry[string] {
		entry := Entry[string]{Topic: "tools", Key: []string{image}}
		entry.Store(image)
		file, err := entry.file()
		stored := time.Now().Add(-age)
		if err := errors.Join(err, os.Chtimes(file, stored, stored)); err != nil {
			t.Fatal(err)
		}
		return entry
	}
	recent := storedAgo("recent", lifetime-time.Hour)
	expired := storedAgo("expired", lifetime+time.Hour)

	storedAgo("new", 0)

	if answer, found := expired.Load(); found {
		t.Errorf("the expired answer %q is still there", answer)
	}
	if answer, _ := recent.Load(); answer != "recent" {
		t.Errorf("the recent answer is %q, want it unchanged", answer)
	}
}
