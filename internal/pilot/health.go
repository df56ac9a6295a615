package pilot

import "time"

// status is how the queue is doing. Of several, the greatest stands.
type status int

const (
	statusOK status = iota
	// statusWaiting means that the queue waits for a worker that may be alive or dead.
	statusWaiting
	statusFailing
)

func (s status) String() string { return [...]string{"ok", "waiting", "failing"}[s] }

// health tells nothing that a stranger may not know.
type health struct {
	Status   string    `json:"status"`
	LastPass time.Time `json:"lastPass,omitzero"`
}

// unseenWorker is the status beside a claim whose worker neither a lock nor a run shows to be alive.
// One that has missed two renewals is taken for dead, long before its claim is stale.
func unseenWorker(sinceChange time.Duration, holdsUpQueue bool) status {
	switch {
	case sinceChange > 2*maxRenewalGap:
		return statusFailing
	case holdsUpQueue:
		return statusWaiting
	}
	return statusOK
}
