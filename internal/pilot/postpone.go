package pilot

import (
	"fmt"
	"time"
)

// everyItem stands for all ids in a postponement. Pull requests have their ids negated.
const everyItem = 0

type postponement struct {
	count int
	until time.Time
}

// postpone keeps an item, or all, from being tried in a tight loop: ever longer, up to an hour.
func (w *Worker) postpone(id int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.postponed[id]
	if time.Since(p.until) > time.Hour {
		p.count = 0
	}
	wait := time.Hour
	if w.lasting {
		wait = min(wait, w.Settings.Service.PollInterval<<min(p.count, 16))
	}
	w.postponed[id] = postponement{p.count + 1, time.Now().Add(wait)}
	if id > 0 {
		w.hinted[id] = time.Now()
	}
}

func (w *Worker) isPostponed(id int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Now().Before(w.postponed[id].until)
}

// setBack postpones an item for a fault that is not known to be its own, and reports that. If the fault is
// the set-up's, or meets a second item with no success between, all items wait and the run fails.
func (w *Worker) setBack(id int, whose blame, err error) {
	w.postpone(id)
	job := w.jobFor(itemName(id))
	if notAlone := w.setbacks.add(id); whose != blameSetup && !notAlone {
		w.record(job.Issue(err))
		return
	}
	w.postpone(everyItem)
	w.record(job.Failure(fmt.Errorf("%w\nThe next item would meet this too, so none is started or marked as failed", err)))
}
