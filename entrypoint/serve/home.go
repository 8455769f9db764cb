package serve

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/glovebox/glovebox/entrypoint/prepare"
)

// homeMarker says, by whose it is, for which IDs the home was set up.
const homeMarker = ".config/agent-sandbox/home-initialized"

// claimHome gives a home to its account, once. Without chown it takes only an empty one.
func claimHome(a prepare.Account, chown bool) error {
	if err := os.MkdirAll(a.Home, 0o755); err != nil {
		return err
	}
	home, err := os.OpenRoot(a.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	entries, err := fs.ReadDir(home.FS(), ".")
	if err != nil || owns(a, home, homeMarker) || !chown && len(entries) > 0 {
		return err
	}
	if len(entries) == 0 { // the image's is open to all, which ssh refuses
		if err := home.Chmod(".", 0o755); err != nil {
			return err
		}
	}
	// The marker stays the old owner's until markHome, so a start that is cut short is made up for.
	return fs.WalkDir(home.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == homeMarker || owns(a, home, path) {
			return err
		}
		return home.Lchown(path, a.UID, a.GID)
	})
}

func owns(a prepare.Account, home *os.Root, path string) bool {
	info, err := home.Lstat(path)
	if err != nil {
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid) == a.UID && int(stat.Gid) == a.GID
}

// markHome is called with the account's rights, and so makes a marker of its own.
func markHome(a prepare.Account) error {
	marker := filepath.Join(a.Home, homeMarker)
	if err := os.MkdirAll(filepath.Dir(marker), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(marker+".new", fmt.Appendf(nil, "%d:%d\n", a.UID, a.GID), 0o644); err != nil {
		return err
	}
	return os.Rename(marker+".new", marker)
}
