package publish

import (
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

// Posted is what one reviewer has on a pull request.
type Posted struct {
	Threads Threads
	// Records are its findings, those in the summary last.
	Records []finding.Record
	// Summary is the marker of its newest summary. It is zero for none, and for one of the original task.
	Summary marker.Summary

	summary            post
	summaries, statics []post
	files              map[string]post
}

// By picks out what a reviewer has posted. The original task's threads count as every reviewer's.
func (t Threads) By(r Reviewer) Posted {
	p := Posted{Threads: t, files: map[string]post{}}
	for _, thread := range t {
		if stored := thread.opening().Finding; stored != nil && stored.Reviewer == r.ID {
			p.Records = append(p.Records, thread.record(*stored))
		} else if thread.original != "" {
			p.adopt(thread, !r.Settings.Active)
		}
	}
	for _, own := range t.marked() {
		switch m := own.comment.Marker; {
		case m.Summary != nil && m.Summary.Reviewer == r.ID:
			p.summaries = append(p.summaries, own)
			if m.Summary.Iteration >= p.Summary.Iteration {
				p.summary, p.Summary = own, *m.Summary
			}
		case m.FileReview != nil && m.FileReview.Reviewer == r.ID:
			p.files[m.FileReview.Path] = own
		case m.Static != nil && m.Static.Reviewer == r.ID:
			p.statics = append(p.statics, own)
		}
	}
	slices.SortStableFunc(p.statics, func(a, b post) int { return a.thread.ID - b.thread.ID })
	allDismissed := statusOf(p.summary.thread.Status) == finding.WontFix
	p.Records = finding.WithEntries(p.Records, p.Summary.Entries, allDismissed)
	return p
}

// adopt takes up a thread of the original task.
func (p *Posted) adopt(thread Thread, bornClosed bool) {
	first := post{thread, thread.Read[0]}
	heading, _, _ := strings.Cut(first.comment.Text, "\n")
	path, isFileReview := strings.CutPrefix(heading, "**AI Review for ")
	switch {
	case thread.original == originalFinding:
		place := marker.Place{Path: thread.Anchor.Path, Line: thread.Anchor.Line}
		p.Records = append(p.Records, thread.record(marker.Finding{Place: place, BornClosed: bornClosed}))
	case thread.original == originalSummary:
		p.summary = first
	case isFileReview:
		p.files[strings.Trim(path, "/* \r")] = first
	default:
		p.statics = append(p.statics, first)
	}
}

// Last is the last complete review. It is zero if there is none.
func (p Posted) Last() marker.Reviewed {
	if p.Summary.Last == nil {
		return marker.Reviewed{}
	}
	return *p.Summary.Last
}

// Reviewed reports whether the last review is a complete one of this very push.
func (p Posted) Reviewed(at azdo.Iteration) bool {
	last := p.Last()
	samePush := last.Iteration == at.ID && last.Commit == at.Source && last.Base == at.Base
	return samePush && !p.Summary.Notice
}

// SummaryHolds reports whether the summary lists the findings as their threads have them now.
func (p Posted) SummaryHolds(r Reviewer) bool {
	return p.Summary.Listed == listing(finding.InPlace(p.Records)) && p.Summary.Step.Name == r.Step.Name
}

// listing is a digest of the findings that a summary lists.
func listing(records []finding.Tracked) string {
	var rows []string
	for _, r := range finding.InState(records, finding.Open, finding.ResolvedByPerson, finding.Dismissed) {
		rows = append(rows, fmt.Sprint(r.State(), r.Severity, r.FirstKey))
	}
	slices.Sort(rows)
	return marker.Digest(rows...)
}

// Asked reports whether a file's thread answers this very prompt.
func (p Posted) Asked(path, prompt string) bool { return p.files[path].prompt() == prompt }
