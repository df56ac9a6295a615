package azdo

import (
	"context"
	"fmt"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"

	"adoagent/internal/transport"
)

// Properties reads the values that programs keep on a pull request, out of people's sight.
func (c *Client) Properties(ctx context.Context, pullRequest int) (map[string]string, error) {
	found, err := c.git.GetPullRequestProperties(ctx, git.GetPullRequestPropertiesArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest,
	})
	collection, _ := found.(map[string]any)
	return properties(collection["value"]), c.explain(err, readCode, "read the properties of pull request %d", pullRequest)
}

// SetProperty adds or replaces one of those values.
func (c *Client) SetProperty(ctx context.Context, pullRequest int, name, text string) error {
	patch := []webapi.JsonPatchOperation{{Op: &webapi.OperationValues.Replace, Path: new("/" + name), Value: text}}
	_, err := c.git.UpdatePullRequestProperties(transport.Repeatable(ctx), git.UpdatePullRequestPropertiesArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest, PatchDocument: &patch,
	})
	return c.explain(err, writePullRequests, "set a property of pull request %d", pullRequest)
}

// properties reads a collection of values, each of which may be wrapped with its type.
func properties(collection any) map[string]string {
	texts := map[string]string{}
	byName, _ := collection.(map[string]any)
	for name, property := range byName {
		if typed, ok := property.(map[string]any); ok {
			property = typed["$value"]
		}
		texts[name] = fmt.Sprint(property)
	}
	return texts
}
