package briefing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

// What is kept of a log: its last lines, and some lines around each failure before them.
const (
	tailLines               = 200
	linesBefore, linesAfter = 20, 30
	// A search keeps this many of the first failures, and as many of the last.
	keptFailures = 5
	maxLineBytes = 1_000
)

// A search reads ranges of about rangeBytes, going by the length of the last lines.
const (
	rangeBytes                   = 1 << 20
	minRangeLines, maxRangeLines = 100, 10_000
	concurrentLogReads           = 4
)

// stepLog is the log of a step that failed. It is read by ranges of lines, since it may be huge.
type stepLog struct {
	buildReader
	build  int
	step   azdo.FailedStep
	length int
}

// span is a range of lines, counted from 1 and with its last.
type span struct{ first, last int }

// passage is a run of a log's lines.
type passage struct {
	first int
	lines []string
}

// found is what was kept of some ranges, and why others could not be read.
type found struct {
	passages []passage
	err      error
}

// excerpt gives the end of the log, and the lines around the errors that the step has reported. A script reports only
// its exit code, at the very end, so such a log is searched for what went wrong.
func (l stepLog) excerpt(ctx context.Context) (p part) {
	name := fmt.Sprintf("log %d of build %d", l.step.Log, l.build)
	tail, size := span{max(1, l.length-tailLines+1), l.length}, 0
	end := l.read(ctx, []span{tail}, func(whole passage) []passage {
		for _, line := range whole.lines {
			size += len(line)
		}
		return []passage{whole.cut(tail)}
	})
	p.failed("The end of "+name, end.err)

	keepAll := func(whole passage) []passage { return []passage{whole.cut(span{1, l.length})} }
	earlier := l.read(ctx, l.aroundErrors(tail.first), keepAll)
	isEarly := func(e azdo.StepError) bool { return 0 < e.LogLine && e.LogLine < tail.first }
	if end.err == nil && !slices.ContainsFunc(l.step.Errors, isEarly) {
		failures := l.search(ctx, tail.first, rangeBytes*tailLines/max(1, size))
		earlier = found{append(earlier.passages, failures.passages...), cmp.Or(earlier.err, failures.err)}
	}
	p.failed("A part of "+name, earlier.err)

	if text := render(append(earlier.passages, end.passages...)); text != "" {
		p.add(fmt.Sprintf("build-%d-log-%d.txt", l.build, l.step.Log),
			fmt.Sprintf("the log of a failed step of build %d: its end, and the lines around its errors.", l.build),
			section{fmt.Sprintf(`build_log build="%d"`, l.build), "Step: " + stepName(l.step) + "\n\n" + text})
	}
	return p
}

// aroundErrors lists the lines around the reported errors, as far as they come before the line end.
func (l stepLog) aroundErrors(end int) (spans []span) {
	for _, e := range l.step.Errors {
		around := span{max(1, e.LogLine-linesBefore), min(e.LogLine+linesAfter, end-1)}
		switch last := len(spans) - 1; {
		case e.LogLine == 0 || around.first > around.last:
		case last >= 0 && spans[last].first <= around.first && around.first <= spans[last].last:
			spans[last].last = max(spans[last].last, around.last)
		default:
			spans = append(spans, around)
		}
	}
	return spans
}

// search looks for failures before the line end. It goes backwards, so that it is the start that stays unread when the
// time runs out.
func (l stepLog) search(ctx context.Context, end, rangeLines int) found {
	ctx, cancel := withTimeLimit(ctx, l.searchTime)
	defer cancel()
	rangeLines = min(max(rangeLines, minRangeLines), maxRangeLines)
	var spans []span
	for last := end - 1; last > 0; last -= rangeLines {
		// The ranges overlap, so that a failure at the edge of one has its surroundings in the next.
		spans = append(spans, span{max(1, last-rangeLines+1-linesBefore), min(last+linesAfter, end-1)})
	}
	failures := l.read(ctx, spans, passage.failures)
	slices.SortFunc(failures.passages, func(a, b passage) int { return a.first - b.first })
	failures.passages = firstAndLast(failures.passages)
	return failures
}

// read fetches ranges side by side, and holds on to no more of each than keep returns.
func (l stepLog) read(ctx context.Context, spans []span, keep func(passage) []passage) (all found) {
	for _, f := range parallel.Map(concurrentLogReads, spans, func(s span) found {
		l.logReads <- struct{}{}
		defer func() { <-l.logReads }()
		lines, err := l.client.LogLines(ctx, l.build, l.step.Log, s.first, s.last)
		return found{keep(passage{s.first, lines}), err}
	}) {
		all = found{append(all.passages, f.passages...), cmp.Or(all.err, f.err)}
	}
	return all
}

// failures picks the lines around those that tell of a failure.
func (p passage) failures() (kept []passage) {
	var spans []span
	for i := 0; i < len(p.lines); i++ {
		if tellsOfFailure(p.lines[i]) {
			spans = append(spans, span{p.first + i - linesBefore, p.first + i + linesAfter})
			i += linesAfter
		}
	}
	for _, s := range firstAndLast(spans) {
		kept = append(kept, p.cut(s))
	}
	return kept
}

// tellsOfFailure knows how common compilers and test runners say so. A regular expression would be too slow here.
func tellsOfFailure(line string) bool {
	words := [...]string{
		"FAIL", "ERROR", "ERR!", "error:", "Error:", ": error", "error[", "npm error", "##[error]", "Exception:",
		"panic:", "Traceback (", " Failed ", "not ok ", "✕", "✗", "●",
	}
	return slices.ContainsFunc(words[:], func(word string) bool { return strings.Contains(line, word) })
}

// firstAndLast keeps both ends, since the first failure is often the cause, and the last ones sum up.
func firstAndLast[T any](all []T) []T {
	if len(all) <= 2*keptFailures {
		return all
	}
	return slices.Concat(all[:keptFailures], all[len(all)-keptFailures:])
}

// cut copies the lines that the passage has of a span, short and without their times, so that the rest can be freed.
func (p passage) cut(s span) passage {
	const stamp = len("2006-01-02T15:04:05.0000000")
	kept := passage{first: max(p.first, s.first)}
	for n := kept.first; n <= min(s.last, p.first+len(p.lines)-1); n++ {
		line := strings.TrimPrefix(p.lines[n-p.first], "\ufeff")
		if when, rest, found := strings.Cut(line, "Z "); found && len(when) == stamp && when[10] == 'T' {
			line = rest
		}
		kept.lines = append(kept.lines, strings.Clone(safetext.Head(line, maxLineBytes)))
	}
	return kept
}

// render writes each line once, and marks the gaps and the runs of one line.
func render(passages []passage) string {
	lines := map[int]string{}
	for _, p := range passages {
		for i, line := range p.lines {
			lines[p.first+i] = line
		}
	}
	var text strings.Builder
	next, repeats := 1, 0
	for _, n := range slices.Sorted(maps.Keys(lines)) {
		if n > next {
			fmt.Fprintf(&text, "[Lines %d to %d are left out.]\n", next, n-1)
		}
		next = n + 1
		if following, isKept := lines[next]; isKept && following == lines[n] {
			repeats++
			continue
		}
		text.WriteString(lines[n] + "\n")
		if repeats > 0 && strings.TrimSpace(lines[n]) != "" {
			fmt.Fprintf(&text, "[That line stands %d times in a row.]\n", repeats+1)
		}
		repeats = 0
	}
	return text.String()
}
