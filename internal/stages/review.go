package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/publish"
	"adoagent/internal/review"
)

// reviewSkipReason is empty when the pull request is to be reviewed.
func (j Job) reviewSkipReason(w work) string {
	switch pr := w.desk.PullRequest; {
	case len(w.scan.Reviews) > 0:
		return ""
	case !j.Settings.Review.Enabled:
		return "useAIGeneration is false"
	case pr.ID == 0:
		return "there is no pull request in Azure Repos"
	case pr.Status != azdo.Active:
		return fmt.Sprintf("pull request %d is %s", pr.ID, pr.Status)
	case pr.IsDraft && j.Settings.Review.SkipDrafts:
		return "the pull request is a draft"
	}
	return ""
}

// reviewed is what a review leaves for the stages after it.
type reviewed struct {
	// before and after are the reviewer's threads.
	before, after publish.Posted
	// findings are as they stand now, or would if they could be posted.
	findings []finding.Tracked
	// commit is the one that was reviewed.
	commit string
	// err is why the review is not complete.
	err error
}

// review never fails the build.
func (j Job) review(ctx context.Context, w work) (r reviewed, report Report) {
	end, skip := j.stage("Review", j.reviewSkipReason(w))
	defer end()
	if skip || ctx.Err() != nil {
		return r, report
	}
	publisher, threads, err := j.publisher(ctx, w.desk.PullRequest.ID, w.threads)
	if err != nil {
		return r, j.issuef("review: %w", err).And(j.failGate(ctx, w.desk.PullRequest.ID, 0))
	}
	if !j.Settings.Review.Enabled && j.Settings.Review.ReviewerID == "" {
		publisher.Reviewer = threads.StandIn(publisher.Reviewer)
		j.Settings.Review = publisher.Reviewer.Settings
	}
	r, report = j.reviewWith(ctx, w, publisher, threads.By(publisher.Reviewer))
	for _, request := range w.scan.Reviews {
		outcome := command.Outcome{Request: request, Err: r.err}
		outcome.Change.Answer = fmt.Sprintf("Reviewed afresh at %.8s: see the review's summary.", r.commit)
		if j.Settings.Review.Mode == config.PerFile {
			outcome.Change.Answer = fmt.Sprintf("Reviewed afresh at %.8s: each file with a comment has its own thread.", r.commit)
		}
		if ctx.Err() == nil {
			report = report.And(j.answer(ctx, w, outcome))
		}
	}
	return r, report
}

func (j Job) reviewWith(ctx context.Context, w work, publisher publish.Publisher, posted publish.Posted) (r reviewed, report Report) {
	started, settings, fresh := time.Now(), j.Settings.Review, len(w.scan.Reviews) > 0
	m, err := j.outline(ctx, w)
	defer func() { m.close() }()
	r = reviewed{before: posted, commit: m.revision.Source}
	reviewedBefore := err == nil && settings.Problem == nil && !fresh && posted.Reviewed(m.revision.Iteration, m.digest)
	if reviewedBefore && posted.SummaryHolds(publisher.Reviewer) {
		j.Host.Infof("Commit %.8s has been reviewed with these settings.", posted.Last().Commit)
		r.after, r.findings = posted, finding.InPlace(posted.Records)
		if j.Settings.Agent.DryRun {
			return r, report
		} else if err := publisher.Confirm(ctx, posted); err != nil {
			report = j.issuef("review: %w", err)
		}
		return r, report
	}
	settled := false
	defer func() {
		if !settled {
			report = report.And(j.failGate(ctx, publisher.PullRequest, m.revision.ID))
		}
	}()
	if err == nil && !j.Settings.Agent.DryRun {
		if err := publisher.Status().Hold(ctx, m.revision.ID); err != nil {
			report = j.Issue(err)
		}
	}
	if err == nil {
		m, err = j.gather(ctx, w, m, posted.Last(), fresh)
	}
	reviewer, release, reviewerErr := j.newReviewer(ctx, m.change)
	defer release()
	for _, warning := range m.warnings {
		report = report.And(j.Issue(warning))
	}
	outcome := publish.Review{Revision: m.revision, Settings: m.digest, Rules: m.rulesDigest, Track: m.tracker(ctx, posted.Last().Iteration)}
	if err := errors.Join(reviewerErr, err); err != nil {
		outcome.Result = review.Failure(err)
	}
	limited, cancel := reviewDeadline(ctx, settings, started)
	defer cancel()
	switch {
	case settings.Mode == config.PerFile && outcome.Err != nil:
		r.err = outcome.Err
		return r, report.And(j.issuef("review: %w", outcome.Err))
	case settings.Mode == config.PerFile:
		reviews, omissions := reviewer.ReviewEach(limited, m.change, m.standards, func(path, prompt string) bool { return !fresh && posted.Asked(path, prompt) })
		summary, err := j.publishEachFile(ctx, publisher, m, reviews, omissions)
		r.err = err
		if err != nil {
			report = report.And(j.issuef("review: %w", err))
		}
		return r, report.And(Report{Sections: []string{summary}})
	case outcome.Err == nil:
		outcome.Result = reviewer.Review(limited, m.change, j.brief(ctx, w.desk.PullRequest, m, posted.Threads, outcome.Track(posted.Records)))
	}
	outcome.Took, outcome.Fresh = time.Since(started), fresh
	for _, problem := range append(slices.Clone(outcome.Warnings), outcome.Err) {
		if problem != nil {
			report = report.And(j.issuef("review: %w", problem))
		}
	}
	outcome.Warnings = append(outcome.Warnings, m.warnings...)
	j.logOmissions(outcome.Omissions)
	if j.OnReview != nil && m.change != nil {
		j.OnReview(m.change, outcome.Result)
	}
	published, err := j.publishReview(ctx, publisher, posted, outcome)
	r.after, r.findings, r.err, settled = published.Posted, published.Plan.After, cmp.Or(outcome.Err, err), published.Settled
	summary := published.Summary
	if err != nil {
		report = report.And(j.issuef("post the review: %w", err))
	}
	return r, report.And(Report{Sections: []string{summary}})
}

// reviewDeadline ends a little before reviewTimeoutMinutes, to leave time for posting.
func reviewDeadline(ctx context.Context, settings config.Review, started time.Time) (context.Context, func()) {
	if settings.Timeout == 0 {
		return ctx, func() {}
	}
	cause := fmt.Errorf("the review's %s are over: raise reviewTimeoutMinutes, or narrow it with excludePaths", settings.Timeout)
	return context.WithDeadlineCause(ctx, started.Add(settings.Timeout-min(settings.Timeout/10, 30*time.Second)), cause)
}
