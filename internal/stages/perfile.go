package stages

import (
	"context"
	"errors"
	"fmt"

	"adoagent/internal/publish"
	"adoagent/internal/review"
)

func (j Job) publishEachFile(ctx context.Context, publisher publish.Publisher, m material, reviews []*review.FileReview, omissions []review.Omission) (summary string, err error) {
	var causes []error
	for _, r := range reviews {
		if r.Err != nil {
			causes, omissions = append(causes, r.Err), append(omissions, review.Omission{Path: r.File.Path, Reason: "its request failed"})
		} else if j.Settings.Agent.DryRun && r.Text != "" {
			j.Host.Infof("Dry run, %s:\n%s", r.File.Path, r.Text)
		}
	}
	j.logOmissions(omissions)
	if len(causes) > 0 {
		err = fmt.Errorf("%d file(s) were not reviewed: %w", len(causes), review.Distinct(causes))
	}
	summary = fmt.Sprintf("Asked about %d of %d changed files.\n\n%s", len(reviews), len(m.change.Files), publisher.Omissions(omissions))
	if j.Settings.Agent.DryRun || len(reviews) == 0 {
		return summary, err
	}
	return summary, errors.Join(err, publisher.PostFileReviews(ctx, reviews, m.revision))
}
