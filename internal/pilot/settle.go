package pilot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// announceGrace is how long a pull request is left for the worker that opened it to announce.
const announceGrace = time.Minute

// standing is where a claimed item is after a pass has seen to it.
type standing struct {
	// working is set while a worker or a run has the item; inRun if that is a run.
	working, inRun bool
	// open is its pull request, if that is active.
	open *azdo.PullRequest
	// freed is set when the item waits again.
	freed bool
	// status is what the claim means for the health of the queue.
	status status
}

// settle moves a claimed item on, if its pull request or its worker has ended.
func (w *Worker) settle(ctx context.Context, item azdo.WorkItem) (standing, error) {
	claim, links := claimOf(item)
	if len(links) > 0 && claim.Installation != w.installation() || len(links) == 0 && !item.Tags.Has(w.Settings.WorkItems.Tag) {
		return standing{}, nil // It is another installation's.
	}
	busy := standing{working: claim.PullRequest == 0, inRun: claim.PullRequest == 0 && claim.Run != 0 || claim.Queued}
	pr, found, err := w.pullRequestOf(ctx, item, claim)
	switch {
	case err != nil:
		return standing{working: true, inRun: busy.inRun}, err
	case !found:
		return w.freeIfDead(ctx, item, claim, busy)
	case pr.Status != azdo.Active:
		return standing{}, w.finish(ctx, item, claim, pr)
	case w.Settings.Agent.DryRun:
	case claim.PullRequest == 0 && time.Since(pr.Created) > min(announceGrace, w.Settings.WorkItems.StaleAfter):
		if err = w.announce(ctx, w.process, item, claim.Owner, pr); errors.Is(err, errClaimLost) {
			err = nil
		}
	case pr.HasConflicts:
		err = w.remark(ctx, pr, "conflicts", "This pull request conflicts with its target branch. Resolve that, or abandon it and take the tag `"+tagFailed+"` off the work item for a new attempt.")
	}
	return standing{open: &pr}, err
}

func (w *Worker) pullRequestOf(ctx context.Context, item azdo.WorkItem, claim marker.Claim) (azdo.PullRequest, bool, error) {
	if claim.PullRequest != 0 {
		// Anyone who can edit the item can edit the claim.
		if pr, err := w.Service.GetPullRequest(ctx, claim.PullRequest); pr.SourceBranch == branchOf(item.ID) || err != nil && azdo.Status(err) != http.StatusNotFound {
			return pr, err == nil, err
		}
	}
	all, err := w.Service.PullRequests(ctx, azdo.Search{Source: branchOf(item.ID), Target: w.target, Ended: true})
	if err != nil || len(all) == 0 {
		return azdo.PullRequest{}, false, err
	}
	a, err := w.readAsking(ctx, item.ID)
	pr, found := a.pullRequest(all)
	return pr, found, err
}

// announce does what follows the opening of a pull request. Each step can be repeated, and the
// last one records that all are done. An item that was withdrawn meanwhile is released instead.
func (w *Worker) announce(ctx context.Context, p process, item azdo.WorkItem, owner string, pr azdo.PullRequest) error {
	text := fmt.Sprintf("Pull request %d is open: %s", pr.ID, pr.URL())
	if pr.Status == azdo.Active {
		if err := w.remark(ctx, pr, "opened", fmt.Sprintf("Opened for work item #%d, which is done when this merges. To ask for a change, start a comment with `AI:`.", item.ID)); err != nil {
			return err
		}
		// Never for a pull request that someone who may not ask opened from the branch.
		believed, err := w.policy().Believes(ctx, pr.Author)
		if err == nil {
			err = p.confirm(ctx, w.Service, item.ID, owner)
		}
		if errors.Is(err, errWithdrawn) {
			text = fmt.Sprintf("Work stopped, since %v. Pull request %d is left for you to complete or abandon.", err, pr.ID)
			w.Host.For(itemName(item.ID)).Print(text)
			return w.end(ctx, item, azdo.ItemPatch{CommentHTML: w.note("withdrawn", pr.ID, text)}, heldBy(owner))
		} else if err != nil {
			return err
		}
		if believed && w.Settings.WorkItems.AutoMerge {
			if err := w.Service.SetAutoComplete(ctx, pr.ID); isUnreachable(err) || isSignInRefused(err) {
				return err
			} else if err != nil {
				w.record(w.Issue(err))
				text += "\nAuto-complete could not be set: " + err.Error()
			}
		}
	}
	return w.amend(ctx, item.ID, owner, func(now azdo.WorkItem, claim marker.Claim) *azdo.ItemPatch {
		if claim.PullRequest == pr.ID {
			return nil
		}
		if claim.Owner == "" {
			claim = w.newClaim()
		}
		claim.PullRequest, claim.Queued = pr.ID, false
		patch := w.withClaim(now, claim)
		patch.CommentHTML = w.note("opened", pr.ID, text)
		// The service drops a link that it cannot make when the pull request is created.
		if link := azdo.PullRequestLink(pr); !slices.ContainsFunc(now.Links, func(l azdo.Link) bool { return strings.EqualFold(l.URL, link.URL) }) {
			patch.AddLinks = append(patch.AddLinks, link)
		}
		return patch
	})
}

// remark says something on a pull request once. The thread is closed, so that it holds up no merge.
func (w *Worker) remark(ctx context.Context, pr azdo.PullRequest, kind, text string) error {
	threads, err := w.Service.Threads(ctx, pr.ID)
	if err != nil {
		return err
	}
	policy := w.policy()
	for _, thread := range threads {
		if comments, err := policy.Read(ctx, thread); err != nil {
			return err
		} else if m := comments[0].Marker; m != nil && m.Note != nil && m.Note.Kind == kind {
			return nil
		}
	}
	_, err = w.Service.CreateThread(ctx, pr.ID, azdo.NewThread{Text: marker.Marker{Note: &marker.Note{Kind: kind}}.Stamp(text), Status: azdo.ThreadClosed})
	return err
}

func (w *Worker) finish(ctx context.Context, item azdo.WorkItem, claim marker.Claim, pr azdo.PullRequest) error {
	w.Host.For(itemName(item.ID)).Infof("Pull request %d is %s.", pr.ID, pr.Status)
	if w.Settings.Agent.DryRun {
		return nil
	}
	settings := w.Settings.WorkItems
	if pr.Status != azdo.Completed {
		text := fmt.Sprintf("Pull request %d was abandoned. Take off the tag %s to ask for a new attempt.", pr.ID, tagFailed)
		return w.end(ctx, item, azdo.ItemPatch{AddTags: azdo.Tags{tagFailed}, CommentHTML: w.note("abandoned", pr.ID, text)}, heldBy(claim.Owner))
	}
	text := fmt.Sprintf("Pull request %d has merged: %s", pr.ID, pr.URL())
	patch := azdo.ItemPatch{AddTags: azdo.Tags{tagDone}, RemoveTags: azdo.Tags{settings.Tag}, State: settings.DoneState, CommentHTML: w.note("merged", pr.ID, text)}
	err := w.end(ctx, item, patch, heldBy(claim.Owner))
	if azdo.Status(err) == http.StatusBadRequest && patch.State != "" {
		problem := fmt.Errorf("a %s cannot be moved to %s, so check done_state: %w", item.Type, safetext.Code(patch.State), err)
		w.record(w.Issue(problem))
		patch.State, patch.CommentHTML = "", w.note("merged", pr.ID, text+"\nIts state was left, since "+problem.Error())
		err = w.end(ctx, item, patch, heldBy(claim.Owner))
	}
	return err
}

// freeIfDead frees an item without a pull request whose run or service has ended, or whose lease has lapsed.
func (w *Worker) freeIfDead(ctx context.Context, item azdo.WorkItem, claim marker.Claim, busy standing) (standing, error) {
	settings, reason := w.Settings.WorkItems, ""
	if claim.Run != 0 && claim.Run != w.runID {
		// Where the run cannot be read, the lease decides.
		if result, err := w.Service.RunResult(ctx, claim.Run); azdo.IsOutage(err) || err == nil && result == "" {
			return busy, err
		} else if err == nil {
			reason = fmt.Sprintf("Run %d ended (%s) without a pull request.", claim.Run, result)
			w.postpone(item.ID)
		}
	}
	worker := unknown
	if claim.Run == 0 { // A run goes on without the service that queued it.
		worker = w.Folder.lifeOf(claim.Owner)
	}
	if worker == dead {
		reason = "The service that held this item stopped without releasing it."
	}
	if reason == "" && settings.CleanStale && time.Since(item.Changed) > settings.StaleAfter {
		reason = fmt.Sprintf("The claim on this item is stale: nobody has worked on it for %s.", settings.StaleAfter)
	}
	if reason == "" {
		if worker != alive {
			busy.status = unseenWorker(time.Since(item.Changed), settings.Execution == config.Sequential)
		}
		return busy, nil
	}
	w.Host.For(itemName(item.ID)).Print(reason)
	if w.Settings.Agent.DryRun {
		return standing{}, nil
	}
	if worker == dead {
		if err := w.Folder.RemoveDead(); err != nil {
			w.Host.Warn(err)
		}
	}
	// Any change since it was read may be a sign of life.
	unchanged := func(now azdo.WorkItem) bool { return now.Rev == item.Rev }
	err := w.end(ctx, item, azdo.ItemPatch{CommentHTML: w.note("freed", item.Rev, reason+" It is free for the next worker.")}, unchanged)
	return standing{freed: err == nil, working: err != nil}, err
}
