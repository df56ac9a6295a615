package azdo

import (
	"context"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
)

const statusGenre = "adoagent"

// PullRequestStatus is a verdict that a branch policy can require.
type PullRequestStatus struct {
	Name string
	// State is pending, succeeded, failed or error.
	State       string
	Description string
	// Iteration is zero when it is not known.
	Iteration int
}

// SetStatus posts a status, unless the latest of its name says the same or is for a later iteration.
func (c *Client) SetStatus(ctx context.Context, pullRequest int, status PullRequestStatus) error {
	stands := func() (struct{}, bool, error) {
		found, err := c.git.GetPullRequestStatuses(ctx, git.GetPullRequestStatusesArgs{
			Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest,
		})
		var latest git.GitPullRequestStatus
		for _, s := range value(found) {
			name := value(s.Context)
			if value(name.Genre) == statusGenre && value(name.Name) == status.Name && value(s.Id) > value(latest.Id) {
				latest = s
			}
		}
		now := PullRequestStatus{
			status.Name, string(value(latest.State)), value(latest.Description), value(latest.IterationId),
		}
		isLater := status.Iteration != 0 && now.Iteration > status.Iteration
		err = c.explain(err, readCode, "read the statuses of pull request %d", pullRequest)
		return struct{}{}, now == status || isLater, err
	}
	if _, already, err := stands(); already || err != nil {
		return err
	}
	body := git.GitPullRequestStatus{
		Context: &git.GitStatusContext{
			Genre: new(statusGenre), Name: &status.Name,
		},
		State:       new(git.GitStatusState(status.State)),
		Description: &status.Description,
	}
	if status.Iteration != 0 {
		body.IterationId = &status.Iteration
	}
	_, err := createOnce(ctx, func() (struct{}, error) {
		_, err := c.git.CreatePullRequestStatus(ctx, git.CreatePullRequestStatusArgs{
			Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest, Status: &body,
		})
		return struct{}{}, c.explain(err, writePullRequests, "post a status on pull request %d", pullRequest)
	}, stands)
	return err
}
