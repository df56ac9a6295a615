package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/publish"
	"adoagent/internal/review"
)

// ReviewLocal reviews a checkout's branch and uncommitted work, and changes nothing there.
func (j Job) ReviewLocal(ctx context.Context, checkout *git.Repo, base git.Base) Verdict {
	started, settings := time.Now(), j.Settings.Review
	j.Host.Infof("Comparing the work tree with %s, from %.8s.", base.Name, base.MergeBase)
	var m material
	var err error
	if m.store, err = j.newStore(ctx, checkout.Dir, git.Remote{}); err != nil {
		return Verdict{Err: err}
	}
	defer m.close()
	var withheld []review.Omission
	tree, err := m.store.Capture(ctx, checkout, func(path string) bool {
		switch {
		case strings.HasSuffix(path, "/"):
			withheld = append(withheld, review.Omission{Path: path, Reason: "a repository of its own"})
		case review.HoldsCredentials(path):
			withheld = append(withheld, review.Omission{Path: path, Reason: "skipped: untracked, and such files usually hold credentials"})
		default:
			return false
		}
		return true
	})
	if err == nil {
		m.change, err = review.Load(ctx, review.Range{Store: m.store, Base: base.MergeBase, Head: tree, Target: base.Tip}, settings)
	}
	if err != nil {
		return Verdict{Err: fmt.Errorf("read the changes: %w", err)}
	}
	m.readStandards(settings.StandardsFile)
	j.readRules(ctx, &m, "")
	v := j.judge(ctx, m, review.Brief{Title: "Work in progress, to be merged into " + base.Name, Standards: m.standards, Rules: m.rules}, started)
	v.Omissions = append(v.Omissions, withheld...)
	return v
}

// Preview reviews the whole of a pull request, whatever has been found before, and posts nothing.
func (j Job) Preview(ctx context.Context, id int) Verdict {
	started := time.Now()
	pr, threads, err := j.readPullRequest(ctx, id)
	if err != nil {
		return Verdict{Err: err}
	}
	read, err := publish.ReadThreads(ctx, j.Trust, threads)
	if err != nil {
		return Verdict{Err: err}
	}
	j.Host.Infof("Fetching pull request %d: %s", id, pr.Title)
	w := work{desk: j.desk(pr)}
	m, err := j.outline(ctx, w)
	if err == nil {
		m, err = j.gather(ctx, w, m, marker.Reviewed{}, true)
	}
	defer m.close()
	if err != nil {
		return Verdict{Err: err}
	}
	return j.judge(ctx, m, j.brief(ctx, pr, m, read, nil), started)
}

// Post reviews a pull request as a pipeline does. The findings are all that stand afterwards.
func (j Job) Post(ctx context.Context, id int) (v Verdict) {
	pr, threads, err := j.readPullRequest(ctx, id)
	if err != nil {
		return Verdict{Err: err}
	}
	w := work{target: Target{PullRequestID: id}, desk: j.desk(pr), threads: threads}
	if reason := j.reviewSkipReason(w); reason != "" {
		return Verdict{Err: fmt.Errorf("%s: leave out --post to print a review", reason)}
	}
	publisher, read, err := j.publisher(ctx, id, threads)
	if err != nil {
		return Verdict{Err: err}
	}
	j.OnReview = func(change *review.Change, result review.Result) { v = j.verdict(ctx, change, result) }
	r, _ := j.reviewWith(ctx, w, publisher, read.By(publisher.Reviewer)) // Its problems have been logged.
	v.Err = cmp.Or(r.err, v.Err)
	if r.after.Last().Iteration == 0 && len(r.after.Records) == 0 {
		v.Err = cmp.Or(v.Err, errors.New("the review was not posted: see the messages above, and run again"))
		return v
	}
	if v.Err == nil && len(r.after.Last().Limited) > 0 {
		v.Err = errLimited
	}
	v.Summary = cmp.Or(v.Summary, r.after.Last().Summary)
	v.Findings = standing(r.findings, v.Findings)
	slices.SortStableFunc(v.Findings, func(a, b Shown) int { return b.Severity.Rank() - a.Severity.Rank() })
	return v
}

func (j Job) judge(ctx context.Context, m material, brief review.Brief, started time.Time) Verdict {
	if len(m.change.Files) == 0 {
		return Verdict{Summary: "There are no changes to review."}
	}
	reviewer, release, err := j.newReviewer(ctx, m.change)
	defer release()
	if err != nil {
		return Verdict{Err: err}
	}
	limited, cancel := reviewDeadline(ctx, j.Settings.Review, started)
	defer cancel()
	result := reviewer.Review(limited, m.change, brief)
	for _, warning := range slices.Concat(m.warnings, result.Warnings) {
		j.Host.Warn(warning)
	}
	return j.verdict(ctx, m.change, result)
}
