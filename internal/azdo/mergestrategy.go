package azdo

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
)

const mergePolicyType = "fa4e907d-c16b-4a4c-9dfa-4916e5d171ab"

// mergePolicy limits the ways in which a pull request may be merged.
type mergePolicy struct {
	IsEnabled, IsBlocking, IsDeleted bool
	Settings                         struct {
		AllowNoFastForward, AllowSquash, AllowRebaseMerge, AllowRebase bool
		// UseSquashMerge is the older form, which allows either a squash or a merge commit.
		UseSquashMerge *bool
	}
}

func (p mergePolicy) allowed() map[git.GitPullRequestMergeStrategy]bool {
	s := p.Settings
	if s.UseSquashMerge != nil && !s.AllowNoFastForward && !s.AllowSquash && !s.AllowRebaseMerge && !s.AllowRebase {
		s.AllowSquash, s.AllowNoFastForward = *s.UseSquashMerge, !*s.UseSquashMerge
	}
	return map[git.GitPullRequestMergeStrategy]bool{
		"noFastForward": s.AllowNoFastForward, "squash": s.AllowSquash, "rebaseMerge": s.AllowRebaseMerge,
		"rebase": s.AllowRebase,
	}
}

// chooseStrategy gives the first that every policy allows. A rebase comes last, since it fails on a branch in which
// conflicts were resolved by a merge.
func chooseStrategy(policies []mergePolicy) (_ git.GitPullRequestMergeStrategy, found bool) {
	for _, strategy := range []git.GitPullRequestMergeStrategy{"noFastForward", "squash", "rebaseMerge", "rebase"} {
		forbids := func(p mergePolicy) bool { return p.IsEnabled && p.IsBlocking && !p.IsDeleted && !p.allowed()[strategy] }
		if !slices.ContainsFunc(policies, forbids) {
			return strategy, true
		}
	}
	return "", false
}

func (c *Client) mergeStrategy(ctx context.Context, pr PullRequest) (git.GitPullRequestMergeStrategy, error) {
	policies, err := getJSON[list[mergePolicy]](ctx, c, resource{
		location: "2c420070-a0a2-49cc-9639-c9f271c5ff07", version: "7.1-preview.1",
		query: url.Values{"repositoryId": {pr.Repository.ID}, "refName": {pr.TargetBranch}, "policyType": {mergePolicyType}},
	})
	if err != nil {
		return "", c.explain(err, readCode, "read the policies of %s", pr.TargetBranch)
	}
	strategy, found := chooseStrategy(policies.Value)
	if !found {
		return "", fmt.Errorf("the policies of %s together allow no merge type: check Limit merge types", pr.TargetBranch)
	}
	return strategy, nil
}
