package serve

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/glovebox/glovebox/entrypoint/prepare"
)

// homeMarker is a file in the home folder. Its owner and group are the IDs for which that folder was last set up.
const homeMarker = ".config/agent-sandbox/home-initialized"

// claimHome makes the account the owner of all that is in its home folder, unless the marker shows that this was done.
// If chown is false, it claims only an empty folder.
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
	if err != nil {
		return err
	}
	isEmpty := len(entries) == 0
	mayClaim := chown || isEmpty
	if !mayClaim || owns(a, home, homeMarker) {
		return nil
	}
	if isEmpty { // The image's home folder is writable by everybody, which ssh refuses.
		if err := home.Chmod(".", 0o755); err != nil {
			return err
		}
	}
	// The marker keeps its old owner until markHome, so if this is cut short, the next start does it again.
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

// markHome replaces the marker. It must be called inside withFilesAs, so that the account owns the new file.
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
