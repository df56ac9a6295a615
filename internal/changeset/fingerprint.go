package changeset

import (
	"cmp"
	"slices"

	"adoagent/internal/diff"
	"adoagent/internal/marker"
)

// digestLines gives a digest of some lines that ignores their indentation. The start counts from zero.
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

// fingerprint describes a span so that it can be found again in a later version of its file.
func fingerprint(path string, lines []diff.Line, at span) marker.Place {
	if at.line == 0 {
		return marker.Place{Path: path, Code: digestFile(lines)}
	}
	own := side(lines, at.left)
	place := marker.Place{
		Path: path, Line: at.line, Lines: at.count, Left: at.left, Code: digestLines(own, at.line-1, at.count),
		Before: digestLines(own, at.line-2, 1), After: digestLines(own, at.line-1+at.count, 1),
	}
	placed := own[at.line-1:][:at.count]
	place.Quote, place.OnChange = quoteOf(placed, ""), slices.ContainsFunc(placed, diff.Changed)
	place.Copies = len(copiesOf(own, squeezed(own), at))
	return place
}

// copies lists each line at which a place's code starts, counted from zero. Code of the old file counts only where
// the change still removes it.
func copies(own []diff.Line, place marker.Place) []int {
	texts := squeezed(own)
	// Comparing is far cheaper than a digest, which is needed only until one copy is found.
	first := 0
	for ; place.Lines > 0 && first+place.Lines <= len(own); first++ {
		if marker.Digest(texts[first:first+place.Lines]...) == place.Code {
			break
		}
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
		if !slices.Equal(texts[start:][:at.count], code) {
			continue
		}
		if !at.left || slices.ContainsFunc(own[start:][:at.count], diff.Changed) {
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
	// A start is better if more of its neighbours are as they were, and then if it is nearer to the old line.
	better := func(a, b int) int {
		return cmp.Or(neighbours(b)-neighbours(a), distance(a+1, place.Line)-distance(b+1, place.Line))
	}
	likeliest := place.Line - 1
	for start := range own {
		if better(start, likeliest) < 0 {
			likeliest = start
		}
	}
	if len(starts) > 0 {
		// When one of several copies went, the neighbours tell whether it was this one.
		best, noneWent := slices.MinFunc(starts, better), len(starts) >= place.Copies
		if noneWent || neighbours(best) >= max(1, neighbours(likeliest)) {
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
