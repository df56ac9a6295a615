package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/edit"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/script"
	"adoagent/internal/workspace"
)

// implement carries out the item's request in a clone and pushes it, unless an earlier worker has. The change has no
// commit if the model changed nothing.
func (a assignment) implement(
	ctx context.Context, url string, goal edit.Goal, request edit.Request,
) (edit.Change, error) {
	checkout, clone, err := a.repo.Clone(ctx, url)
	if err != nil {
		return edit.Change{}, explainMissingTarget(err, goal.Target)
	}
	defer func() { _ = checkout.Close(ctx, true) }() // The clone is thrown away.
	origin := func(fresh bool) marker.Origin { return marker.ItemOrigin(a.item.ID, a.history.attempt.Rev, fresh) }
	goal.Origins = []marker.Origin{origin(true), origin(false)}
	start, err := edit.FindStart(ctx, clone, goal)
	if err != nil || start.Landed.Commit != "" {
		return start.Landed, explainMissingTarget(err, goal.Target)
	}
	if err := clone.Checkout(ctx, start.Commit); err != nil {
		return edit.Change{}, err
	}
	fresh := start.Ref != goal.Ref
	if err := a.setUp(ctx, checkout, fresh); err != nil {
		return edit.Change{}, err
	}

	session := edit.NewSession(a.repo, checkout, start.Ref, azdo.PullRequest{})
	branch, err := session.Open(ctx)
	if err != nil {
		return edit.Change{}, err
	}
	if request.Origin = origin(fresh); fresh {
		branch.Divert(goal.Ref, start.Replaces)
	} else {
		request.Context += "\nThe branch holds earlier work on this item. Keep what is right, and complete it.\n"
	}
	change, err := session.CarryOut(ctx, request)
	if err != nil || change.Status != edit.Done || change.Commit == "" && fresh {
		return change, err
	} else if change.Commit == "" {
		change.Commit = branch.Base // The earlier work is complete.
		return change, nil
	}
	if err := a.confirm(ctx); err != nil {
		return change, err
	}
	branch.AfterRebase = a.confirm
	pushed, err := branch.Push(ctx)
	change.Commit = cmp.Or(pushed.Changes[change.Origin].Commit, branch.Base)
	return change, err
}

// setUp runs the pre-commands. Where they fail on the untouched target, they would for every item.
func (a assignment) setUp(ctx context.Context, checkout *workspace.Checkout, fresh bool) error {
	if err := checkout.RunPreCommands(ctx); err != nil && fresh {
		return blamed{err, blameSetup}
	} else if err != nil {
		return blamed{fmt.Errorf("on %s, which holds earlier work on this item: %w", branchOf(a.item.ID), err), blameItem}
	}
	settings := a.repo.Settings.Agent
	if err := script.Check(script.Job{Text: settings.VerifyCommands, Shell: settings.Shell, Env: checkout.Env}); err != nil {
		return blamed{fmt.Errorf("verifyCommands cannot run: %w", err), blameSetup}
	}
	return nil
}

func explainMissingTarget(err error, target string) error {
	if !errors.Is(err, git.ErrNoBranch) {
		return err
	}
	err = config.Errorf("the target branch %s does not exist; check %s: %w", target, config.Name("targetBranch"), err)
	return blamed{err, blameSetup}
}
