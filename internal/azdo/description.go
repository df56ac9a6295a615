package azdo

import (
	"context"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"adoagent/internal/transport"
)

// SetDescription replaces a pull request's description. The service has no guard against a concurrent edit, so the
// caller reads the description just before.
func (c *Client) SetDescription(ctx context.Context, id int, text string) error {
	_, err := c.git.UpdatePullRequest(transport.Repeatable(ctx), git.UpdatePullRequestArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &id,
		GitPullRequestToUpdate: &git.GitPullRequest{Description: &text},
	})
	return c.explain(err, writePullRequests, "write the description of pull request %d", id)
}
