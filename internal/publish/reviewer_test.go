package publish

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

func summaries(markers ...marker.Summary) (threads Threads) {
	for i, summary := range markers {
		comment := trust.Comment{Marker: &marker.Marker{Summary: &summary}}
		threads = append(threads, Thread{Thread: azdo.Thread{ID: i + 1}, Read: []trust.Comment{comment}})
	}
	return threads
}

func TestAStepIsKnownAgain(t *testing.T) {
	threads := summaries(
		marker.Summary{Reviewer: "job/task1", Step: marker.Step{Name: "job/task2", Setup: "moved"}},
		marker.Summary{Reviewer: "old/task"},
	)
	for step, want := range map[marker.Step]string{
		{Name: "job/task2", Setup: "moved"}:   "job/task1",
		{Name: "job/task3", Setup: "moved"}:   "job/task1",
		{Name: "job/task2", Setup: "changed"}: "job/task1",
		{Name: "job/task1", Setup: "new"}:     "job/task1#new",
		{Name: "other/task", Setup: "moved"}:  "other/task",
		{Name: "old/task", Setup: "any"}:      "old/task",
		{Name: "old/task1", Setup: "any"}:     "old/task",
		{Name: "old/task2", Setup: "any"}:     "old/task2",
	} {
		assert.Equal(t, want, threads.Recognise(step, config.Review{}).ID, step)
	}
	named := threads.Recognise(marker.Step{Name: "job/task3", Setup: "moved"}, config.Review{ReviewerID: "job/task3"})
	assert.Equal(t, "job/task3", named.ID, "a name that the user chose is never renumbered")
}

func TestWhatAnotherReviewerAddsToASharedGate(t *testing.T) {
	shared, high := marker.Scope{Gate: "high"}, []marker.Entry{{Severity: "high"}}
	for name, c := range map[string]struct {
		other marker.Summary
		want  finding.Gate
	}{
		"a finding of an earlier push": {marker.Summary{Iteration: 1, Scope: shared, Entries: high}, finding.Gate{Blockers: 1}},
		"a failure on this push":       {marker.Summary{Iteration: 2, Scope: shared, Notice: true}, finding.Gate{Failed: true}},
		"a failure on an earlier push": {marker.Summary{Iteration: 1, Scope: shared, Notice: true}, finding.Gate{}},
		"no gate":                      {marker.Summary{Iteration: 2, Scope: marker.Scope{Gate: "off"}, Entries: high}, finding.Gate{}},
		"a gate of its own": {marker.Summary{Iteration: 2, Scope: marker.Scope{Name: "n", Gate: "high"},
			Entries: high}, finding.Gate{}},
	} {
		c.other.Reviewer = "other"
		assert.Equal(t, c.want, summaries(c.other).sharedGate(Reviewer{ID: "own"}, 2), name)
	}
}

func TestTheSummarysThreadFollowsItWithoutFightingPeople(t *testing.T) {
	open, empty := marker.Summary{}, marker.Summary{Clear: true}
	for name, c := range map[string]struct {
		status      azdo.ThreadStatus
		comments    int
		before, now marker.Summary
		want        azdo.ThreadStatus
	}{
		"the last finding went":  {"active", 2, open, empty, "closed"},
		"a first finding came":   {"closed", 1, empty, open, "active"},
		"a person closed it":     {"closed", 1, open, open, "closed"},
		"a person talks in it":   {"active", 2, empty, empty, "active"},
		"dismissed, and a new":   {"wontFix", 1, empty, marker.Summary{Entries: []marker.Entry{{}}}, "active"},
		"dismissed, and no more": {"wontFix", 1, open, empty, "wontFix"},
	} {
		thread := Thread{Thread: azdo.Thread{ID: 1, Status: c.status}, Read: make([]trust.Comment, c.comments)}
		assert.Equal(t, c.want, summaryStatus(thread, c.before, c.now, azdo.ThreadActive), name)
	}
}
