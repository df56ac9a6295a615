package proc

import (
	"context"
	"errors"
	"time"
)

// ErrCancelled is the cause of a context that a signal ended.
var ErrCancelled = errors.New("the run was cancelled; the next one takes up what is left")

// Linger returns a context that outlives ctx by a grace period, for winding up.
func Linger(ctx context.Context, grace time.Duration) (context.Context, func()) {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { cancel(ErrCancelled) }) })
	return lingering, func() { stop(); cancel(nil) }
}
