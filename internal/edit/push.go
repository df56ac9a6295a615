package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/transport"
)

const pushAttempts = 5

// ErrRejected means that a change was dropped, since the branch or its pull request changed while it was made.
var ErrRejected = errors.New("the pull request or its branch changed meanwhile")

// rejection is an ErrRejected in words of its own.
type rejection struct{ error }

func (rejection) Is(target error) bool { return target == ErrRejected }

func movedf(format string, args ...any) error {
	return rejection{fmt.Errorf("the branch moved meanwhile"+format, args...)}
}

// Pushed is the result of a push.
type Pushed struct {
	// Tip is the last commit that this run added to the branch, if any.
	Tip string
	// Changes holds each waiting change as it stands in the branch: rebased, landed by another run,
	// or without a commit because the branch had its content already.
	Changes map[marker.Origin]Change
	// Rejected lists the changes that were dropped. They wait no more.
	Rejected []Rejection
}

// Rejection is a change that conflicts with the moved branch, or fails the checks on it.
type Rejection struct {
	Change Change
	Err    error
}

// Push adds the waiting commits to the branch, never by force. If its error is ErrRejected, all but the
// rejected ones are in the branch. After any other error, they are still waiting.
func (b *Branch) Push(ctx context.Context) (Pushed, error) {
	pushed := Pushed{Changes: map[marker.Origin]Change{}}
	err := b.push(ctx, &pushed)
	pushed.Rejected, b.rejected = b.rejected, nil
	if err != nil {
		return pushed, fmt.Errorf("push to %s: %w", b.Ref, err)
	}
	var rejections error
	for _, rejection := range pushed.Rejected {
		rejections = errors.Join(rejections, rejection.Err)
	}
	return pushed, rejections
}

// RejectFrom drops the first waiting change that is unwanted, and those that stand on it.
func (b *Branch) RejectFrom(ctx context.Context, unwanted func(Change) bool, cause error) error {
	at := slices.IndexFunc(b.waiting, unwanted)
	if at < 0 {
		return nil
	}
	head := b.Base
	if at > 0 {
		head = b.waiting[at-1].Commit
	}
	for _, change := range b.waiting[at:] {
		b.rejected = append(b.rejected, Rejection{change, rejection{cause}})
	}
	b.waiting = b.waiting[:at]
	return b.workspace.Switch(ctx, head)
}

func (b *Branch) push(ctx context.Context, pushed *Pushed) error {
	var failure error
	for pushes, rebases := 0, 0; len(b.waiting) > 0; {
		// Looking first keeps a push from bringing back a deleted branch, or commits that were taken off it.
		tip, err := b.workspace.Repo.RemoteTip(ctx, b.Ref)
		if errors.Is(err, git.ErrNoBranch) && b.remoteTip == "" {
			err = nil
		}
		switch {
		case errors.Is(err, git.ErrNoBranch):
			return fmt.Errorf("the branch was deleted meanwhile: %w", err)
		case err != nil:
			return err
		case tip == b.workspace.Head:
			b.finish(pushed) // Only the answer was lost.
		case tip != b.remoteTip && rebases == pushAttempts:
			return fmt.Errorf("the branch moved again after each of %d rebases; the next run starts from its new tip", rebases)
		case tip != b.remoteTip:
			if err := b.rebase(ctx, pushed); err != nil {
				return err
			}
			failure, rebases = nil, rebases+1
		case failure != nil && (!git.IsOutage(failure) || pushes >= pushAttempts):
			return failure
		default:
			if failure = b.workspace.Repo.Push(ctx, b.Base, b.workspace.Head, b.Ref); failure == nil {
				b.finish(pushed)
			} else if git.IsOutage(failure) {
				_ = transport.Sleep(ctx, transport.Backoff(pushes)) // The next call reports a cancellation.
			}
			pushes++
		}
	}
	return nil
}

func (b *Branch) finish(pushed *Pushed) {
	for _, change := range b.waiting {
		pushed.Changes[change.Origin] = change
	}
	pushed.Tip, b.waiting = b.workspace.Head, nil
	b.Base, b.remoteTip = pushed.Tip, pushed.Tip
}

// rebase moves the waiting commits to the new tip. Those that are needed no more, or do not fit, go into pushed.
func (b *Branch) rebase(ctx context.Context, pushed *Pushed) error {
	oldBase := b.Base
	if err := b.fetch(ctx); err != nil {
		return err
	}
	needed := slices.DeleteFunc(b.waiting, func(change Change) bool {
		landed, found := b.Landed(ctx, change.Origin)
		if found {
			pushed.Changes[change.Origin] = landed
		}
		return found
	})
	b.waiting = nil
	empty, rejected, err := b.replayAll(ctx, needed, oldBase)
	if err != nil {
		b.waiting = needed
		return err
	}
	for _, change := range empty {
		pushed.Changes[change.Origin] = change
	}
	b.rejected = append(b.rejected, rejected...)
	if len(b.waiting) > 0 && b.AfterRebase != nil {
		return b.AfterRebase(ctx)
	}
	return nil
}

func (b *Branch) replayAll(
	ctx context.Context, changes []Change, oldBase string,
) (empty []Change, rejected []Rejection, err error) {
	if err := b.workspace.Switch(ctx, b.Base); err != nil {
		return nil, nil, err
	}
	for _, change := range changes {
		replayed, err := b.replay(ctx, change, oldBase)
		if err != nil {
			if undoErr := b.workspace.Discard(context.WithoutCancel(ctx), b.workspace.Head); undoErr != nil {
				return nil, nil, undoErr
			}
		}
		switch {
		case errors.Is(err, ErrRejected):
			rejected = append(rejected, Rejection{change, withUnrestored(err, b.workspace.Unrestored())})
		case err != nil:
			return nil, nil, err
		case replayed.Commit == "":
			empty = append(empty, replayed)
		}
	}
	return empty, rejected, nil
}

// replay commits a change on Head, if it merges and passes its checks there.
func (b *Branch) replay(ctx context.Context, change Change, oldBase string) (Change, error) {
	if repo := b.workspace.Repo; change.merged != "" {
		// On other history, the merge's difference would leave out some of the target and yet claim to have it all.
		if !repo.IsAncestor(ctx, oldBase, b.Base) {
			return change, movedf(" by a force push, so the merge was not pushed to %s", b.Ref)
		} else if repo.IsAncestor(ctx, change.merged, b.Base) {
			return Change{Origin: change.Origin, Answer: "Someone has merged the target meanwhile.", Cost: change.Cost}, nil
		}
	}
	snapshot, err := b.workspace.Replay(ctx, change.Commit, b.author)
	if errors.Is(err, git.ErrConflict) {
		return change, movedf(" and there is a %w, so this change was not pushed to %s", err, b.Ref)
	} else if err != nil {
		return change, err
	}
	if len(snapshot.Changed) > 0 {
		failure, err := change.editor.verifyAgain(ctx, b.workspace, snapshot.Tree)
		if err != nil {
			return change, err
		} else if failure != "" {
			return change, movedf(", and on its new tip the change does not pass verifyCommands. %s", failure)
		}
	}
	return b.commit(ctx, change, snapshot)
}
