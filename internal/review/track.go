package review

import (
	"cmp"
	"context"
	"slices"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

// digestLines names the lines from start, counted from zero, whatever their indentation.
func digestLines(lines []diff.Line, start, count int) string {
	if start < 0 || start+count > len(lines) {
		return ""
	}
	return marker.Digest(squeezed(lines[start : start+count])...)
}

func digestFile(lines []diff.Line) string {
	own := side(lines, false)
	return digestLines(own, 0, len(own))
}

func fingerprint(file *File, lines []diff.Line, at span) marker.Place {
	if at.line == 0 {
		return marker.Place{Path: file.Path, Code: digestFile(lines)}
	}
	own := side(lines, at.left)
	place := marker.Place{
		Path: file.Path, Line: at.line, Lines: at.count, Left: at.left, Code: digestLines(own, at.line-1, at.count),
		Before: digestLines(own, at.line-2, 1), After: digestLines(own, at.line-1+at.count, 1),
	}
	placed := own[at.line-1:][:at.count]
	place.Quote, place.OnChange = quoteOf(placed, ""), slices.ContainsFunc(placed, diff.Changed)
	place.Copies = len(copiesOf(own, squeezed(own), at))
	return place
}

// copies lists where a place's code starts, counted from zero. On the left, it must still be removed.
func copies(own []diff.Line, place marker.Place) []int {
	texts := squeezed(own)
	// Comparing is far cheaper than a digest, which is needed only until one copy is found.
	first := 0
	for place.Lines > 0 && first+place.Lines <= len(own) && marker.Digest(texts[first:first+place.Lines]...) != place.Code {
		first++
	}
	return copiesOf(own, texts, span{first + 1, place.Lines, place.Left})
}

// copiesOf is copies for code that stands at a known span.
func copiesOf(own []diff.Line, texts []string, at span) (starts []int) {
	if at.count < 1 || at.count > len(own)-at.line+1 {
		return nil
	}
	code := texts[at.line-1:][:at.count]
	for start := range len(own) - at.count + 1 {
		if slices.Equal(texts[start:][:at.count], code) && (!at.left || slices.ContainsFunc(own[start:][:at.count], diff.Changed)) {
			starts = append(starts, start)
		}
	}
	return starts
}

// follow finds a place in a later version of its file.
func follow(lines []diff.Line, place marker.Place) (line int, gone bool) {
	own := side(lines, place.Left)
	starts := copies(own, place)
	digests := make([]string, len(own))
	for i := range own {
		digests[i] = digestLines(own, i, 1)
	}
	matches := func(i int, digest string) bool {
		if i < 0 || i >= len(own) {
			return digest == ""
		}
		return digests[i] == digest
	}
	neighbours := func(start int) int {
		return oneIf(matches(start-1, place.Before)) + oneIf(matches(start+place.Lines, place.After))
	}
	better := func(a, b int) int {
		return slices.Compare([]int{-neighbours(a), max(a+1-place.Line, place.Line-a-1)}, []int{-neighbours(b), max(b+1-place.Line, place.Line-b-1)})
	}
	likeliest := place.Line - 1
	for start := range own {
		if better(start, likeliest) < 0 {
			likeliest = start
		}
	}
	if len(starts) > 0 {
		// When one of several copies went, the neighbours tell whether it was this one.
		if best := slices.MinFunc(starts, better); len(starts) >= place.Copies || neighbours(best) >= max(1, neighbours(likeliest)) {
			return best + 1, false
		}
	}
	return likeliest + 1, true
}

// locatePlace finds a place in a version of its file. The line is a guess if its code has changed.
func locatePlace(lines []diff.Line, place marker.Place) (line int, changed bool) {
	switch {
	case place.Code == "":
		return place.Line, false // An adopted thread whose push could not be read has no fingerprint.
	case place.Line == 0:
		return 0, digestFile(lines) != place.Code
	}
	return follow(lines, place)
}

// Track finds the earlier findings' code in this change.
func (c *Change) Track(ctx context.Context, records []finding.Record, history History) []finding.Tracked {
	tracked := finding.InPlace(records)
	for i := range tracked {
		r := &tracked[i]
		if r.InSummary() {
			continue
		}
		r.Place = c.completePlace(ctx, r.Record, history)
		r.Now = c.position(ctx, r.Place)
		if r.State() == finding.ResolvedByPerson && !r.Now.Changed {
			r.Now.CameBack = c.cameBack(ctx, r.Record, history)
		}
	}
	return tracked
}

// position takes what cannot be read for unchanged.
func (c *Change) position(ctx context.Context, place marker.Place) finding.Position {
	at := finding.Position{Path: place.Path, Line: place.Line}
	file := cmp.Or(c.byPath[place.Path], c.byOldPath[place.Path])
	if file == nil {
		entries, err := c.Store.Entries(ctx, c.Head, place.Path)
		if err != nil {
			return at
		} else if len(entries) != 1 || entries[0].Path != place.Path {
			file = c.findRenamed(ctx, place)
		}
	}
	if file == nil {
		// The pull request no longer changes the file.
		at.Changed, at.Absent = true, !c.movedElsewhere(place)
		return at
	}
	at.Path = file.Path
	lines := c.allLines(ctx, file)
	if lines == nil {
		return at
	}
	at.Line, at.Changed = locatePlace(lines, place)
	deleted := file.New.Blob == "" && !place.Left && (at.Changed || place.Code == "")
	if deleted || leftFile(lines, place, at.Changed) {
		at.Changed, at.Absent = true, !c.movedElsewhere(place)
	}
	return at
}

// leftFile reports whether no line of a finding's quote is in the pull request's part of its file any more.
func leftFile(lines []diff.Line, place marker.Place, changed bool) bool {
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
func (c *Change) movedElsewhere(place marker.Place) bool {
	quote := quoteTokens(place.Quote)
	return !place.Left && len(quote) > 0 && slices.ContainsFunc(c.Files, func(file *File) bool {
		return shareFound(quote, withOp(file.Lines, diff.Added)) >= 0.5
	})
}

// findRenamed looks for a file that the pull request itself added or moved, and then renamed; git cannot see that
// from the merge base.
func (c *Change) findRenamed(ctx context.Context, place marker.Place) (found *File) {
	best := 1
	for _, file := range c.Files {
		if file.New.Path == "" || place.Code == "" {
			continue
		}
		// A file that was there before counts only if the change shows this very code in it.
		if file.Old.Path == file.New.Path && (place.Line == 0 || copies(side(file.Lines, place.Left), place) == nil) {
			continue
		}
		lines, _ := c.compare(ctx, file.FileChange)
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
