package stages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/trust"
	"adoagent/internal/workspace"
)

func TestWhatEachScopeLeavesToDo(t *testing.T) {
	pr := azdo.PullRequest{ID: 1, Status: azdo.Active}
	threads := []azdo.Thread{
		{ID: 1, Status: azdo.ThreadActive, Comments: []azdo.Comment{{ID: 1, Text: "AI: add a test"}}},
		{ID: 2, Status: azdo.ThreadActive, Comments: []azdo.Comment{{ID: 1, Text: "AI: review"}}},
	}
	repo := workspace.Repository{Trust: trust.New(nil, []string{"*"})}
	repo.Settings.Review.Enabled = true
	for scope, want := range map[Scope]struct {
		requests       int
		edits, standIn bool
	}{Everything: {2, true, false}, RequestsOnly: {2, true, true}, ReviewOnly: {1, false, false}} {
		w := work{repo: repo, target: Target{PullRequestID: pr.ID, Scope: scope}}.on(t.Context(), pr, threads)
		assert.Len(t, w.scan.Requests, want.requests, scope)
		assert.Equal(t, want.edits, w.scan.HasEdits(), scope)
		assert.Equal(t, want.standIn, w.newRunner(nil).Review.Options.StandIn, scope)
	}

	pr.Status = azdo.Completed
	w := work{repo: repo}.on(t.Context(), pr, threads)
	assert.Equal(t, "pull request 1 is completed", w.noPrompt)
	assert.True(t, w.scan.Empty())
}
