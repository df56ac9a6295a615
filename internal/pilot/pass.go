package pilot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/report"
	"adoagent/internal/stages"
	"adoagent/internal/workspace"
)

// queueState is how a pass leaves the queue.
type queueState struct {
	claimed int
	status  status
}

// pass sees to every claimed item, then starts what there is room for. Without startAny it starts only the items
// that a webhook has named.
func (w *Worker) pass(ctx context.Context, startAny bool) (queue queueState, err error) {
	if err := w.connect(ctx); err != nil {
		return queue, err
	}
	began := time.Now()
	// This is counted before the board is read, so that an item that ends meanwhile is not missed by both.
	load := load{here: w.scheduler.runningItems()}
	b, err := w.board.read(ctx)
	if err == nil && !w.hasPassed {
		err = w.firstPass(ctx, b)
	}
	if err != nil {
		return queue, err
	}
	w.scheduler.keepSetBacks(b.waiting)
	w.starter.followRuns(b)
	queue = queueState{len(b.claimed), w.settleAll(ctx, b, &load)}
	w.sayIfHeldUp(b, load)
	if err := w.starter.startAll(ctx, b, load.room(w.repo.Settings), startAny); err != nil {
		return queue, err
	}
	w.scheduler.forgetHints(b.waiting, began)
	if w.scheduler.keepSetBacks(b.waiting) {
		queue.status = statusFailing
	}
	return queue, nil
}

func (w *Worker) firstPass(ctx context.Context, b board) error {
	// Events that came before a restart are known only from the board.
	for _, id := range b.waiting {
		w.scheduler.keepHint(id)
	}
	if id := w.repo.Settings.WorkItems.ID; id != 0 && len(b.waiting) == 0 {
		item, err := w.repo.Client.GetWorkItem(ctx, id)
		if err != nil {
			return err
		}
		w.results.issue(id, fmt.Errorf("work item %d does not wait for work: it is a %s in state %s with the tags %q; "+
			"see pilotTag, workItemTypes, states and areaPath", id, item.Type, item.State, item.Tags))
	}
	w.hasPassed = true
	return nil
}

// load counts the items that are under way.
type load struct {
	// here are worked on by this worker, and inRuns by runs of a pipeline.
	here, inRuns int
	// elsewhere are worked on by others, or wait for their merge.
	elsewhere int
	// causes says for each of those what it is waiting for.
	causes []string
}

func (l *load) add(id int, p progress, settings config.WorkItems) {
	waitedFor := p.open != nil && settings.WaitForMerge
	if waitedFor && settings.PullRequestTimeout != 0 {
		waitedFor = time.Since(p.open.Created) < settings.PullRequestTimeout
	}
	if p.working || waitedFor {
		l.elsewhere++
		l.causes = append(l.causes, p.cause(id))
	}
	if p.inRun {
		l.inRuns++
	}
}

// room is how many more items may start.
func (l load) room(settings config.Settings) int {
	switch {
	case settings.WorkItems.Execution == config.Sequential:
		return 1 - l.here - l.elsewhere
	case settings.Service.PipelineID != 0:
		return settings.WorkItems.MaxConcurrent - l.inRuns
	}
	return settings.WorkItems.MaxConcurrent - l.here
}

// sayIfHeldUp says why no waiting item can start, where that is not this worker's own work. A service says it once.
func (w *Worker) sayIfHeldUp(b board, l load) {
	isNext := func(id int) bool { item, wasRead := b.items[id]; return !wasRead || b.process.waits(item) }
	text := ""
	if l.here == 0 && l.room(w.repo.Settings) <= 0 && slices.ContainsFunc(b.waiting, isNext) {
		text = w.repo.Log.Describe(config.Errorf("No further item starts, since %s. See %s, %s and %s.",
			strings.Join(l.causes, ", and "), config.Name("executionMode"), config.Name("waitForMerge"),
			config.Name("maxConcurrent")))
	}
	if text != "" && text != w.heldUp {
		w.repo.Log.Print(text)
	}
	w.heldUp = text
}

// settleAll adds the claimed items to the load, and returns the worst status of a claim.
func (w *Worker) settleAll(ctx context.Context, b board, load *load) (worst status) {
	for _, item := range b.claimed {
		if w.scheduler.isRunning(subject{item: item.ID}) {
			continue
		}
		if inherits := w.starter.claims.inherits; inherits(item) {
			_, err := w.starter.start(ctx, b.process, item, inherits)
			w.results.add(report.Failure(w.repo.Log, err))
			continue
		}
		now, err := w.settler.settle(ctx, b.process, item)
		if err != nil {
			w.results.issue(item.ID, err)
			now.status = statusFailing
		}
		worst = max(worst, now.status)
		load.add(item.ID, now, w.repo.Settings.WorkItems)
		if now.freed {
			w.scheduler.hint(item.ID)
		}
		if now.open != nil {
			w.servePullRequest(ctx, item.ID, *now.open)
		}
	}
	return worst
}

// servePullRequest follows an item's open pull request through, beside the passes. Without followThrough, a service
// still carries out its requests.
func (w *Worker) servePullRequest(ctx context.Context, id int, pr azdo.PullRequest) {
	on, settings := subject{pullRequest: pr.ID}, w.repo.Settings
	if !settings.WorkItems.FollowThrough && !w.isService {
		return
	}
	if w.scheduler.isRunning(on) || w.scheduler.isPostponed(on) || settings.Agent.DryRun ||
		settings.SignInProblem() != nil {
		return
	}
	repo := w.repo.For(fmt.Sprint("PR-", pr.ID)).WithFreshTrust()
	w.scheduler.spawn(on, func() {
		select {
		case w.scheduler.pullRequestSlots <- struct{}{}:
			defer func() { <-w.scheduler.pullRequestSlots }()
			served := w.serve(ctx, repo, id, pr)
			if w.results.add(served); served.Result != host.Succeeded {
				w.scheduler.postpone(on)
			}
		case <-ctx.Done():
		}
	})
}

func (w *Worker) serve(ctx context.Context, repo workspace.Repository, id int, pr azdo.PullRequest) report.Report {
	if !repo.Settings.WorkItems.FollowThrough {
		return stages.ServeRequests(ctx, repo, pr, w.options.Step)
	}
	return stages.FollowThrough(ctx, repo, pr, w.options.Step, func(ctx context.Context) time.Time {
		h, _ := readHistory(ctx, repo, id) // Without it, only what people who may ask have written counts.
		return h.tagged.When
	})
}
