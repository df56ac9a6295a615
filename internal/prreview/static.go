package prreview

import (
	"context"

	"adoagent/internal/azdo"
	"adoagent/internal/workspace"
)

// PostStatic posts the pipeline's own comment in place of a review. A step that is run again in the same build does
// not repeat itself.
func PostStatic(ctx context.Context, repo workspace.Repository, pullRequest int, step, build string) (err error) {
	settings := repo.Settings.Static
	if settings.MarkdownFile != "" {
		if settings.Comment, err = workspace.ReadTextFile("markdownFile", settings.MarkdownFile); err != nil {
			return err
		}
	}
	if settings.Comment == "" {
		repo.Log.Infof("The comment is empty: nothing to post.")
		return nil
	}
	threads, err := repo.Client.Threads(ctx, pullRequest)
	if err != nil {
		return err
	}
	r, err := begin(ctx, repo, Options{PullRequest: azdo.PullRequest{ID: pullRequest}, Threads: threads, Step: step})
	if err != nil {
		return err
	}
	posted, err := r.publisher.PostStatic(ctx, r.posted, settings, build)
	if err == nil && posted {
		repo.Log.Infof("Posted the comment on pull request %d.", pullRequest)
	} else if err == nil {
		repo.Log.Infof("The comment is there already.")
	}
	return err
}
