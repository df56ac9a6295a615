package azdo

import (
	"context"
	"fmt"
	"strconv"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"

	"adoagent/internal/transport"
)

// Properties reads the values that programs keep on a pull request, out of people's sight.
func (c *Client) Properties(ctx context.Context, pullRequest int) (map[string]string, error) {
	// The SDK's own call never returns what it has read.
	found, err := getJSON[struct{ Value any }](ctx, c, resource{
		location: "48a52185-5b9e-4736-9dc1-bb1e2feac80b", version: "7.1-preview.1",
		route: map[string]string{"repositoryId": c.Repository, "pullRequestId": strconv.Itoa(pullRequest)},
	})
	return properties(found.Value), c.explain(err, readCode, "read the properties of pull request %d", pullRequest)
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
