package request

import (
	"context"
	"fmt"
	"regexp"

	"adoagent/internal/config"
	"adoagent/internal/edit"
)

var asksForReview = regexp.MustCompile(
	`(?i)^(please\s+)?(re-?)?review(\s+(again|this|it|please|this (pr|pull request)))*[.!\s]*$`,
)

// reviewKind is "AI: review". Several such requests share one fresh review.
func reviewKind() Kind {
	return Kind{
		Matches: asksForReview.MatchString, NeedsReviewer: true, Handle: handleReview,
		Usage: "`AI: review` reviews the pull request afresh.",
	}
}

func handleReview(ctx context.Context, r *Runner, _ Request) (Result, error) {
	review, reported := r.Review.Do(ctx, true)
	where := "see the review's summary"
	if r.Threads.Repo.Settings.Review.Mode == config.PerFile {
		where = "each file with a comment has its own thread"
	}
	answer := fmt.Sprintf("Reviewed afresh at %.8s: %s.", review.Commit, where)
	return Result{Change: edit.Change{Answer: answer}, Err: review.Err, Report: reported}, nil
}
