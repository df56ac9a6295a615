package stages

import (
	"context"
	"errors"
	"fmt"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/workspace"
)

// checkoutFor gives a build its own checkout. Without one, the pre-commands need a clone, since they must prepare the
// folder in which the model works.
func checkoutFor(ctx context.Context, repo workspace.Repository, target Target) (*workspace.Checkout, error) {
	own := repo.Checkout(target.Source, "")
	if target.Source.HasCheckout() || repo.Settings.Agent.PreCommands == "" || target.NoPush != nil {
		return own, nil
	}
	ref, repository := target.Ref, azdo.Repository{}
	if target.PullRequestID == 0 {
		var err error
		if repository, err = repo.Client.GetRepository(ctx); err != nil {
			return nil, err
		}
	} else if pr, err := repo.Client.GetPullRequest(ctx, target.PullRequestID); err != nil {
		return nil, err
	} else if ref, repository = pr.SourceBranch, pr.Repository; pr.FromFork || pr.Status != azdo.Active {
		return own, nil // No model will work on it.
	}
	repo.Log.Infof("This job has no checkout of %s, so the pre-commands and the model work in a clone.", repository.Name)
	return cloneBranch(ctx, repo, repository.URL, ref)
}

// cloneBranch makes a temporary work tree on the tip of a branch.
func cloneBranch(ctx context.Context, repo workspace.Repository, url, ref string) (*workspace.Checkout, error) {
	checkout, clone, err := repo.Clone(ctx, url)
	if err != nil {
		return nil, err
	}
	tip, err := clone.FetchBranch(ctx, ref, edit.HistoryDepth)
	if err == nil {
		err = clone.Checkout(ctx, tip)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("check out %s: %w", ref, err), checkout.Close(ctx, false))
	}
	return checkout, nil
}
