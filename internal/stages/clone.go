package stages

import (
	"context"
	"errors"
	"fmt"
	"os"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/edit"
	"adoagent/internal/git"
)

// clone makes an empty work tree of its own for one piece of work. The caller removes its folder.
func (j Job) clone(ctx context.Context, repository azdo.Repository) (_ *git.Repo, err error) {
	env, err := j.GitEnv()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(j.TempDir, "adoagent-clone-")
	if err != nil {
		return nil, fmt.Errorf("make a work tree: %w", err)
	}
	repo, err := git.Init(ctx, dir, env, j.remote(repository.URL))
	if err == nil && j.Seed != nil {
		err = j.Seed(ctx, repo)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return repo, nil
}

func (j Job) runInClone(ctx context.Context, pr azdo.PullRequest) Report {
	repo, err := j.clone(ctx, pr.Repository)
	if err != nil {
		return j.Failure(err)
	}
	defer func() { _ = os.RemoveAll(repo.Dir) }()
	ctx, endBackground := withBackground(ctx)
	defer endBackground()
	tip, err := repo.FetchBranch(ctx, pr.SourceBranch, edit.HistoryDepth)
	if err == nil {
		err = repo.Checkout(ctx, tip)
	}
	if err != nil {
		return j.Failure(fmt.Errorf("check out %s: %w", pr.SourceBranch, err))
	}
	return j.Run(ctx, Target{PullRequestID: pr.ID, Checkout: repo.Dir, Cloned: true})
}

// tellAskers answers the waiting requests with a failure that came before their turn. In a sweep, no
// build of the pull request would show it.
func (j Job) tellAskers(ctx context.Context, target Target, cause error) (report Report) {
	if !target.Cloned || ctx.Err() != nil {
		return report
	}
	w, err := j.survey(ctx, target)
	if err != nil {
		return j.Issue(err)
	}
	for _, request := range w.scan.Requests {
		report = report.And(j.answer(ctx, w, command.Outcome{Request: request, Err: cause}))
	}
	return report
}
