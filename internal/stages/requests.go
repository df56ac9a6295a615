package stages

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"adoagent/internal/command"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// replyGrace is how long replies may go on after a cancellation, of the agent's 7.5 seconds.
const replyGrace = 4 * time.Second

// threadScan carries out the requests. It replies at once where there is no commit to wait for,
// since our own push can cancel this build, and returns the others.
func (j Job) threadScan(ctx context.Context, w work, shop workshop) (committed []command.Outcome, report Report) {
	end, skip := j.stage("Thread scan", w.noScan)
	defer end()
	if skip {
		return nil, report
	}
	for _, problem := range w.scan.Problems {
		report = report.And(j.Issue(problem))
	}
	for _, thread := range w.scan.Unfinished {
		if err := w.desk.Finish(ctx, thread); err != nil {
			report = report.And(j.Issue(err))
		}
	}
	committed, served := j.serveAll(ctx, w, shop, w.scan.Requests)
	return committed, report.And(served)
}

func (j Job) serveAll(ctx context.Context, w work, shop workshop, requests []command.Request) (committed []command.Outcome, report Report) {
	rewritten := sync.OnceValues(func() (map[marker.Origin]edit.Change, error) {
		oldest := slices.MinFunc(requests, func(a, b command.Request) int { return a.Comment.Published.Compare(b.Comment.Published) })
		return j.rewrittenCommits(ctx, w.desk.PullRequest.ID, oldest.Comment.Published, shop.branch)
	})
	for _, request := range requests {
		if request.OnlyIfLanded {
			if _, landed := shop.branch.Landed(ctx, w.desk.Origin(request)); !landed {
				continue
			}
		}
		outcome, stillWaits, err := j.serve(ctx, w, shop, request, rewritten)
		switch {
		case ctx.Err() != nil:
			return committed, report
		case err != nil:
			report = report.And(j.Issue(err))
		case !stillWaits:
			j.Host.Infof("The request in thread %d was answered or withdrawn meanwhile.", request.Thread.ID)
		case outcome.Change.Commit != "" && !outcome.Recovered:
			committed = append(committed, outcome)
		default:
			report = report.And(j.answer(ctx, w, outcome))
		}
	}
	return committed, report
}

func (j Job) serve(ctx context.Context, w work, shop workshop, request command.Request, rewritten func() (map[marker.Origin]edit.Change, error)) (outcome command.Outcome, stillWaits bool, err error) {
	if request.Refusal == nil {
		if request, stillWaits, err = w.desk.Refresh(ctx, request); err != nil || !stillWaits {
			return outcome, false, err
		}
	}
	if request.Refusal == nil {
		j.Host.Infof("Thread %d, from %s: %s", request.Thread.ID, request.Comment.Author.DisplayName, safetext.Line(j.Host.Secrets.Clean(request.Text), 200))
		if _, landed := shop.branch.Landed(ctx, w.desk.Origin(request)); !landed {
			earlier, err := rewritten()
			if change, found := earlier[w.desk.Origin(request)]; found || err != nil {
				return command.Outcome{Request: request, Change: change, Recovered: true}, found, err
			}
		}
		material, err := w.desk.Context(ctx, request)
		if err != nil {
			return outcome, false, err
		}
		outcome = j.carryOut(ctx, shop, edit.Request{
			Origin: w.desk.Origin(request), Subject: j.subject(w.desk.PullRequest.ID), Context: material, Text: request.Text,
		})
	}
	outcome.Request = request
	return outcome, true, nil
}

// answer posts a reply, and says what the outcome means for the build.
func (j Job) answer(ctx context.Context, w work, outcome command.Outcome) (report Report) {
	request := outcome.Request
	switch {
	case request.LookupFailed:
		report = j.issuef("the request in thread %d was not carried out: %w", request.Thread.ID, request.Refusal)
	case request.Refusal != nil:
		j.Host.Warn(fmt.Errorf("the request in thread %d was not carried out: %w", request.Thread.ID, request.Refusal))
	case outcome.Err != nil:
		report = j.issuef("the request in thread %d failed: %w", request.Thread.ID, outcome.Err)
	default:
		repositoryURL := w.desk.PullRequest.Repository.URL
		if w.desk.DryRun && !outcome.Recovered {
			repositoryURL = ""
		}
		heading := fmt.Sprintf("### Thread %d: %s\n\n", request.Thread.ID, safetext.Cell(j.Host.Secrets.Clean(request.Text), 100))
		report = Report{Handled: 1, Sections: []string{heading + command.Report(outcome.Change, repositoryURL)}}
	}
	if err := w.desk.Reply(ctx, outcome); err != nil {
		report = report.And(j.Issue(err))
	}
	return report
}

func (j Job) reply(ctx context.Context, w work, committed []command.Outcome, d delivery) (report Report) {
	reason := skipUnless(len(committed) > 0, "no reply waits for a commit")
	if d.err != nil && ctx.Err() != nil {
		reason = "the run was cancelled"
	}
	end, skip := j.stage("Reply", reason)
	defer end()
	if skip {
		return report
	}
	lingering, stop := Linger(ctx, replyGrace)
	defer stop()
	for _, outcome := range committed {
		if change, delivered := d.pushed.Changes[outcome.Change.Origin]; delivered {
			outcome.Change = change
		} else {
			outcome.Err = d.causeFor(outcome.Change.Origin)
		}
		report = report.And(j.answer(lingering, w, outcome))
	}
	return report
}
