package azdo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
)

// Iteration is a pull request after one push.
type Iteration struct {
	ID                   int
	Source, Target, Base string
	Created              time.Time
	// Rewritten is set after a force push or a change of target.
	Rewritten bool
}

// Iterations lists a pull request's iterations, oldest first. There is at least one.
func (c *Client) Iterations(ctx context.Context, pullRequest int) ([]Iteration, error) {
	found, err := c.git.GetPullRequestIterations(ctx, git.GetPullRequestIterationsArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest,
	})
	if err != nil {
		return nil, c.explain(err, readCode, "read the iterations of pull request %d", pullRequest)
	}
	var iterations []Iteration
	for _, i := range *found {
		reason := strings.ToLower(string(value(i.Reason)))
		iterations = append(iterations, Iteration{
			ID:      value(i.Id),
			Source:  value(value(i.SourceRefCommit).CommitId),
			Target:  value(value(i.TargetRefCommit).CommitId),
			Base:    value(value(i.CommonRefCommit).CommitId),
			Created: value(i.CreatedDate).Time,
			Rewritten: strings.Contains(reason, "forcepush") || strings.Contains(reason, "rebase") ||
				strings.Contains(reason, "retarget"),
		})
	}
	slices.SortFunc(iterations, func(a, b Iteration) int { return a.ID - b.ID })
	if len(iterations) == 0 || iterations[len(iterations)-1].Base == "" {
		return nil, fmt.Errorf("pull request %d has no iteration with a merge base: push to it, and run again", pullRequest)
	}
	return iterations, nil
}

// TrackingIDs maps each changed path to the id by which a thread follows its file.
func (c *Client) TrackingIDs(ctx context.Context, pullRequest, iteration int) (map[string]int, error) {
	ids := map[string]int{}
	for skip := 0; ; {
		page, err := c.git.GetPullRequestIterationChanges(ctx, git.GetPullRequestIterationChangesArgs{
			Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest, IterationId: &iteration,
			Top: new(2000), Skip: &skip, CompareTo: new(0),
		})
		if err != nil {
			return nil, c.explain(err, readCode, "read the changes of pull request %d", pullRequest)
		}
		for _, change := range value(page.ChangeEntries) {
			item, _ := change.Item.(map[string]any)
			path, _ := item["path"].(string)
			// A deleted file has only its original path, and the service may see a rename where git does not.
			if original := strings.TrimPrefix(value(change.OriginalPath), "/"); ids[original] == 0 {
				ids[original] = value(change.ChangeTrackingId)
			}
			ids[strings.TrimPrefix(path, "/")] = value(change.ChangeTrackingId)
		}
		if value(page.NextSkip) <= skip {
			return ids, nil
		}
		skip = *page.NextSkip
	}
}
