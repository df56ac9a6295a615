package pilot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/stages"
)

// refusalMemory is how long a refused item that has not changed is passed over without a request.
const refusalMemory = time.Hour

type refusal struct {
	rev  int
	when time.Time
}

// started is what came of trying to start an item.
type started int

const (
	passedOver started = iota
	begun
	// lost means that another worker took the item.
	lost
)

// start claims an item whose tagger may ask, and sets the work going.
func (w *Worker) start(ctx context.Context, item azdo.WorkItem, available func(azdo.WorkItem) bool) (started, error) {
	if earlier := w.refused[item.ID]; earlier.rev == item.Rev && time.Since(earlier.when) < refusalMemory {
		return passedOver, nil
	}
	job := w.jobFor(itemName(item.ID))
	a, err := w.readAsking(ctx, item.ID)
	if err != nil {
		return passedOver, err
	} else if a.tagged.Rev == 0 {
		// The tag was renamed, or the history is behind.
		a.tagged.By.DisplayName = "someone whom the item's history does not name"
		return passedOver, w.refuse(ctx, job, item, a)
	}
	if allowed, err := job.Trust.MayAsk(ctx, a.tagged.By); err != nil {
		return passedOver, fmt.Errorf("%w. People in allowed_users need no look-up", err)
	} else if !allowed {
		return passedOver, w.refuse(ctx, job, item, a)
	}
	if w.Settings.Agent.DryRun {
		job.Host.Infof("Dry run: would start %q.", item.Title)
		return begun, nil
	}
	claim, comment := w.newClaim(), ""
	claim.Queued = w.Settings.Service.PipelineID != 0
	if !claim.Queued {
		if err := w.CheckSignIn(); err != nil {
			return passedOver, fmt.Errorf("%w: %w", stages.ErrNotReady, err)
		}
	}
	if !a.noted("started") {
		comment = w.note("started", a.attempt.Rev, "Work on this item has started.")
	}
	// A save since the history was read could be a new tagger's, so that must be judged afresh.
	rev := item.Rev
	item, won, err := w.take(ctx, item, claim, comment, func(now azdo.WorkItem) bool { return now.Rev == rev && available(now) })
	switch {
	case err != nil:
		return passedOver, err
	case !won:
		w.wakeUp()
		return lost, nil
	case claim.Queued:
		return begun, w.queue(ctx, job, item, claim)
	}
	job.Host.Infof("Claimed %q.", item.Title)
	process := w.process
	w.spawn(itemName(item.ID), func() { w.work(ctx, assignment{job, item, claim, a, process}) })
	return begun, nil
}

func (w *Worker) refuse(ctx context.Context, job stages.Job, item azdo.WorkItem, a asking) (err error) {
	text := fmt.Sprintf("This item was not started: its tag was added by %s. Work is started by people who have pushed a branch of %s in the last year, "+
		"and those in allowed_users (in a pipeline, allowedUsers). One of them can take the tag off and add it again.", a.tagged.By.DisplayName, w.repository.Name)
	job.Host.Warn(errors.New(text))
	if rev := item.Rev; !a.noted("refused") && !w.Settings.Agent.DryRun {
		_, err = w.Service.UpdateWorkItem(ctx, item, func(now azdo.WorkItem) *azdo.ItemPatch {
			if now.Rev != rev {
				return nil
			}
			return &azdo.ItemPatch{CommentHTML: w.note("refused", a.attempt.Rev, text)}
		})
		// Whether that save was ours is for the next pass to see.
		return err
	}
	w.refused[item.ID] = refusal{item.Rev, time.Now()}
	return nil
}

// queue hands a claimed item to a run of the pipeline, which inherits the claim.
func (w *Worker) queue(ctx context.Context, job stages.Job, item azdo.WorkItem, claim marker.Claim) error {
	run, err := w.Service.QueueRun(ctx, w.Settings.Service.PipelineID, item.ID)
	if err != nil {
		return stages.SetupError{Err: errors.Join(err, w.end(ctx, item, azdo.ItemPatch{}, heldBy(claim.Owner)))}
	}
	w.queued[item.ID] = true
	job.Host.Infof("Queued run %d.", run)
	w.postpone(item.ID) // In case the run gives the item back.
	err = w.amend(ctx, item.ID, claim.Owner, func(now azdo.WorkItem, claim marker.Claim) *azdo.ItemPatch {
		if claim.Run == run {
			return nil
		}
		claim.Run = run
		return w.withClaim(now, claim)
	})
	if errors.Is(err, errClaimLost) {
		return nil // The run was quicker.
	}
	return err
}

// inherits reports whether the item was claimed for this very run.
func (w *Worker) inherits(item azdo.WorkItem) bool {
	claim, _ := claimOf(item)
	return item.ID == w.Settings.WorkItems.ID && item.Tags.Has(tagInProgress) && item.Tags.Has(w.Settings.WorkItems.Tag) &&
		claim.Queued && (claim.Run == 0 || claim.Run == w.runID) && claim.Installation == w.installation()
}
