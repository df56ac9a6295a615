package pilot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
	"adoagent/internal/stages"
)

// releaseGrace is how long a worker that is told to stop may take to free its item.
const releaseGrace = 4 * time.Second

// assignment is an item that this worker holds.
type assignment struct {
	// job logs under the item's name.
	job    stages.Job
	item   azdo.WorkItem
	claim  marker.Claim
	asking asking
	// process is a copy, since passes read it anew while the work goes on.
	process process
}

// work takes a claimed item to its pull request, or ends the claim.
func (w *Worker) work(ctx context.Context, a assignment) {
	leased, stop := w.keepLease(ctx, a)
	pr, err := w.develop(leased, a)
	if err != nil && leased.Err() != nil {
		err = context.Cause(leased)
	}
	stop()
	if err != nil {
		w.giveUp(ctx, a, err)
		return
	}
	w.setbacks.clear()
	a.job.Host.Infof("Pull request %d is %s.", pr.ID, pr.Status)
	section := fmt.Sprintf("Work item %d: [pull request %d](%s).", a.item.ID, pr.ID, pr.URL())
	w.record(stages.Report{Handled: 1, Sections: []string{section}})
	// From here on the pull request holds the item, and any worker can finish the rest.
	if err := w.announce(ctx, a.process, a.item, a.claim.Owner, pr); err != nil && !errors.Is(err, errClaimLost) {
		w.record(a.job.Issue(err))
	}
}

// giveUp ends the claim on an item that gets no pull request. Only a fault of its own fails the item.
func (w *Worker) giveUp(ctx context.Context, a assignment, cause error) {
	lingering, cancel := stages.Linger(ctx, releaseGrace)
	defer cancel()
	if blameFor(cause) == blameItem {
		// An item that nobody asks for any more has not failed.
		if err := a.process.confirm(lingering, w.Service, a.item.ID, a.claim.Owner); errors.Is(err, errWithdrawn) {
			cause = err
		}
	}
	var patch azdo.ItemPatch
	switch whose := blameFor(cause); {
	case errors.Is(cause, errClaimLost):
		w.record(a.job.Issue(cause))
		return
	case errors.Is(cause, errWithdrawn):
		text := fmt.Sprintf("Work stopped without a pull request, since %v.", cause)
		a.job.Host.Print(text)
		patch.CommentHTML = w.note("withdrawn", a.asking.attempt.Rev, text)
	case ctx.Err() != nil:
		w.record(a.job.Issue(cause))
	case whose == blameItem:
		w.setbacks.clear()
		w.record(a.job.Issue(cause))
		text := fmt.Sprintf("This item failed: %v\n\nTake off the tag %s to ask for a new attempt.", cause, tagFailed)
		patch.AddTags, patch.CommentHTML = azdo.Tags{tagFailed}, w.note("failed", a.asking.attempt.Rev, text)
	default:
		w.setBack(a.item.ID, whose, cause)
	}
	if err := w.end(lingering, a.item, patch, heldBy(a.claim.Owner)); err != nil {
		w.record(a.job.Issue(fmt.Errorf("give up the claim, which is freed once it is stale: %w", err)))
	}
}

func (w *Worker) develop(ctx context.Context, a assignment) (azdo.PullRequest, error) {
	// An item can be closed while its run waits for an agent.
	if err := a.process.withdrawal(a.item); err != nil {
		return azdo.PullRequest{}, err
	}
	id := a.item.ID
	earlier, err := w.Service.PullRequests(ctx, azdo.Search{Source: branchOf(id), Target: w.target, Ended: true})
	if pr, found := a.asking.pullRequest(earlier); found || err != nil {
		return pr, err
	}
	if a.item.LongFields, err = w.Service.LongFields(ctx); err != nil {
		return azdo.PullRequest{}, err
	}
	item, err := a.asking.vouched(ctx, a.job.Trust, a.item)
	if err != nil {
		return azdo.PullRequest{}, err
	}
	discussion, err := w.discussion(ctx, a.job.Trust, id, a.asking.tagged.When)
	if err != nil {
		return azdo.PullRequest{}, err
	}
	unread := attachments(item)
	confirm := func(ctx context.Context) error { return a.process.confirm(ctx, w.Service, id, a.claim.Owner) }
	task := stages.Assignment{
		Repository: w.repository, Item: id, Attempt: a.asking.attempt.Rev, Branch: branchOf(id), Target: w.target, Text: requestText(item, discussion),
		BeforePush: confirm,
	}
	if unread != "" {
		task.Context = safetext.Tagged("attachments", unread)
	}
	if len(earlier) > 0 && earlier[0].Status == azdo.Completed {
		task.Merged = earlier[0].SourceCommit
	}
	change, err := a.job.Develop(ctx, task)
	if err != nil {
		return azdo.PullRequest{}, err
	} else if change.Commit == "" {
		said := strings.TrimSpace(change.Notes() + "\n\nThe model said:\n" + change.Answer)
		return azdo.PullRequest{}, stages.ItemError{Err: fmt.Errorf("no file was changed. %s", said)}
	}
	if err := confirm(ctx); err != nil {
		return azdo.PullRequest{}, err
	}
	mask := w.Host.Secrets.Mask
	return w.Service.CreatePullRequest(ctx, azdo.NewPullRequest{
		Source: task.Branch, Target: task.Target, WorkItem: id,
		Title:       safetext.Line(itemName(id)+": "+safetext.Commit(w.Host.Secrets.Clean(item.Title)), azdo.MaxTitle),
		Description: description(id, change.Answer, mask(change.Notes()), mask(unread)),
	})
}
