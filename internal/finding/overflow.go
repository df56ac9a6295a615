package finding

import (
	"slices"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/marker"
)

// overflowRoom is how many bytes of a summary's marker the findings past maxThreads may take in their short form.
const overflowRoom = marker.EntriesRoom * 4 / 5

// HasThread reports whether the finding has a thread, or is to get one. Any other is stored in the summary.
func (r Record) HasThread() bool { return !r.InSummary() && !r.Overflow }

// Entry is the finding as a summary stores it.
func (r Record) Entry() marker.Entry {
	entry := marker.Entry{Severity: string(r.Severity), Title: r.Title, Body: r.Body, Dismissed: r.State() == Dismissed}
	if r.InSummary() {
		entry.File = r.File
	} else {
		entry.ID, entry.Iteration, entry.Place, entry.Also = r.FirstKey, r.Iteration, r.Place, r.Also
		entry.EndOffset, entry.Suggestion = r.EndOffset, r.Suggestion
	}
	return entry
}

// WithEntries adds a summary's findings to those of the threads. It leaves out those that have got a thread since, as
// happens when a run dies before it has written its summary.
func WithEntries(threads []Record, entries []marker.Entry, allDismissed bool) []Record {
	records := slices.Clone(threads)
	for i, e := range entries {
		r := Record{ID: ID{Entry: i + 1}, FirstKey: e.ID, Iteration: e.Iteration, Overflow: e.Place.Path != ""}
		r.Finding = Finding{
			Severity: config.Severity(e.Severity), Title: e.Title, Body: e.Body, File: e.File,
			Place: e.Place, Also: e.Also, EndOffset: e.EndOffset, Suggestion: e.Suggestion,
		}
		if r.Overflow {
			r.File = e.Place.Path
		}
		if e.Dismissed || allDismissed {
			r.Status = WontFix
		}
		if !r.Overflow || !slices.ContainsFunc(threads, func(t Record) bool { return t.FirstKey == e.ID }) {
			records = append(records, r)
		}
	}
	return records
}

// relist plans for an open finding past maxThreads that was reported again. As in a thread, its wording stays.
func (p *Plan) relist(was Tracked, f Finding, rules Rules) {
	now := was
	now.Severity = graverOf(f, was.Finding, rules).Severity
	if also := otherProblem(f, was.Record); also != nil {
		now.Body = strings.TrimSpace("Also reported here: " + also.Title + "\n\n" + also.Body + "\n\n" + now.Body)
	}
	if !f.InSummary() {
		now.Iteration, now.EndOffset, now.Suggestion = rules.Iteration, f.EndOffset, f.Suggestion
		now = now.onReport(f)
		now.Applicable, now.mayOpen = f.Applicable, true
	}
	p.After = append(p.After, now)
}

// onReport moves a finding to the place of a new report, and keeps those of its other places that still have code.
func (t Tracked) onReport(f Finding) Tracked {
	spots := []spot{unmoved(f.Place)}
	if t.hasSeveralPlacesWith(f) {
		t, _ = t.reportedAt(f.Places())
		isFirst := func(s spot) bool { return overlap(s.present(), f.Place) }
		spots = append(spots, slices.DeleteFunc(t.spots(), isFirst)...)
	}
	t.File = f.File
	return t.on(spots...)
}

// openThreads gives threads to the gravest of the findings that wait for one. The threads that this push has got
// already count, so that a review that is run again opens no more. What the summary has no room for gets a thread all
// the same, since it would be lost.
func (p *Plan) openThreads(rules Rules, report Report) {
	free, room := rules.MaxThreads, overflowRoom
	for _, r := range p.After {
		if r.Overflow {
			room -= r.Entry().Short().Size()
		} else if r.Opened == rules.Iteration && r.HasThread() {
			free--
		}
	}
	for i := range p.After {
		r := &p.After[i]
		needsThread := slices.ContainsFunc(rules.ThreadFrom, r.Severity.Reaches)
		standsAsItWas := !r.Now.Changed && !report.Failed
		switch {
		case !r.Overflow || r.State() != Open:
			continue
		case r.mayOpen && (needsThread || rules.MaxThreads == 0 || free > 0 || room < 0):
		case needsThread && standsAsItWas:
			r.Place, r.Iteration = r.spots()[0].present(), rules.Iteration
		default:
			continue
		}
		free, room = free-1, room+r.Entry().Short().Size()
		r.Overflow, r.Opened, r.BornClosed = false, rules.Iteration, rules.BornClosed
		r.Status = r.OpenStatus()
		p.Create = append(p.Create, r.Record)
	}
}
