package request

import (
	"context"
	"time"

	"adoagent/internal/edit"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// maxCommitsInPush bounds the walk through one push, which has a commit for each request.
const maxCommitsInPush = 200

// alreadyPushed finds the commit of a run that died before its reply.
func (r *Runner) alreadyPushed(ctx context.Context, request Request) (_ edit.Change, found bool, err error) {
	open := r.Session.Open
	if request.Kind.WithoutModel {
		open = r.Session.OpenWithoutModel
	}
	branch, err := open(ctx)
	if err != nil {
		return edit.Change{}, false, err
	}
	origin := r.Threads.origin(request)
	change, found := branch.Landed(ctx, origin)
	if !found {
		// Requests come oldest first, so what is read for the first serves them all.
		if r.rewritten == nil {
			if r.rewritten, err = r.Threads.commitsSince(ctx, request.Comment.Published, branch.Base); err != nil {
				return edit.Change{}, false, err
			}
		}
		change, found = r.rewritten[origin]
	}
	if found {
		r.Threads.Repo.Log.Infof("An earlier run pushed this as %.8s.", change.Commit)
	}
	return change, found, nil
}

// commitsSince finds our commits in the pushes before the tip, which a squash may have taken off the branch. The
// service records each push as an iteration in the same step, so this holds even where no comment could be written.
func (t Threads) commitsSince(ctx context.Context, since time.Time, tip string) (map[marker.Origin]edit.Change, error) {
	iterations, err := t.Repo.Client.Iterations(ctx, t.PullRequest.ID)
	if err != nil {
		return nil, err
	}
	found := map[marker.Origin]edit.Change{}
	for _, iteration := range iterations {
		if iteration.Created.Before(since) || iteration.Source == tip {
			continue
		}
		for id, walked := iteration.Source, 0; id != "" && walked < maxCommitsInPush; walked++ {
			commit, err := t.Repo.Client.GetCommit(ctx, id)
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
