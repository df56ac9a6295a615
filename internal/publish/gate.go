package publish

import (
	"cmp"
	"context"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

// gateOf is the gate over some findings, and the summary that was written with them.
func gateOf(records []finding.Tracked, summary marker.Summary, threshold config.Severity) finding.Gate {
	gate := finding.Gate{Blockers: finding.Blockers(records, threshold), Failed: summary.Notice}
	if last := summary.Last; last != nil {
		gate.Limited, gate.CalledGenerated = len(last.Limited) > 0, last.CalledGenerated
	}
	return gate
}

// sharedGate is the gate of the other reviewers that post the same status. The findings of one that has not yet
// reviewed this push still stand; how its last review went does not.
func (t Threads) sharedGate(r Reviewer, iteration int) (gate finding.Gate) {
	for _, other := range t.others(r) {
		if other.Settings.ReviewerID != r.Settings.ReviewerID || other.Settings.GateSeverity.Rank() < 0 {
			continue
		}
		posted := t.By(other)
		if posted.Summary.Iteration != iteration {
			posted.Summary = marker.Summary{}
		}
		gate = gate.And(gateOf(finding.InPlace(posted.Records), posted.Summary, other.Settings.GateSeverity))
	}
	return gate
}

// Status posts a reviewer's gate, if gateSeverity is set.
type Status struct {
	Client      *azdo.Client
	PullRequest int
	Reviewer    Reviewer
}

// Hold keeps an earlier push's success from standing while this one is reviewed.
func (s Status) Hold(ctx context.Context, iteration int) error {
	return s.post(ctx, iteration, finding.Verdict{State: "pending", Description: "The AI review is running."})
}

// Fail settles the gate of a review that ended before it had a verdict. The iteration is zero if it is not known.
func (s Status) Fail(ctx context.Context, iteration int) error {
	return s.post(ctx, iteration, finding.Gate{Failed: true}.Verdict())
}

// settle posts the worst of the verdicts of the reviewers that share the status.
func (s Status) settle(ctx context.Context, threads Threads, iteration int, own finding.Gate) error {
	return s.post(ctx, iteration, own.And(threads.sharedGate(s.Reviewer, iteration)).Verdict())
}

func (s Status) post(ctx context.Context, iteration int, verdict finding.Verdict) error {
	settings := s.Reviewer.Settings
	if settings.GateSeverity.Rank() < 0 {
		return nil
	}
	return s.Client.SetStatus(ctx, s.PullRequest, azdo.PullRequestStatus{
		Name: cmp.Or(settings.ReviewerID, "review"), State: verdict.State, Description: verdict.Description,
		Iteration: iteration,
	})
}
