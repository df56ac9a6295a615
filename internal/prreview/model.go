package prreview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"adoagent/internal/changeset"
	"adoagent/internal/config"
	"adoagent/internal/provider"
	"adoagent/internal/review"
	"adoagent/internal/workspace"
)

// ask has the model review the change as a whole, unless that could not be read.
func ask(
	ctx context.Context, repo workspace.Repository, in *inputs, started time.Time, readErr error,
	brief func() review.Brief,
) review.Result {
	reviewer, release, err := newReviewer(ctx, repo, in.change)
	defer release()
	if err = errors.Join(err, readErr); err != nil {
		return review.Failure(err)
	}
	limited, cancel := withDeadline(ctx, repo.Settings.Review, started)
	defer cancel()
	return reviewer.Review(limited, in.change, brief())
}

// newReviewer makes no call. release must follow, also after an error.
func newReviewer(
	ctx context.Context, repo workspace.Repository, change *changeset.Change,
) (reviewer review.Reviewer, release func(), err error) {
	reviewer = review.Reviewer{Settings: repo.Settings.Review, Secrets: repo.Log.Secrets, OnProgress: repo.Log.Print}
	if repo.Settings.Review.Debug {
		reviewer.OnPrompt = func(prompt string) { savePrompt(repo, prompt) }
	}
	reviewer.Model, release, err = provider.For(repo).Reviewer(ctx, change)
	return reviewer, release, err
}

// withDeadline ends a little before reviewTimeoutMinutes, to leave time for posting.
func withDeadline(ctx context.Context, settings config.Review, started time.Time) (context.Context, func()) {
	if settings.Timeout == 0 {
		return ctx, func() {}
	}
	cause := config.Errorf("the review's %s are over: raise %s, or narrow it with %s",
		settings.Timeout, config.Name("reviewTimeoutMinutes"), config.Name("excludePaths"))
	return context.WithDeadlineCause(ctx, started.Add(settings.Timeout-min(settings.Timeout/10, 30*time.Second)), cause)
}

func savePrompt(repo workspace.Repository, prompt string) {
	dir := filepath.Join(cmp.Or(repo.Machine.TempDir, os.TempDir()), "ai_prompts")
	name := fmt.Sprintf("prompt_%s_%s_*.txt", repo.Settings.Model.Provider, time.Now().UTC().Format("20060102T150405"))
	var file *os.File
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		file, err = os.CreateTemp(dir, name)
	}
	if err == nil {
		_, err = file.WriteString(prompt)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		repo.Log.Warn(fmt.Errorf("save a prompt for debug: %w", err))
		return
	}
	repo.Log.Infof("Saved the prompt as %s.", file.Name())
}
