//go:build linux || darwin

package pilot

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lockExclusive waits for the lock, which lasts until the file is closed.
func lockExclusive(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX) }

// tryLockShared reports false when the exclusive lock is held.
func tryLockShared(file *os.File) (bool, error) {
	err := unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
