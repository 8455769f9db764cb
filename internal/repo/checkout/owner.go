package checkout

import (
	"os"

	"golang.org/x/sys/unix"
)

// Owner returns the user and group that own a folder.
func Owner(dir string) (uid, gid int, err error) {
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); err != nil {
		return 0, 0, &os.PathError{Op: "stat", Path: dir, Err: err}
	}
	return int(stat.Uid), int(stat.Gid), nil
}

// HandOver gives files to the owner of dir. A container action runs as root,
// and the next job on a reused runner could not delete what root owns.
func HandOver(dir string, files ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	uid, gid, err := Owner(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := os.Lchown(file, uid, gid); err != nil {
			return err
		}
	}
	return nil
}
