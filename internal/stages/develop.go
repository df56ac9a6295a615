package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"adoagent/internal/azdo"
	"adoagent/internal/copilot"
	"adoagent/internal/edit"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/script"
)

// Assignment is a work item's request, to be carried out on its own branch.
type Assignment struct {
	Repository     azdo.Repository
	Item, Attempt  int
	Branch, Target string
	Context, Text  string
	// Merged is a tip of Branch that has been merged already, if any.
	Merged string
	// BeforePush can call the push off.
	BeforePush func(context.Context) error
}

// Develop carries out an assignment and pushes it, unless an earlier worker has. The change has no
// commit if the model changed nothing. An error is an ItemError or a SetupError where that is known.
func (j Job) Develop(ctx context.Context, a Assignment) (edit.Change, error) {
	j = j.onBranch()
	repo, err := j.clone(ctx, a.Repository)
	if err != nil {
		return edit.Change{}, a.explainMissingTarget(err)
	}
	defer func() { _ = os.RemoveAll(repo.Dir) }()
	ctx, endBackground := withBackground(ctx)
	defer endBackground()
	start, err := edit.FindStart(ctx, repo, edit.Goal{
		Ref: a.Branch, Target: a.Target, Merged: a.Merged, Author: j.author(),
		Origins: []marker.Origin{marker.ItemOrigin(a.Item, a.Attempt, true), marker.ItemOrigin(a.Item, a.Attempt, false)},
	})
	if err != nil || start.Landed.Commit != "" {
		return start.Landed, a.explainMissingTarget(err)
	}
	if err := repo.Checkout(ctx, start.Commit); err != nil {
		return edit.Change{}, err
	}
	fresh := start.Ref != a.Branch
	env, err := j.preCommands(ctx, repo.Dir)
	if err != nil && fresh {
		return edit.Change{}, SetupError{err} // They fail on the untouched target.
	} else if err != nil {
		return edit.Change{}, ItemError{fmt.Errorf("on %s, which holds earlier work on this item: %w", a.Branch, err)}
	}
	if err := script.Check(j.Settings.Agent.VerifyCommands, env); err != nil {
		return edit.Change{}, SetupError{fmt.Errorf("verifyCommands cannot run: %w", err)}
	}
	editor, err := j.editor(ctx, env)
	if err != nil {
		return edit.Change{}, fmt.Errorf("%w: %w", ErrNotReady, err)
	}
	editor.Options = blamingSetup(editor.Options)
	l, err := j.borrow(ctx, repo, start.Ref)
	defer j.giveBack(ctx, l)
	if err != nil {
		return edit.Change{}, err
	}
	if fresh {
		l.branch.Divert(a.Branch, start.Replaces)
	} else {
		a.Context += "\nThe branch holds earlier work on this item. Keep what is right, and complete it.\n"
	}
	change, err := editor.Apply(ctx, l.branch, edit.Request{
		Origin: marker.ItemOrigin(a.Item, a.Attempt, fresh), Subject: fmt.Sprintf("%s #%d", j.subject(0), a.Item), Context: a.Context, Text: a.Text,
	})
	if err != nil && isRefusal(err) {
		return change, ItemError{err}
	} else if err != nil || change.Commit == "" && fresh {
		return change, err
	} else if change.Commit == "" {
		change.Commit = l.branch.Base // The earlier work is complete.
		return change, nil
	}
	if err := a.BeforePush(ctx); err != nil {
		return change, err
	}
	l.branch.AfterRebase = a.BeforePush
	pushed, err := l.branch.Push(ctx)
	change.Commit = cmp.Or(pushed.Changes[change.Origin].Commit, l.branch.Base)
	return change, err
}

func (a Assignment) explainMissingTarget(err error) error {
	if !errors.Is(err, git.ErrNoBranch) {
		return err
	}
	const remedy = "check targetBranch (in the service, target_branch)"
	return SetupError{fmt.Errorf("the target branch %s does not exist; %s: %w", a.Target, remedy, err)}
}

type signInFunc = func(context.Context) (copilot.Options, error)

// blamingSetup marks a failed sign-in to the model's provider, which no request has a part in.
func blamingSetup(signIn signInFunc) signInFunc {
	return func(ctx context.Context) (copilot.Options, error) {
		options, err := signIn(ctx)
		if err != nil {
			return options, SetupError{err}
		}
		return options, nil
	}
}
