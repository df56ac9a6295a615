package request

import (
	"context"
	"slices"

	"adoagent/internal/command"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/prreview"
	"adoagent/internal/trust"
)

// AutoFixes picks the findings of a review to hand to the agent unasked, each once. It opens the session if there
// are any.
func (r *Runner) AutoFixes(ctx context.Context, review prreview.Result) ([]Request, error) {
	t := r.Threads
	if t.PullRequest.FromFork || t.Repo.Settings.Agent.DryRun {
		return nil, nil
	}
	requests := untriedFindings(review, t.Repo.Settings.Review.AutoFixSeverity)
	if len(requests) == 0 {
		return nil, nil
	}
	if allowed, err := t.Repo.Trust.MayAsk(ctx, t.PullRequest.Author); !allowed {
		t.Repo.Log.Infof("Findings are not fixed unasked, since the pull request's author may not ask.")
		return nil, err
	}
	last, err := t.Repo.Client.GetCommit(ctx, review.Commit)
	if err != nil {
		return nil, err
	}
	// A fix that brings a new finding, whose fix brings another, would never end.
	origin, _ := marker.ReadMessage(last.Message)
	if origin.IsUnasked() {
		t.Repo.Log.Infof("The last commit is an automatic fix, so no more follow until someone pushes.")
	} else if t.PullRequest.Approved {
		t.Repo.Log.Infof("Findings are not fixed unasked, since someone has approved the pull request.")
	}
	branch, err := r.Session.Open(ctx)
	if err != nil {
		return nil, err
	}
	r.rewritten = nil // A finding may be older than the requests.
	for i := range requests {
		requests[i].OnlyIfLanded = requests[i].OnlyIfLanded || origin.IsUnasked() || t.PullRequest.Approved
	}
	return slices.DeleteFunc(requests, func(request Request) bool {
		_, landed := branch.Landed(ctx, t.origin(request))
		return request.OnlyIfLanded && !landed
	}), nil
}

// untriedFindings makes a request of each finding that has not been tried, and in whose thread nobody has made one.
func untriedFindings(review prreview.Result, threshold config.Severity) (requests []Request) {
	isRequestOrReply := func(c trust.Comment) bool {
		_, isRequest := command.Parse(c.Text)
		return isRequest || c.Marker != nil && (c.Marker.Reply != nil || c.Marker.Addressed != nil)
	}
	for _, record := range review.After.Records {
		thread := review.After.Threads.Find(record.ID.Thread)
		if !record.HasThread() || record.Adopted || !record.Severity.Reaches(threshold) ||
			slices.ContainsFunc(thread.Read, isRequestOrReply) {
			continue
		}
		// One that this review closed may have been fixed by a run that died before its reply.
		wasOpen := func(before finding.Record) bool { return before.ID == record.ID && before.State() == finding.Open }
		if isOpen := record.State() == finding.Open; isOpen || slices.ContainsFunc(review.Before.Records, wasOpen) {
			requests = append(requests, Request{
				Kind: changeKind(), Thread: thread.Thread, Comment: thread.Read[0].Comment,
				Call: command.Call{Text: fixText(thread.Thread)}, Unasked: true, OnlyIfLanded: !isOpen,
			})
		}
	}
	return requests
}
