package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// Start is where work on a branch of our own begins.
type Start struct {
	// Landed is set when the work is in the branch already.
	Landed Change
	// Ref and Commit are what to build on: the branch, or its target.
	Ref, Commit string
	// Replaces is the tip of a branch whose content is left behind.
	Replaces string
}

// Goal is a branch of our own that is to be merged into a target.
type Goal struct {
	Ref, Target string
	// Merged is a tip of Ref that has been merged already, if any.
	Merged string
	// Origins are those that this attempt's commit may have.
	Origins []marker.Origin
	Author  git.Author
}

// FindStart builds on a branch that holds someone's commits. One that holds only an earlier attempt
// of ours, or work that was merged, starts again from the target.
func FindStart(ctx context.Context, repo *git.Repo, goal Goal) (Start, error) {
	target, err := repo.FetchBranch(ctx, goal.Target, HistoryDepth)
	if err != nil {
		return Start{}, fmt.Errorf("fetch the target branch %s: %w", goal.Target, err)
	}
	tip, err := repo.FetchBranch(ctx, goal.Ref, HistoryDepth)
	if errors.Is(err, git.ErrNoBranch) {
		return Start{Ref: goal.Target, Commit: target}, nil
	} else if err != nil {
		return Start{}, fmt.Errorf("fetch %s: %w", goal.Ref, err)
	}
	history, err := repo.Log(ctx, tip, historyCommits)
	if err != nil {
		return Start{}, err
	}
	for _, commit := range history {
		if change := ReadChange(commit); slices.Contains(goal.Origins, change.Origin) {
			return Start{Landed: change}, nil
		}
	}
	// A person who amends our commit keeps its message.
	origin, _ := marker.ReadMessage(history[0].Message)
	onlyOurs := origin.StartsItem() && history[0].CommitterEmail == goal.Author.Email
	if onlyOurs || tip == goal.Merged || repo.IsAncestor(ctx, tip, target) {
		return Start{Ref: goal.Target, Commit: target, Replaces: tip}, nil
	}
	return Start{Ref: goal.Ref, Commit: tip}, nil
}
