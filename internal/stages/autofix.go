package stages

import (
	"context"
	"slices"

	"adoagent/internal/command"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/proc"
)

// autoFix opens the workshop if no request has, and returns it.
func (j Job) autoFix(ctx context.Context, w work, r reviewed, shop workshop, env proc.Env) (workshop, []command.Outcome, Report) {
	requests, err := j.autoFixes(ctx, w, r)
	if err == nil && len(requests) > 0 && shop.branch == nil {
		shop, err = j.openWorkshop(ctx, w, env, true)
	}
	if err != nil {
		return shop, nil, j.issuef("fix the findings: %w", err)
	} else if len(requests) == 0 {
		return shop, nil, Report{}
	}
	defer j.Host.Group("Fix findings")()
	committed, report := j.serveAll(ctx, w, shop, requests)
	return shop, committed, report
}

// autoFixes picks the findings to hand to the agent unasked, each once.
func (j Job) autoFixes(ctx context.Context, w work, r reviewed) (requests []command.Request, err error) {
	pr, threshold := w.desk.PullRequest, j.Settings.Review.AutoFixSeverity
	if pr.FromFork || j.Settings.Agent.DryRun {
		return nil, nil
	}
	for _, record := range r.after.Records {
		if record.InSummary() || record.Adopted || !record.Severity.Reaches(threshold) {
			continue
		}
		thread := r.after.Threads.Find(record.ID.Thread)
		request, untried := command.FixRequest(thread.Thread, thread.Read)
		if !untried {
			continue
		}
		// One that this review closed may have been fixed by a run that died before its reply.
		stood := slices.ContainsFunc(r.before.Records, func(b finding.Record) bool { return b.ID == record.ID && b.State() == finding.Open })
		request.OnlyIfLanded = record.State() != finding.Open
		if !request.OnlyIfLanded || stood {
			requests = append(requests, request)
		}
	}
	if len(requests) == 0 {
		return nil, nil
	}
	if allowed, err := j.Trust.MayAsk(ctx, pr.Author); !allowed {
		j.Host.Infof("Findings are not fixed unasked, since the pull request's author may not ask.")
		return nil, err
	}
	// A fix that brings a new finding, whose fix brings another, would never end.
	commit, err := j.Service.GetCommit(ctx, r.commit)
	if err != nil {
		return nil, err
	}
	if origin, _ := marker.ReadMessage(commit.Message); origin.IsAutoFix() {
		j.Host.Infof("The last commit is an automatic fix, so no more follow until someone pushes.")
		for i := range requests {
			requests[i].OnlyIfLanded = true
		}
	}
	return requests, nil
}
