package review

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

const (
	maxCitations  = 4
	aroundCited   = 6
	maxCitedBytes = 3_000
)

// citation matches "src/cart.js:12", and "line 12" of the finding's own file.
var citation = regexp.MustCompile(`(?:([\w./@+-]*\w\.[A-Za-z]\w*):|(?i:\blines? ))(\d{1,7})`)

// citationsIn lists the places that a finding's text names.
func citationsIn(f finding.Finding) (places []marker.Place) {
	for _, match := range citation.FindAllStringSubmatch(f.Body, -1) {
		line, _ := strconv.Atoi(match[2])
		place := marker.Place{Path: changeset.CleanPath(cmp.Or(match[1], f.File)), Line: line, Lines: 1}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// excerptsFor gives a finding's own code, and that of the first places that it cites beyond that.
func (v verifier) excerptsFor(ctx context.Context, f finding.Finding) []excerpt {
	excerpts := []excerpt{{f.File, v.change.Code(ctx, f, evidenceLines)}}
	for _, place := range append(citationsIn(f), f.Also...) {
		isThere := func(e excerpt) bool {
			return e.path == place.Path && slices.ContainsFunc(e.lines, func(l diff.Line) bool { return l.New == place.Line })
		}
		if len(excerpts) > maxCitations || slices.ContainsFunc(excerpts, isThere) {
			continue
		}
		if lines := v.linesAround(ctx, place); len(lines) > 0 && len(diff.Format(lines)) <= maxCitedBytes {
			excerpts = append(excerpts, excerpt{place.Path, lines})
		}
	}
	return excerpts
}

// linesAround is empty for a file that does not exist, or that the model may not read.
func (v verifier) linesAround(ctx context.Context, place marker.Place) []diff.Line {
	if v.change.Has(place.Path) || v.tools.repository == nil {
		return v.change.Code(ctx, finding.Finding{Place: place}, aroundCited)
	}
	first, last := max(1, place.Line-aroundCited), place.Line+aroundCited
	lines, _, _ := v.tools.repository.Read(ctx, changeset.Head, place.Path, first, last)
	return lines
}
