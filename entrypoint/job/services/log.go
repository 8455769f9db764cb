package services

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// logFile is the path of a log that never grows past contract.MaxServiceLog.
// It is opened for each write, since the agent may empty or delete it.
type logFile string

// Write never fails, because a service must not stop when its log cannot be written.
func (l logFile) Write(p []byte) (int, error) {
	path := string(l)
	info, err := os.Stat(path)
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
	} else if info.Size()+int64(len(p)) > contract.MaxServiceLog {
		_ = os.Rename(path, path+".old")
	}
	// Without O_NONBLOCK, a FIFO in the log's place would hold the service up for good.
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NONBLOCK, 0o644); err == nil {
		_, _ = file.Write(p)
		_ = file.Close()
	}
	return len(p), nil
}
