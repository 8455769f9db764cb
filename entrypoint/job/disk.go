package job

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// diskReserve is what a job must leave free. A volume has no quota, and on a disk that is
	// really full neither the engine nor the trusted side could save the run's work.
	diskReserve = 512 << 20
	diskPoll    = 100 * time.Millisecond
)

var errDiskFull = errors.New("the disk is nearly full")

// disk is the file system that a job may fill.
type disk struct {
	dir     string
	reserve uint64
}

// newDisk returns the disk that holds dir. If that is already short of room, the job may use half of what is left.
func newDisk(dir string) disk {
	d := disk{dir: dir}
	d.reserve = min(diskReserve, d.free()/2)
	return d
}

func (d disk) free() uint64 {
	var stat unix.Statfs_t
	_ = unix.Statfs(d.dir, &stat) // Without such a folder the reserve is 0, so the disk never counts as full.
	return stat.Bavail * uint64(stat.Bsize)
}

func (d disk) full() bool { return d.free() < d.reserve }

// awaitFull returns errDiskFull once less than the reserve is free, or nil when ctx ends.
func (d disk) awaitFull(ctx context.Context) error {
	ticks := time.Tick(diskPoll)
	for !d.full() {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
	return errDiskFull
}
