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
	"adoagent/internal/safetext"
)

const (
	maxCitations  = 4
	aroundCited   = 8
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

// citedCode shows the places that a finding cites, apart from those in the code that is shown with it.
func (v verifier) citedCode(ctx context.Context, f finding.Finding, shown []diff.Line) (text string) {
	linesOf := map[string][]diff.Line{f.File: shown}
	added := 0
	for _, place := range append(citationsIn(f), f.Also...) {
		isShown := slices.ContainsFunc(linesOf[place.Path], func(l diff.Line) bool { return l.New == place.Line })
		if isShown || added == maxCitations {
			continue
		}
		if lines := v.linesAround(ctx, place); len(lines) > 0 {
			text += "It cites " + oneLine(place.Path) + ":\n" + safetext.Head(diff.Format(lines), maxCitedBytes)
			linesOf[place.Path], added = slices.Concat(linesOf[place.Path], lines), added+1
		}
	}
	return text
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
