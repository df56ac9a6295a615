package finding

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"adoagent/internal/config"
	"adoagent/internal/marker"
)

// problem is a fault as it really is, which no review sees directly.
type problem struct {
	title    string
	severity config.Severity
	sites    []*site
	// told is set from a report until the problem goes.
	told, dismissed bool
}

// site is a line that has, or had, a problem.
type site struct {
	line int
	// wordings holds how the line read in each push. Zero means that the problem was not there.
	wordings []int
	// told is set from a report until the problem goes from here.
	told bool
}

func (s *site) wording() int { return s.wordings[len(s.wordings)-1] }

func (p *problem) isThere() bool {
	return slices.ContainsFunc(p.sites, func(s *site) bool { return s.wording() != 0 })
}

// life is a pull request with its threads and its summary.
type life struct {
	problems   []*problem
	path       string
	threads    []Record
	entries    []marker.Entry
	bornClosed bool
	maxThreads int
}

func (l *life) iteration() int { return len(l.problems[0].sites[0].wordings) }

func (l *life) sites() (sites []*site) {
	for _, p := range l.problems {
		sites = append(sites, p.sites...)
	}
	return sites
}

func (l *life) records() []Record { return WithEntries(l.threads, l.entries, false) }

func (l *life) recordOf(p *problem) (_ Record, found bool) {
	for _, r := range l.records() {
		if r.Title == p.title {
			return r, true
		}
	}
	return Record{}, false
}

func (l *life) push() {
	for _, s := range l.sites() {
		s.wordings = append(s.wordings, s.wording())
	}
}

// edit fixes a problem in one place, restores it, or changes its line without mending it.
func (l *life) edit(t *rapid.T) {
	l.push()
	p := rapid.SampledFrom(l.problems).Draw(t, "problem")
	s := rapid.SampledFrom(p.sites).Draw(t, "site")
	s.wordings[l.iteration()-1] = rapid.IntRange(0, 2).Draw(t, "wording")
	s.told = s.told && s.wording() != 0
	p.told = p.told && slices.ContainsFunc(p.sites, func(s *site) bool { return s.told })
}

func (l *life) move(t *rapid.T) {
	l.push()
	l.path = rapid.SampledFrom([]string{"a.go", "b.go"}).Draw(t, "path")
	shift := rapid.IntRange(0, 30).Draw(t, "shift")
	for _, s := range l.sites() {
		s.line += shift
	}
}

func (l *life) setStatus(t *rapid.T) {
	p := rapid.SampledFrom(l.problems).Draw(t, "problem")
	r, _ := l.recordOf(p)
	if r.ID.Thread == 0 {
		return
	}
	status := rapid.SampledFrom([]Status{Active, Resolved, WontFix}).Draw(t, "status")
	l.threads[r.ID.Thread-1].Status, p.dismissed, p.told = status, status == WontFix, p.told && status == Active
}

// placeOf names the site in Before, where a real place has the digest of its neighbour.
func (l *life) placeOf(s *site) marker.Place {
	name := strconv.Itoa(slices.Index(l.sites(), s))
	return marker.Place{Path: l.path, Line: s.line, Lines: 1, Code: strconv.Itoa(s.wording()), Before: name}
}

// track is what reading the change would tell.
func (l *life) track() []Tracked {
	tracked := InPlace(l.records())
	for i, r := range tracked {
		var spots []spot
		for _, place := range r.Places() {
			index, _ := strconv.Atoi(place.Before)
			s := l.sites()[index]
			differs := func(wording int) bool { return strconv.Itoa(wording) != place.Code }
			now := Position{Path: l.path, Line: s.line, Changed: differs(s.wording()), Absent: s.wording() == 0}
			now.CameBack = !now.Changed && slices.ContainsFunc(s.wordings[r.LastReviewed():], differs)
			spots = append(spots, spot{place, now})
		}
		tracked[i] = r.on(spots...).WithStandingPlaceFirst()
	}
	return tracked
}

// report has a model name some of a problem's sites, in one finding or, as separate batches do, in several.
func (l *life) report(t *rapid.T, p *problem) (findings []Finding, named []*site) {
	known, isKnown := l.recordOf(p)
	f := Finding{Severity: p.severity, Title: p.title, File: l.path, Known: known.ID, SaidNew: !isKnown}
	if isKnown && rapid.Bool().Draw(t, "reworded") {
		f.Title = "Other words for " + strconv.Itoa(slices.Index(l.problems, p))
	}
	for _, s := range p.sites {
		if s.wording() == 0 || rapid.Bool().Draw(t, "silent") {
			continue
		}
		if named = append(named, s); len(findings) > 0 && rapid.Bool().Draw(t, "together") {
			findings[0].Also = append(findings[0].Also, l.placeOf(s))
		} else {
			f.Place = l.placeOf(s)
			findings = append(findings, f)
		}
	}
	return findings, named
}

// review has a model report some of the problems. The run may fail, or die before it has posted all.
func (l *life) review(t *rapid.T) {
	report, before := Report{Failed: rapid.IntRange(0, 4).Draw(t, "fails") == 0}, l.track()
	for _, r := range before {
		report.Shown = append(report.Shown, r.ID)
	}
	named := map[*problem][]*site{}
	for _, p := range l.problems {
		if !report.Failed {
			findings, sites := l.report(t, p)
			report.Findings, named[p] = append(report.Findings, findings...), sites
		}
	}
	plan := Reconcile(before, report, Rules{
		Iteration: l.iteration(), MinSeverity: "low", BornClosed: l.bornClosed,
		MaxThreads: l.maxThreads, ThreadFrom: []config.Severity{"critical"},
	})
	dies := rapid.IntRange(0, 4).Draw(t, "dies") == 0
	l.post(t, plan, dies)
	l.checkThreads(t)
	if dies {
		return
	}
	for _, p := range l.problems {
		accepted := slices.ContainsFunc(before, func(r Tracked) bool { return r.Title == p.title && r.dismisses() })
		for _, s := range named[p] {
			_, found := l.recordOf(p)
			require.True(t, found, "%s is lost", p.title)
			p.told, s.told = !accepted, !accepted
		}
	}
	l.checkGate(t, Gate{Blockers: Blockers(InPlace(l.records()), "high"), Failed: report.Failed})
}

// post writes the threads, and then the summary.
func (l *life) post(t *rapid.T, plan Plan, dies bool) {
	var entries []marker.Entry
	for _, after := range plan.After {
		switch {
		case !after.HasThread():
			entries = append(entries, after.Entry())
		case dies && rapid.Bool().Draw(t, "not posted"):
		case after.ID.Thread == 0:
			after.ID = ID{Thread: len(l.threads) + 1}
			l.threads = append(l.threads, after.Record)
		default:
			l.threads[after.ID.Thread-1] = after.Record
		}
	}
	if !dies {
		l.entries = entries
	}
}

func (l *life) checkThreads(t *rapid.T) {
	seen, opened := map[string]bool{}, 0
	for _, r := range l.records() {
		isProblem := slices.ContainsFunc(l.problems, func(p *problem) bool { return p.title == r.Title })
		require.True(t, isProblem && !seen[r.Title], "%s is doubled", r.Title)
		require.True(t, r.HasThread() || r.Severity != "critical", "%s has no thread", r.Title)
		if seen[r.Title] = true; r.Opened == l.iteration() && r.Severity != "critical" {
			opened++
		}
	}
	require.LessOrEqual(t, opened, l.maxThreads, "threads for one push")
}

func (l *life) checkGate(t *rapid.T, gate Gate) {
	for _, p := range l.problems {
		switch r, found := l.recordOf(p); {
		case p.told:
			require.True(t, found && r.State() == Open, "%s is not open", p.title)
			require.True(t, !p.severity.Reaches("high") || gate.Verdict().State == "failed", p.title)
		case p.dismissed:
			require.Equal(t, Dismissed, r.State(), p.title)
		case found && !p.isThere() && !gate.Failed && !r.Verdict.Fixed:
			require.Fail(t, "a problem that went is not closed", p.title)
		}
	}
}

func TestOverAWholeLifeNothingIsDoubledLostOrWavedThrough(t *testing.T) {
	on := func(line, wording int) *site { return &site{line: line, wordings: []int{wording}} }
	rapid.Check(t, func(t *rapid.T) {
		l := &life{path: "a.go", bornClosed: rapid.Bool().Draw(t, "bornClosed"), problems: []*problem{
			{title: "Unchecked error in db.Query", severity: "low", sites: []*site{on(3, 1)}},
			{title: "Unchecked input in db.Query", severity: "critical", sites: []*site{on(3, 1)}},
			{title: "Rows are never closed", severity: "high", sites: []*site{on(3, 1)}},
			{title: "The total overflows", severity: "high", sites: []*site{on(5, 0)}},
			{title: "A lock is kept", severity: "high", sites: []*site{on(40, 1), on(60, 1), on(80, 0)}},
		}}
		l.maxThreads = rapid.SampledFrom([]int{1, 2, 15}).Draw(t, "maxThreads")
		t.Repeat(map[string]func(*rapid.T){"edit": l.edit, "move": l.move, "set status": l.setStatus, "review": l.review})
	})
}
