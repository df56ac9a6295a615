// Package pilot turns tagged work items into merged pull requests. All its state is on the items,
// so any worker can take up where another one died.
package pilot

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/stages"
	"adoagent/internal/trust"
)

// Worker runs the life cycle. Passes follow each other; the work on items runs beside them.
type Worker struct {
	stages.Job
	// Folder is set in a service.
	Folder Folder

	// runID is the build that this worker is part of, if any.
	runID      int
	repository azdo.Repository
	target     string
	process    process
	refused    map[int]refusal
	passed     bool
	// lasting is set in a service, which tries again what a single pass leaves.
	lasting bool
	wake    chan struct{}
	// serving bounds the pull requests whose comments are carried out at once.
	serving  chan struct{}
	tasks    sync.WaitGroup
	setbacks setbacks
	// queued holds the items that were handed to runs, until a pass sees what became of them.
	queued map[int]bool

	mu sync.Mutex
	// running holds the names of the items and pull requests that are being worked on here.
	running   map[string]bool
	postponed map[int]postponement
	// hinted holds the items that a webhook named, until they have been seen to.
	hinted map[int]time.Time
	report stages.Report
}

// New makes no call.
func New(job stages.Job, runID int) *Worker {
	return &Worker{
		Job: job, runID: runID, refused: map[int]refusal{}, queued: map[int]bool{}, wake: make(chan struct{}, 1),
		serving: make(chan struct{}, job.Settings.WorkItems.MaxConcurrent),
		running: map[string]bool{}, postponed: map[int]postponement{}, hinted: map[int]time.Time{},
	}
}

const itemPrefix = "ADO-"

func itemName(id int) string { return fmt.Sprint(itemPrefix, id) }

// policy is made afresh for each piece of work, since rights change while a service runs.
func (w *Worker) policy() *trust.Policy { return trust.New(w.Service, w.Settings.Agent.AllowedUsers) }

func (w *Worker) jobFor(subject string) stages.Job {
	job := w.Job
	job.Host, job.Trust = job.Host.For(subject), w.policy()
	return job
}

// wakeUp asks for a pass soon.
func (w *Worker) wakeUp() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Worker) record(report stages.Report) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.lasting {
		w.report = w.report.And(report)
	}
}

func (w *Worker) spawn(name string, do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running[name] = true
	w.tasks.Go(func() {
		do()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.running, name)
		if strings.HasPrefix(name, itemPrefix) {
			w.wakeUp()
		}
	})
}

func (w *Worker) isRunning(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.running[name]
}

// runningItems counts the items that are being worked on here.
func (w *Worker) runningItems() (total int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name := range w.running {
		if strings.HasPrefix(name, itemPrefix) {
			total++
		}
	}
	return total
}

func (w *Worker) connect(ctx context.Context) (err error) {
	if w.target != "" {
		return nil
	}
	if w.repository, err = w.Service.GetRepository(ctx); err != nil {
		return err
	}
	if w.target = cmp.Or(w.Settings.WorkItems.TargetBranch, w.repository.DefaultBranch); w.target == "" {
		return fmt.Errorf("repository %s has no default branch: push one, or set target_branch", w.repository.Name)
	}
	return nil
}

// Target is the branch that pull requests go to. It is known once work has begun.
func (w *Worker) Target() string { return w.target }

// Once settles what has ended, works on what may start, and does not wait for any merge.
func (w *Worker) Once(ctx context.Context) stages.Report {
	for {
		if _, err := w.pass(ctx, true); err != nil {
			w.record(w.Failure(err))
			break
		}
		if w.runningItems() == 0 && len(w.wake) == 0 {
			break
		}
		<-w.wake
		if ctx.Err() != nil {
			break
		}
	}
	w.tasks.Wait()
	if ctx.Err() != nil {
		w.record(w.Failure(context.Cause(ctx)))
	}
	return w.report
}
