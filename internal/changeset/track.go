package changeset

import (
	"context"
	"slices"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

// tracker follows the places of earlier findings into a change.
type tracker struct {
	change  *Change
	history History
}

// Track finds the earlier findings' code in this change.
func (c *Change) Track(ctx context.Context, records []finding.Record, history History) []finding.Tracked {
	t := tracker{change: c, history: history}
	tracked := finding.InPlace(records)
	for i := range tracked {
		r := &tracked[i]
		if r.InSummary() {
			continue
		}
		r.Place = t.completePlace(ctx, r.Record)
		r.Now = t.position(ctx, r.Place)
		for j, place := range r.Also {
			r.AlsoNow[j] = t.position(ctx, place)
		}
		*r = r.WithStandingPlaceFirst()
		if r.State() == finding.ResolvedByPerson && !r.Now.Changed {
			r.Now.CameBack = t.cameBack(ctx, r.Record)
		}
	}
	return tracked
}

// position says where a place's code is now. If its file cannot be read, the code counts as unchanged.
func (t tracker) position(ctx context.Context, place marker.Place) finding.Position {
	at := finding.Position{Path: place.Path, Line: place.Line}
	file := t.change.fileNamed(place.Path)
	if file == nil {
		entries, err := t.change.Store.Entries(ctx, t.change.Head, place.Path)
		if err != nil {
			return at
		} else if len(entries) != 1 || entries[0].Path != place.Path {
			file = t.findRenamed(ctx, place)
		}
	}
	if file == nil {
		// The pull request no longer changes the file.
		at.Changed, at.Absent = true, !t.movedElsewhere(place)
		return at
	}
	at.Path = file.Path
	lines := t.change.allLines(ctx, file)
	if lines == nil {
		return at
	}
	at.Line, at.Changed = locatePlace(lines, place)
	mayHaveChanged := at.Changed || place.Code == ""
	wentWithFile := file.New.Blob == "" && !place.Left && mayHaveChanged
	if wentWithFile || quoteIsGone(lines, place, at.Changed) {
		at.Changed, at.Absent = true, !t.movedElsewhere(place)
	}
	return at
}

// quoteIsGone reports whether no line of a finding's quote is in the pull request's part of its file any more.
func quoteIsGone(lines []diff.Line, place marker.Place, changed bool) bool {
	quote := quoteTokens(place.Quote)
	switch {
	case len(quote) == 0:
		return false
	case place.Left:
		return changed && shareFound(quote, withOp(lines, diff.Removed)) == 0
	case changed:
		return shareFound(quote, side(lines, false)) == 0
	}
	// The lines are as they were, but the target branch may have them by now.
	stillChanged := func(start int) bool {
		return slices.ContainsFunc(side(lines, false)[start:][:place.Lines], diff.Changed)
	}
	return place.OnChange && !slices.ContainsFunc(copies(side(lines, false), place), stillChanged)
}

// movedElsewhere reports whether the pull request adds most of a finding's quote in some file.
func (t tracker) movedElsewhere(place marker.Place) bool {
	quote := quoteTokens(place.Quote)
	if place.Left || len(quote) == 0 {
		return false
	}
	return slices.ContainsFunc(t.change.Files, func(file *File) bool {
		return shareFound(quote, withOp(file.Lines, diff.Added)) >= 0.5
	})
}

// findRenamed looks for a file that the pull request itself added or moved, and then renamed; git cannot see that
// from the merge base.
func (t tracker) findRenamed(ctx context.Context, place marker.Place) (found *File) {
	best := 1 // The code itself scores two, and each neighbour one. One neighbour alone is too little.
	for _, file := range t.change.Files {
		if file.New.Path == "" || place.Code == "" {
			continue
		}
		// A file that was there before counts only if the change shows this very code in it.
		if file.Old.Path == file.New.Path {
			showsCode := place.Line != 0 && copies(side(file.Lines, place.Left), place) != nil
			if !showsCode {
				continue
			}
		}
		lines, _ := compare(ctx, t.change.Store, file.FileChange)
		line, changed := locatePlace(lines, place)
		score := 2 * oneIf(!changed)
		if own := side(lines, place.Left); place.Line > 0 && len(own) > 0 {
			score += oneIf(digestLines(own, line-2, 1) == place.Before)
			score += oneIf(digestLines(own, line-1+place.Lines, 1) == place.After)
		}
		if score > best {
			found, best = file, score
		}
	}
	return found
}
