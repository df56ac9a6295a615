package stages

import (
	"context"
)

func (j Job) staticComment(ctx context.Context, target Target) (err error) {
	settings := j.Settings.Static
	text := settings.Comment
	if settings.MarkdownFile != "" {
		if text, err = readTextFile("markdownFile", settings.MarkdownFile); err != nil {
			return err
		}
	}
	if text == "" {
		j.Host.Infof("The comment is empty: nothing to post.")
		return nil
	}
	listed, err := j.Service.Threads(ctx, target.PullRequestID)
	if err != nil {
		return err
	}
	publisher, threads, err := j.publisher(ctx, target.PullRequestID, listed)
	if err != nil {
		return err
	}
	settings.Comment = text
	posted, err := publisher.PostStatic(ctx, threads.By(publisher.Reviewer), settings, j.BuildID)
	if err == nil && posted {
		j.Host.Infof("Posted the comment on pull request %d.", target.PullRequestID)
	} else if err == nil {
		j.Host.Infof("The comment is there already.")
	}
	return err
}
