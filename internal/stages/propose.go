package stages

import (
	"context"
	"fmt"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
	"adoagent/internal/workspace"
)

// proposalPrefix starts the name of each branch that a prompt makes for a target.
func proposalPrefix(prompt, target string) string {
	return "refs/heads/adoagent/" + marker.Digest(prompt, target)[:8] + "-"
}

// openProposal is the id of the pull request that waits with the prompt's last result, or zero.
func openProposal(ctx context.Context, repo workspace.Repository, target string) (int, error) {
	open, err := repo.Client.PullRequests(ctx, azdo.Search{Target: target})
	for _, pr := range open {
		if strings.HasPrefix(pr.SourceBranch, proposalPrefix(repo.Settings.Agent.Prompt, target)) {
			return pr.ID, nil
		}
	}
	return 0, err
}

// propose takes the commit of a branch build through a pull request, as the branch's policy demands.
func propose(
	ctx context.Context, repo workspace.Repository, target string, branch *edit.Branch,
) (pushed edit.Pushed, note string, err error) {
	settings := repo.Settings.Agent
	source := fmt.Sprintf("%s%.8s", proposalPrefix(settings.Prompt, target), branch.Base)
	if id, err := openProposal(ctx, repo, target); err != nil || id != 0 {
		return pushed, fmt.Sprintf("Pull request %d waits with a result of this prompt, so nothing was pushed.", id), err
	}
	if earlier, err := repo.Client.PullRequests(ctx, azdo.Search{Source: source, Ended: true}); err != nil {
		return pushed, "", err
	} else if len(earlier) > 0 {
		const text = "Pull request %d proposed this prompt's result for the same commit, and was %s, so nothing was pushed."
		return pushed, fmt.Sprintf(text, earlier[0].ID, earlier[0].Status), nil
	}
	change := branch.Waiting()[0]
	branch.Divert(source, "")
	if pushed, err = branch.Push(ctx); err != nil {
		return pushed, "", err
	}
	pr, err := repo.Client.CreatePullRequest(ctx, azdo.NewPullRequest{
		Source: source, Target: target, Title: safetext.Line(change.Subject, azdo.MaxTitle),
		Description: pushed.Changes[change.Origin].PullRequestText(repo.Log.Secrets, ""),
	})
	return pushed, fmt.Sprintf("A policy protects %s, so the change is in pull request %d.", target, pr.ID), err
}
