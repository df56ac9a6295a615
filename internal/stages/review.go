package stages

import (
	"context"
	"fmt"

	"adoagent/internal/prreview"
	"adoagent/internal/report"
	"adoagent/internal/request"
)

// review never fails the build.
func review(ctx context.Context, w work, once *prreview.Once) (prreview.Result, report.Report) {
	const stage = "Review"
	result, done := once.Done()
	reason := prreview.SkipReason(w.pullRequest, w.repo.Settings.Review)
	switch {
	case done:
		reason = "a request has had it done"
	case !w.reviewsUnasked():
		reason = "useAIGeneration is false"
	case ctx.Err() != nil:
		reason = "the run was cancelled"
	}
	if reason != "" {
		w.repo.Log.Skip(stage, reason)
		return result, report.Report{}
	}
	defer w.repo.Log.Group(stage)()
	return once.Do(ctx, false)
}

// fixFindings hands the agent the findings that reach autoFixSeverity.
func fixFindings(
	ctx context.Context, runner *request.Runner, reviewed prreview.Result,
) ([]request.Result, report.Report) {
	log := runner.Threads.Repo.Log
	requests, err := runner.AutoFixes(ctx, reviewed)
	if err != nil {
		return nil, report.Issue(log, fmt.Errorf("fix the findings: %w", err))
	} else if len(requests) == 0 {
		return nil, report.Report{}
	}
	defer log.Group("Fix findings")()
	return runner.Serve(ctx, request.Scan{Requests: requests})
}
