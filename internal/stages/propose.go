package stages

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// proposalPrefix starts the name of each branch that this prompt makes for this target.
func (j Job) proposalPrefix(target string) string {
	return "refs/heads/adoagent/" + marker.Digest(j.Settings.Agent.Prompt, target)[:8] + "-"
}

// openProposal is the id of the pull request that waits with this prompt's last result, or zero.
func (j Job) openProposal(ctx context.Context, target string) (int, error) {
	open, err := j.Service.PullRequests(ctx, azdo.Search{Target: target})
	if at := slices.IndexFunc(open, func(pr azdo.PullRequest) bool { return strings.HasPrefix(pr.SourceBranch, j.proposalPrefix(target)) }); at >= 0 {
		return open[at].ID, nil
	}
	return 0, err
}

// propose takes the commits of a branch build through a pull request, as the branch's policy demands.
func (j Job) propose(ctx context.Context, target Target, branch *edit.Branch) (pushed edit.Pushed, note string, err error) {
	source := fmt.Sprintf("%s%.8s", j.proposalPrefix(target.Ref), branch.Base)
	if id, err := j.openProposal(ctx, target.Ref); err != nil || id != 0 {
		return pushed, fmt.Sprintf("Pull request %d waits with a result of this prompt, so nothing was pushed.", id), err
	}
	if earlier, err := j.Service.PullRequests(ctx, azdo.Search{Source: source, Ended: true}); err != nil {
		return pushed, "", err
	} else if len(earlier) > 0 {
		return pushed, fmt.Sprintf("Pull request %d proposed this prompt's result for the same commit, and was %s, so nothing was pushed.", earlier[0].ID, earlier[0].Status), nil
	}
	origin := branch.Waiting()[0].Origin
	branch.Divert(source, "")
	if pushed, err = branch.Push(ctx); err != nil {
		return pushed, "", err
	}
	pr, err := j.Service.CreatePullRequest(ctx, azdo.NewPullRequest{
		Source: source, Target: target.Ref, Title: safetext.Line(j.subject(0), azdo.MaxTitle),
		Description: j.Host.Secrets.Mask(describeProposal(pushed.Changes[origin])),
	})
	return pushed, fmt.Sprintf("A policy protects %s, so the change is in pull request %d.", target.Ref, pr.ID), err
}

// describeProposal shortens the answer before the notes, which a reviewer can learn nowhere else.
func describeProposal(change edit.Change) string {
	notes := safetext.CommentWithin(change.Notes(), azdo.MaxDescription/2)
	if notes != "" {
		notes = "\n\n" + notes
	}
	return safetext.CommentWithin(change.Answer, azdo.MaxDescription-len(utf16.Encode([]rune(notes)))) + notes
}
