package changeset

import (
	"context"
	"slices"
	"time"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// Push is an earlier version of a pull request.
type Push struct {
	Iteration  int
	Base, Head string
	Created    time.Time
}

// History is how a pull request came to be as it is.
type History struct {
	// Pushes are oldest first, and end with the one that is being reviewed.
	Pushes []Push
	// Reviewed is the iteration of the last complete review.
	Reviewed int
}

// pushOf finds the push on which a finding was placed.
func (h History) pushOf(r finding.Record) (Push, bool) {
	for _, push := range slices.Backward(h.Pushes) {
		// An adopted thread names no push, so it belongs to the last one before it was posted.
		isBeforeAdopted := r.Adopted && !push.Created.After(r.Posted)
		if push.Iteration == r.Iteration || isBeforeAdopted {
			return push, true
		}
	}
	return Push{}, false
}

// linesAt compares a file as an earlier push had it.
func linesAt(ctx context.Context, store *git.Store, push Push, path string) ([]diff.Line, error) {
	if err := store.Need(ctx, push.Base, push.Head); err != nil {
		return nil, err
	}
	var sides [2]git.Entry
	for i, commit := range []string{push.Base, push.Head} {
		entries, err := store.Entries(ctx, commit, path)
		if err != nil {
			return nil, err
		} else if len(entries) == 1 {
			sides[i] = entries[0]
		}
	}
	return compare(ctx, store, git.FileChange{Old: sides[0], New: sides[1]})
}

// completePlace reads from its push what the original task and release 0.1.0 did not store of a finding's place.
// If the push cannot be read, the place stays as it is.
func (t tracker) completePlace(ctx context.Context, r finding.Record) marker.Place {
	place := r.Place
	push, found := t.history.pushOf(r)
	lacksQuote := place.Quote == "" && place.Line != 0
	isIncomplete := r.Adopted || lacksQuote
	if !found || !isIncomplete {
		return place
	}
	lines, err := linesAt(ctx, t.change.Store, push, place.Path)
	at := span{place.Line, max(1, place.Lines), place.Left}
	if err != nil || at.line+at.count-1 > len(side(lines, at.left)) {
		return place
	}
	if read := fingerprint(place.Path, lines, at); r.Adopted || read.Code == place.Code {
		return read
	}
	return place
}

// cameBack reports whether a finding's code was different in a push since it was last reported. The pushes before
// the last review need no look: had the code come back in one of them, that review would have seen it.
func (t tracker) cameBack(ctx context.Context, r finding.Record) bool {
	for _, push := range t.history.Pushes {
		wasSeen := push.Iteration <= r.LastReviewed() || push.Iteration < t.history.Reviewed
		if wasSeen || push.Head == t.change.Head {
			continue
		}
		// A push that cannot be read counts as different. It may have held a fix, and then the person who resolved
		// the thread did not mean to dismiss the finding.
		lines, err := linesAt(ctx, t.change.Store, push, r.Place.Path)
		if _, changed := locatePlace(lines, r.Place); err != nil || changed {
			return true
		}
	}
	return false
}
