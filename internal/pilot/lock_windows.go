package pilot

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func lockFirstByte(file *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
}

// lockExclusive waits for the lock, which lasts until the file is closed.
func lockExclusive(file *os.File) error { return lockFirstByte(file, windows.LOCKFILE_EXCLUSIVE_LOCK) }

// tryLockShared reports false when the exclusive lock is held.
func tryLockShared(file *os.File) (bool, error) {
	err := lockFirstByte(file, windows.LOCKFILE_FAIL_IMMEDIATELY)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}
