package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/marker"
)

// Report is what a review says of one push.
type Report struct {
	// Findings are the gravest first, and include those below minSeverity.
	Findings []Finding
	// Shown lists the earlier findings that the model was told of, and Fixed those that it says are fixed.
	Shown, Fixed []ID
	// Unread holds the paths of the changed files that the model did not see in full.
	Unread map[string]bool
	// Failed is set when no file was read.
	Failed bool
}

// Rules are the terms on which a report is posted.
type Rules struct {
	Iteration   int
	MinSeverity config.Severity
	// MaxThreads is how many threads one push may get, or zero for any number. A finding that reaches one of ThreadFrom
	// gets one regardless.
	MaxThreads int
	ThreadFrom []config.Severity
	// BornClosed is set when threads are created closed.
	BornClosed bool
	// Fresh is set for a complete review that someone asked for. It replaces the open findings that have no place.
	Fresh bool
	// Focused is set for a review that was told to look at something in particular. It may have passed over the rest,
	// so it lowers no severity, and closes only what it judged after the code had changed.
	Focused bool
}

// Repeat is a record that was reported again.
type Repeat struct {
	// Record is as the thread is to have it.
	Record Record
	// Also is the new report, if it may be of another problem. The thread then shows both.
	Also *Finding
}

// Closure is a record whose problem went.
type Closure struct {
	Record   Record
	Evidence string
}

// Plan is what a review changes in the threads.
type Plan struct {
	Create []Record
	// Update holds the records whose place, severity or words changed, and Reopen those that were closed.
	Update []Repeat
	Reopen []Record
	Close  []Closure
	// After is every finding as it stands once the plan is carried out, the gravest first.
	After []Tracked
	// HeldBack counts the findings below minSeverity.
	HeldBack int
}

// Reconcile decides what to post.
func Reconcile(records []Tracked, report Report, rules Rules) Plan {
	var plan Plan
	reported := map[int]bool{}
	for _, m := range gather(report, records) {
		if m.record < 0 {
			plan.add(m.Finding, rules)
			continue
		}
		reported[m.record] = true
		switch was := records[m.record]; {
		case was.HasThread() || was.dismisses():
			plan.repeat(was, m.Finding, rules)
		case was.Overflow:
			plan.relist(was, m.Finding, rules)
		default:
			// An entry has no thread to keep, and its file may have come into the change.
			plan.add(graverOf(m.Finding, was.Finding, rules), rules)
		}
	}
	for i, r := range records {
		if !reported[i] {
			plan.unreported(r, report, rules)
		}
	}
	Sort(plan.After)
	plan.openThreads(rules, report)
	return plan
}

// Sort puts the gravest findings first, and those of one severity in the order of their places.
func Sort(records []Tracked) {
	slices.SortStableFunc(records, func(a, b Tracked) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Now.Path, b.Now.Path),
			a.Now.Line-b.Now.Line, cmp.Compare(a.Title, b.Title))
	})
}

// graverOf keeps the earlier severity, unless the new report is surely of the same problem.
func graverOf(f, earlier Finding, rules Rules) Finding {
	surelySame := f.Known != ID{} || sameWords(f, earlier)
	if mayLower := surelySame && !rules.Focused; !mayLower && earlier.Severity.Rank() > f.Severity.Rank() {
		f.Severity = earlier.Severity
	}
	return f
}

func (p *Plan) add(f Finding, rules Rules) {
	if !f.Severity.Reaches(rules.MinSeverity) {
		p.HeldBack++
		return
	}
	added := InPlace([]Record{{Finding: f, Iteration: rules.Iteration}})[0]
	if !f.InSummary() {
		added.FirstKey, added.Overflow, added.mayOpen = f.Key(), true, true // openThreads decides.
	}
	p.After = append(p.After, added)
}

// OpenStatus is the status of the thread while its finding is open.
func (r Record) OpenStatus() Status {
	if r.BornClosed {
		return Closed
	}
	return Active
}

// repeat plans for a record that was reported again.
func (p *Plan) repeat(was Tracked, f Finding, rules Rules) {
	switch {
	case was.dismisses(), was.LastReviewed() > rules.Iteration:
		p.After = append(p.After, was)
		return
	case was.State() != Open && !f.Severity.Reaches(rules.MinSeverity):
		p.HeldBack++
		p.After = append(p.After, was)
		return
	}
	now := was
	now.Severity = graverOf(f, was.Finding, rules).Severity
	// A stale fingerprint would pass for evidence of a fix in the next run.
	moved := !f.InSummary() && (was.Adopted || was.Now.Changed || was.Now.Path != was.Place.Path)
	if was.hasSeveralPlacesWith(f) {
		if now, moved = now.reportedAt(f.Places()); moved {
			now.Iteration = rules.Iteration
		}
	} else if moved {
		now.Place, now.File, now.Iteration = f.Place, f.File, rules.Iteration
		now.Now = Position{Path: f.Place.Path, Line: f.Place.Line}
	}
	if moved && was.Adopted {
		now.Adopted, now.FirstKey = false, f.Key()
	}
	if also := otherProblem(f, was.Record); also != nil || moved || now.Severity != was.Severity {
		p.Update = append(p.Update, Repeat{now.Record, also})
	}
	if now.State() != Open || was.wasSettled() {
		p.Reopen = append(p.Reopen, now.Record)
		now.Verdict, now.AgentPushed, now.Withdrawal = marker.Verdict{Iteration: rules.Iteration}, false, Withdrawal{}
		if now.Status != Active {
			now.Status = now.OpenStatus()
		}
	}
	p.After = append(p.After, now)
}

// otherProblem returns the finding if little but its place says that it is the record's, so that its words are
// not lost.
func otherProblem(f Finding, r Record) *Finding {
	confirmed := f.Known == r.ID && f.Severity.Rank() <= r.Severity.Rank()+1
	if confirmed || sameWords(f, r.Finding) || strings.Contains(r.Body, f.Title) {
		return nil
	}
	return &f
}

// unreported plans for a record that was not reported again.
func (p *Plan) unreported(r Tracked, report Report, rules Rules) {
	evidence, replacesEntries := evidenceOfFix(r, report, rules), rules.Fresh && !rules.Focused
	switch {
	case !r.HasThread() && evidence != "", r.InSummary() && r.State() == Open && replacesEntries:
		return
	case evidence != "":
		p.Close = append(p.Close, Closure{r.Record, evidence})
		r.Status, r.AgentPushed = Resolved, false
		r.Verdict = marker.Verdict{Fixed: true, Iteration: rules.Iteration}
	}
	p.After = append(p.After, r)
}

// evidenceOfFix is empty when a record that was not reported again must be left as it is.
func evidenceOfFix(r Tracked, report Report, rules Rules) string {
	switch state := r.State(); {
	case state == Fixed && r.Verdict.Closing:
		return "an earlier run found it fixed"
	case state != Open && state != ResolvedByPerson, r.LastReviewed() > rules.Iteration:
		return ""
	case r.Verdict.Fixed:
		return "" // A person reopened it.
	case rules.Focused && (!r.Now.Changed || !slices.Contains(report.Fixed, r.ID)):
		return ""
	case slices.Contains(report.Fixed, r.ID):
		return "the reviewer found it fixed"
	case r.isGone(report):
		return "its code is no longer in the pull request, and it was not reported again"
	}
	return ""
}

// String describes the plan, for a log.
func (p Plan) String() string {
	var out strings.Builder
	for _, f := range p.Create {
		fmt.Fprintf(&out, "New: %s:%d, %s: %s\n", f.File, f.Place.Line, f.Severity, f.Title)
	}
	for _, r := range InState(p.After, Open) {
		if !r.HasThread() {
			fmt.Fprintf(&out, "In the summary: %s:%d, %s: %s\n", cmp.Or(r.Now.Path, r.File), r.Now.Line, r.Severity, r.Title)
		}
	}
	for _, r := range p.Reopen {
		fmt.Fprintf(&out, "Back: thread %d, %s\n", r.ID.Thread, r.Title)
	}
	for _, closure := range p.Close {
		fmt.Fprintf(&out, "Fixed: thread %d, %s\n", closure.Record.ID.Thread, closure.Record.Title)
	}
	fmt.Fprintf(&out, "Open findings: %d. Below minSeverity: %d.", len(InState(p.After, Open)), p.HeldBack)
	return out.String()
}
