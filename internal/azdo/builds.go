package azdo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/build"
)

const buildPolicyType = "0609b952-1397-4640-95ec-e00a01b2c241"

// FailedBuild is the latest build of a policy, which failed.
type FailedBuild struct {
	ID int
	// URL is the build's page.
	Name, URL string
	// Blocking is set where the pull request cannot complete without it.
	Blocking bool
	// Errors are those that kept it from starting, such as a fault in its YAML.
	Errors []string
}

// evaluation is how a policy stands on a pull request. The SDK has no types for its settings and its context.
type evaluation struct {
	Status        string
	Configuration struct {
		IsBlocking bool
		Type       struct{ ID string }
		Settings   struct{ DisplayName string }
	}
	Context struct {
		BuildID                 int
		IsExpired               bool
		LastMergeSourceCommitID string
	}
}

// rejectsBuildOf reports whether the policy has rejected a build of this source commit.
func (e evaluation) rejectsBuildOf(commit string) bool {
	isBuild := strings.EqualFold(e.Configuration.Type.ID, buildPolicyType) && e.Context.BuildID != 0
	// Policies are evaluated a while after a push, so one may not have expired yet.
	isCurrent := !e.Context.IsExpired && cmp.Or(e.Context.LastMergeSourceCommitID, commit) == commit
	return isBuild && isCurrent && e.Status == "rejected"
}

func (c *Client) evaluations(ctx context.Context, pr PullRequest) (all []evaluation, err error) {
	const pageSize = 500
	artifact := fmt.Sprintf("vstfs:///CodeReview/CodeReviewId/%s/%d", pr.Repository.ProjectID, pr.ID)
	for {
		page, err := getJSON[list[evaluation]](ctx, c, resource{
			location: "c23ddff5-229c-4d04-a80b-0fdce9f360c8", version: "7.1-preview.1",
			query: url.Values{"artifactId": {artifact}, "$top": {strconv.Itoa(pageSize)}, "$skip": {strconv.Itoa(len(all))}},
		})
		if all = append(all, page.Value...); err != nil || len(page.Value) < pageSize {
			return all, c.explain(err, readCode, "read the policies of pull request %d", pr.ID)
		}
	}
}

// FailedBuilds lists the policy builds that have failed on the pull request's source commit. It takes one request where
// none has. When only some builds cannot be read, the others come with the error.
func (c *Client) FailedBuilds(ctx context.Context, pr PullRequest) ([]FailedBuild, error) {
	evaluations, err := c.evaluations(ctx, pr)
	if err != nil {
		return nil, err
	}
	var failed []FailedBuild
	var problems []error
	for _, e := range evaluations {
		if !e.rejectsBuildOf(pr.SourceCommit) {
			continue
		}
		// A policy rejects a cancelled build too, and only the build says which it was.
		id := e.Context.BuildID
		found, err := (&build.ClientImpl{Client: c.sdk}).GetBuild(ctx, build.GetBuildArgs{Project: &c.Project, BuildId: &id})
		if err != nil {
			problems = append(problems, c.explain(err, readBuilds, "read build %d", id))
		} else if hasFailed(*found) {
			failed = append(failed, c.failedBuild(e, *found))
		}
	}
	return failed, errors.Join(problems...)
}

func hasFailed(b build.Build) bool {
	result := value(b.Result)
	isRed := result == build.BuildResultValues.Failed || result == build.BuildResultValues.PartiallySucceeded
	return isRed && value(b.Status) == build.BuildStatusValues.Completed
}

func (c *Client) failedBuild(e evaluation, b build.Build) FailedBuild {
	collection := strings.ReplaceAll(c.CollectionURL, " ", "%20")
	failed := FailedBuild{
		ID:       value(b.Id),
		Name:     cmp.Or(e.Configuration.Settings.DisplayName, value(value(b.Definition).Name)),
		URL:      fmt.Sprintf("%s/%s/_build/results?buildId=%d", collection, url.PathEscape(c.Project), value(b.Id)),
		Blocking: e.Configuration.IsBlocking,
	}
	for _, validation := range value(b.ValidationResults) {
		if value(validation.Result) == build.ValidationResultValues.Error {
			failed.Errors = append(failed.Errors, value(validation.Message))
		}
	}
	return failed
}
