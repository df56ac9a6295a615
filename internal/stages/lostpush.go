package stages

import (
	"context"
	"time"

	"adoagent/internal/edit"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// maxCommitsInPush bounds the walk through one push, which has a commit for each request.
const maxCommitsInPush = 200

// rewrittenCommits finds our commits in the pushes that the branch no longer shows, as after a squash. The service
// records each push as an iteration, in the same step, so a reply that was lost cannot make a request run twice.
func (j Job) rewrittenCommits(ctx context.Context, pullRequest int, since time.Time, branch *edit.Branch) (map[marker.Origin]edit.Change, error) {
	iterations, err := j.Service.Iterations(ctx, pullRequest)
	if err != nil {
		return nil, err
	}
	found := map[marker.Origin]edit.Change{}
	for _, iteration := range iterations {
		if iteration.Created.Before(since) || iteration.Source == branch.Base {
			continue
		}
		for id, walked := iteration.Source, 0; id != "" && walked < maxCommitsInPush; walked++ {
			commit, err := j.Service.GetCommit(ctx, id)
			if err != nil {
				return nil, err
			}
			change := edit.ReadChange(git.Commit{ID: id, Message: commit.Message})
			if _, seen := found[change.Origin]; change.Origin == "" || seen {
				break
			}
			found[change.Origin], id = change, commit.Parent
		}
	}
	return found, nil
}
