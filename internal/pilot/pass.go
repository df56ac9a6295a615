package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/stages"
)

// queueState is how a pass leaves the queue.
type queueState struct {
	claimed int
	status  status
}

// pass sees to every claimed item, then starts what there is room for.
func (w *Worker) pass(ctx context.Context, startAny bool) (queue queueState, err error) {
	if err := w.connect(ctx); err != nil {
		return queue, err
	}
	began := time.Now()
	// Counted before the board is read, so that an item that ends meanwhile is not missed by both.
	here := w.runningItems()
	b, err := w.readBoard(ctx)
	if err != nil {
		return queue, err
	}
	if !w.passed {
		// Events that came before a restart are known only from the board.
		for _, id := range b.waiting {
			w.keepHint(id)
		}
		if id := w.Settings.WorkItems.ID; id != 0 && len(b.waiting) == 0 {
			if err := w.explainAbsence(ctx, id); err != nil {
				return queue, err
			}
		}
		w.passed = true
	}
	w.setbacks.keepOnly(b.waiting)
	w.followRuns(b)
	room, claims := w.settleAll(ctx, b.claimed, here)
	queue = queueState{len(b.claimed), claims}
	if err := w.startAll(ctx, b, room, startAny); err != nil {
		return queue, err
	}
	w.forgetHints(b, began)
	if w.setbacks.exist() {
		queue.status = statusFailing
	}
	return queue, nil
}

// followRuns learns from the board how the queued runs have fared. One that gives its item back has met
// a fault that is not the item's.
func (w *Worker) followRuns(b board) {
	for id := range w.queued {
		item := b.read[id]
		if claim, _ := claimOf(item); item.Tags.Has(tagInProgress) && claim.PullRequest == 0 {
			continue
		}
		delete(w.queued, id)
		if !item.Tags.Has(tagInProgress) && slices.Contains(b.waiting, id) {
			w.setBack(id, blameUnknown, errors.New("its run ended without a pull request: see that run's log"))
		} else {
			w.setbacks.clear()
		}
	}
}

func (w *Worker) explainAbsence(ctx context.Context, id int) error {
	item, err := w.Service.GetWorkItem(ctx, id)
	if err == nil {
		w.record(w.Issue(fmt.Errorf("work item %d does not wait for work: it is a %s in state %s with the tags %q; see pilotTag, workItemTypes, states and areaPath",
			id, item.Type, item.State, item.Tags)))
	}
	return err
}

// settleAll returns how many more items may start, and the worst status of a claim.
func (w *Worker) settleAll(ctx context.Context, claimed []azdo.WorkItem, here int) (room int, worst status) {
	settings := w.Settings.WorkItems
	holdingUp, inRuns := here, 0
	for _, item := range claimed {
		if w.isRunning(itemName(item.ID)) {
			continue
		}
		if w.inherits(item) {
			if _, err := w.start(ctx, item, w.inherits); err != nil {
				w.record(w.Failure(err))
			}
			continue
		}
		now, err := w.settle(ctx, item)
		if err != nil {
			w.record(w.jobFor(itemName(item.ID)).Issue(err))
			now.status = statusFailing
		}
		worst = max(worst, now.status)
		waitedFor := now.open != nil && settings.WaitForMerge && (settings.PullRequestTimeout == 0 || time.Since(now.open.Created) < settings.PullRequestTimeout)
		if now.working || waitedFor {
			holdingUp++
		}
		if now.inRun {
			inRuns++
		}
		if now.freed {
			w.hint(item.ID)
		}
		if now.open != nil && w.lasting {
			w.serve(ctx, *now.open)
		}
	}
	switch {
	case settings.Execution == config.Sequential:
		return 1 - holdingUp, worst
	case w.Settings.Service.PipelineID != 0:
		return settings.MaxConcurrent - inRuns, worst
	}
	return settings.MaxConcurrent - here, worst
}

func (w *Worker) startAll(ctx context.Context, b board, room int, startAny bool) error {
	for position, id := range b.waiting {
		if room <= 0 || w.isPostponed(everyItem) {
			break
		} else if w.isPostponed(id) || !startAny && !w.isHinted(id) {
			continue
		}
		item, err := b.item(ctx, w.Service, position)
		if err != nil {
			return err
		} else if !w.waits(item) {
			continue
		}
		result, err := w.start(ctx, item, w.waits)
		switch _, ofSetup := errors.AsType[stages.SetupError](err); {
		case isSignInRefused(err), errors.Is(err, stages.ErrNotReady), ctx.Err() != nil:
			return cmp.Or(err, context.Cause(ctx))
		case ofSetup:
			w.setBack(id, blameSetup, err)
		case isUnreachable(err):
			w.setBack(id, blameUnknown, err)
		case err != nil:
			// Permissions go by area, so items that cannot be saved must not hold up those behind them.
			w.record(w.jobFor(itemName(id)).Issue(err))
			w.postpone(id)
			w.setbacks.add(id)
		case result == begun, result == lost && w.Settings.WorkItems.Execution == config.Sequential:
			room--
		}
	}
	return nil
}

// serve carries out the AI: comments on an open pull request.
func (w *Worker) serve(ctx context.Context, pr azdo.PullRequest) {
	name := fmt.Sprint("PR-", pr.ID)
	if w.isRunning(name) || w.isPostponed(-pr.ID) || w.Settings.Agent.DryRun || w.CheckSignIn() != nil {
		return
	}
	w.spawn(name, func() {
		select {
		case w.serving <- struct{}{}:
			defer func() { <-w.serving }()
			if w.jobFor(name).Serve(ctx, pr).Result != host.Succeeded {
				w.postpone(-pr.ID)
			}
		case <-ctx.Done():
		}
	})
}
