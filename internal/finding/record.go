package finding

import (
	"slices"
	"time"

	"adoagent/internal/marker"
)

// Status is what a finding's thread is set to.
type Status int

// Pending counts as Active, and By Design as WontFix.
const (
	Active Status = iota
	Closed
	Resolved
	WontFix
)

// State is how a finding stands.
type State int

const (
	// Open findings count for the gate.
	Open State = iota
	// ResolvedByPerson dismisses a finding for as long as its code stays as it is.
	ResolvedByPerson
	// Dismissed findings were set to Won't Fix or By Design, which holds for good.
	Dismissed
	// Withdrawn findings were taken back by the reviewer, since the code bore out an objection.
	Withdrawn
	// Fixed findings were closed by a review, on evidence.
	Fixed
	// Stale threads are closed ones of the original task, which closed all that it did not report again.
	Stale
)

func (s State) String() string {
	return [...]string{"open", "resolved by a person", "dismissed by a person", "withdrawn", "fixed", "closed"}[s]
}

// Record is a finding that has been posted, with what has happened to its thread since.
type Record struct {
	Finding
	ID ID
	// FirstKey is the finding's key when it was first posted.
	FirstKey string
	// Iteration is the push that Place is in. An adopted thread has only the time at which it was Posted.
	Iteration int
	Posted    time.Time
	// Opened is the push whose review opened the thread, if that is known.
	Opened int
	// Overflow is set for a finding that has a place but no thread, since it came past maxThreads.
	Overflow bool

	Status Status
	// BornClosed is set when we created the thread closed, so that closed is not a person's verdict.
	BornClosed bool
	// Adopted threads are the original task's, and have no marker yet.
	Adopted bool
	// Verdict is the reviewer's last word in the thread.
	Verdict marker.Verdict
	// AgentPushed is set when the agent has pushed a commit for the thread since that verdict. The agent closes
	// the thread, but only a review can tell that the problem went.
	AgentPushed bool
	// Withdrawal is set when the reviewer has taken the finding back since that verdict.
	Withdrawal Withdrawal
}

// Withdrawal is the reviewer's word that a finding was wrong.
type Withdrawal struct {
	Evidence marker.Evidence
	// Closing is set until the thread has been closed.
	Closing bool
}

// State reads the thread's status in the light of what we did to it.
func (r Record) State() State {
	switch {
	case r.Status == WontFix:
		return Dismissed
	case r.Verdict.Fixed && (r.Verdict.Closing || r.Status != Active):
		return Fixed
	case r.Withdrawal.Closing, r.Withdrawal != Withdrawal{} && r.Status == Closed && !r.AgentPushed:
		return Withdrawn
	case r.Status == Active:
		return Open
	case r.Status == Closed && r.Adopted && !r.AgentPushed:
		return Stale
	case r.Status == Closed && (r.BornClosed || r.AgentPushed):
		return Open
	}
	return ResolvedByPerson
}

// wasSettled reports whether our last word in the thread says that the finding is over.
func (r Record) wasSettled() bool {
	return r.Verdict.Fixed || r.AgentPushed || r.Withdrawal != Withdrawal{}
}

// LastReviewed is the latest iteration whose review wrote to the thread.
func (r Record) LastReviewed() int { return max(r.Iteration, r.Verdict.Iteration) }

// Position is where an earlier finding's code is now.
type Position struct {
	Path string
	// Line is a guess when Changed is set.
	Line int
	// Changed is set when the lines are no longer as they were, or have left the pull request.
	Changed bool
	// Absent is set when the quoted code is nowhere in the pull request any more.
	Absent bool
	// CameBack is set when the lines are as they were, but were not in a push between.
	CameBack bool
	// EvidenceGone is set when the code for which the finding was withdrawn is no longer there.
	EvidenceGone bool
}

// Tracked is a record with its position in the change that is being reviewed.
type Tracked struct {
	Record
	Now Position
	// AlsoNow holds the position of each place in Also.
	AlsoNow []Position

	// mayOpen is set while a plan is made, for a finding without a thread that this review has reported.
	mayOpen bool
}

// InPlace takes every record's code to be where it was, for when the change has not been read.
func InPlace(records []Record) []Tracked {
	tracked := make([]Tracked, len(records))
	for i, r := range records {
		tracked[i] = Tracked{Record: r, Now: unmoved(r.Place).now}
		for _, place := range r.Also {
			tracked[i].AlsoNow = append(tracked[i].AlsoNow, unmoved(place).now)
		}
	}
	return tracked
}

// dismisses reports whether a person's word, or a withdrawal, holds against a new report.
func (t Tracked) dismisses() bool {
	switch t.State() {
	case Withdrawn:
		return !t.Now.EvidenceGone
	case ResolvedByPerson:
		// One who resolves a thread and changes its code says that the problem is fixed, and not that it does not matter.
		return !t.Now.Changed && !t.Now.CameBack
	}
	return t.State() == Dismissed
}

// InState picks the records that are in one of the states.
func InState(records []Tracked, states ...State) []Tracked {
	return slices.DeleteFunc(slices.Clone(records), func(t Tracked) bool { return !slices.Contains(states, t.State()) })
}
