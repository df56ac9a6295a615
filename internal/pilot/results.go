package pilot

import (
	"fmt"
	"sync"

	"adoagent/internal/host"
	"adoagent/internal/report"
)

// results adds up what a worker's items come to. It is safe for concurrent use.
type results struct {
	log *host.Host

	mu    sync.Mutex
	total report.Report
	// onlyLog is set in a service, whose total would grow for ever.
	onlyLog bool
}

func (r *results) add(some report.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.onlyLog {
		r.total = r.total.And(some)
	}
}

// issue reports a problem with an item that the run lives with. It does nothing for a nil error.
func (r *results) issue(id int, err error) { r.add(report.Issue(r.log.For(itemName(id)), err)) }

// setBack reports a fault that is not known to be the item's own. If it holds up all items, the run fails.
func (r *results) setBack(id int, err error, holdsUpAll bool) {
	if !holdsUpAll {
		r.issue(id, err)
		return
	}
	err = fmt.Errorf("%w\nThe next item would meet this too, so none is started or marked as failed", err)
	r.add(report.Failure(r.log.For(itemName(id)), err))
}
