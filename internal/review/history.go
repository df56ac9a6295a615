package review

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
		if push.Iteration == r.Iteration || r.Adopted && !push.Created.After(r.Posted) {
			return push, true
		}
	}
	return Push{}, false
}

// linesAt compares a file as an earlier push had it.
func (c *Change) linesAt(ctx context.Context, push Push, path string) ([]diff.Line, error) {
	if err := c.Store.Need(ctx, push.Base, push.Head); err != nil {
		return nil, err
	}
	var sides [2]git.Entry
	for i, commit := range []string{push.Base, push.Head} {
		entries, err := c.Store.Entries(ctx, commit, path)
		if err != nil {
			return nil, err
		} else if len(entries) == 1 {
			sides[i] = entries[0]
		}
	}
	return c.compare(ctx, git.FileChange{Old: sides[0], New: sides[1]})
}

// completePlace reads from its push what the original task and release 0.1.0 did not store of a finding's place.
// It leaves a place that it cannot read.
func (c *Change) completePlace(ctx context.Context, r finding.Record, history History) marker.Place {
	place := r.Place
	push, found := history.pushOf(r)
	if !found || !r.Adopted && (place.Quote != "" || place.Line == 0) {
		return place
	}
	lines, err := c.linesAt(ctx, push, place.Path)
	at := span{place.Line, max(1, place.Lines), place.Left}
	if err != nil || at.line+at.count-1 > len(side(lines, at.left)) {
		return place
	}
	if read := fingerprint(&File{Path: place.Path}, lines, at); r.Adopted || read.Code == place.Code {
		return read
	}
	return place
}

// cameBack reports whether a finding's code was different in a push since it was last reported. The pushes before
// the last review need no look: had the code come back in one of them, that review would have seen it.
func (c *Change) cameBack(ctx context.Context, r finding.Record, history History) bool {
	for _, push := range history.Pushes {
		if push.Iteration <= r.LastReviewed() || push.Iteration < history.Reviewed || push.Head == c.Head {
			continue
		}
		// A push that cannot be read may have held a fix, and must not make a dismissal of it.
		lines, err := c.linesAt(ctx, push, r.Place.Path)
		if _, changed := locatePlace(lines, r.Place); err != nil || changed {
			return true
		}
	}
	return false
}
