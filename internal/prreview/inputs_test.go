package prreview

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/marker"
	"adoagent/internal/publish"
	"adoagent/internal/review"
)

func TestWhenAReviewGoesOnFromTheLast(t *testing.T) {
	last := marker.Reviewed{Iteration: 1, Commit: "one", Limited: []string{"cut"}, Skipped: []string{"generated"}}
	first := azdo.Iteration{ID: 1, Source: "one", Base: "base"}
	want := &review.Earlier{Base: "base", Head: "one", Limited: []string{"cut", "generated"}}
	assert.Equal(t, want, earlierReview(last, []azdo.Iteration{first, {ID: 2}}))
	assert.Nil(t, earlierReview(last, []azdo.Iteration{first, {ID: 2, Rewritten: true}, {ID: 3}}), "after a force push")
	assert.Nil(t, earlierReview(last, []azdo.Iteration{{ID: 1, Source: "other"}}), "of another commit")
	last.Limited = make([]string, publish.MaxLimited)
	assert.Nil(t, earlierReview(last, []azdo.Iteration{first}), "with more unread files than the marker lists")
}

func TestWhichPullRequestsAreReviewedUnasked(t *testing.T) {
	draft := azdo.PullRequest{ID: 1, Status: azdo.Active, IsDraft: true}
	assert.Empty(t, SkipReason(draft, config.Review{}))
	assert.Contains(t, SkipReason(draft, config.Review{SkipDrafts: true}), "draft")
	assert.Contains(t, SkipReason(azdo.PullRequest{ID: 1, Status: azdo.Completed}, config.Review{}), "completed")
}
