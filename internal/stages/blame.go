package stages

import (
	"errors"
	"os/exec"
	"syscall"

	"adoagent/internal/copilot"
	"adoagent/internal/git"
	"adoagent/internal/proc"
)

// ItemError is a fault that is known to be a work item's own.
type ItemError struct{ Err error }

func (e ItemError) Error() string { return e.Err.Error() }
func (e ItemError) Unwrap() error { return e.Err }

// SetupError is a fault that every work item would meet.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }
func (e SetupError) Unwrap() error { return e.Err }

// isRefusal reports whether an error of the editor is its judgement of a request: the checks stay red,
// the time is up, the change holds a secret. Any other has a program or the system as its cause.
func isRefusal(err error) bool {
	return !is[*copilot.Error](err) && !is[*git.Error](err) && !is[*proc.ExitError](err) &&
		!is[syscall.Errno](err) && !is[SetupError](err) && !errors.Is(err, exec.ErrNotFound)
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
