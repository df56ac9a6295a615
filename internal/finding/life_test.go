package finding

import (
	"fmt"
	"slices"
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
	line     int
	// wordings holds how its line read in each push. Zero means that the problem was not there.
	wordings []int
	// thread is zero until it is posted. told is set from a report until the problem goes.
	thread          int
	told, dismissed bool
}

func (p *problem) wording() int { return p.wordings[len(p.wordings)-1] }

// life is a pull request with its threads.
type life struct {
	problems   []*problem
	path       string
	records    []Record
	bornClosed bool
}

func (l *life) iteration() int { return len(l.problems[0].wordings) }

func (l *life) push() {
	for _, p := range l.problems {
		p.wordings = append(p.wordings, p.wording())
	}
}

// edit fixes a problem, restores it, or changes its line without mending it.
func (l *life) edit(t *rapid.T) {
	l.push()
	p := rapid.SampledFrom(l.problems).Draw(t, "problem")
	p.wordings[l.iteration()-1] = rapid.IntRange(0, 2).Draw(t, "wording")
	p.told = p.told && p.wording() != 0
}

func (l *life) move(t *rapid.T) {
	l.push()
	l.path = rapid.SampledFrom([]string{"a.go", "b.go"}).Draw(t, "path")
	shift := rapid.IntRange(0, 30).Draw(t, "shift")
	for _, p := range l.problems {
		p.line += shift
	}
}

func (l *life) setStatus(t *rapid.T) {
	p := rapid.SampledFrom(l.problems).Draw(t, "problem")
	if p.thread == 0 {
		return
	}
	status := rapid.SampledFrom([]Status{Active, Resolved, WontFix}).Draw(t, "status")
	l.records[p.thread-1].Status, p.dismissed, p.told = status, status == WontFix, p.told && status == Active
}

// track is what reading the change would tell.
func (l *life) track() []Tracked {
	tracked := InPlace(l.records)
	for _, p := range l.problems {
		if p.thread == 0 {
			continue
		}
		r := &tracked[p.thread-1]
		differs := func(wording int) bool { return fmt.Sprint(wording) != r.Place.Code }
		r.Now = Position{Path: l.path, Line: p.line, Changed: differs(p.wording()), Absent: p.wording() == 0}
		r.Now.CameBack = !r.Now.Changed && slices.ContainsFunc(p.wordings[r.LastReviewed():], differs)
	}
	return tracked
}

// review has a model report some of the problems. The run may fail, or die before it has posted all.
func (l *life) review(t *rapid.T) {
	report, before := Report{Failed: rapid.IntRange(0, 4).Draw(t, "fails") == 0}, l.track()
	var reported []*problem
	for _, p := range l.problems {
		if p.thread != 0 {
			report.Shown = append(report.Shown, ID{Thread: p.thread})
		}
		if report.Failed || p.wording() == 0 || rapid.Bool().Draw(t, "silent") {
			continue
		}
		f := Finding{Severity: p.severity, Title: p.title, File: l.path, Known: ID{Thread: p.thread}, SaidNew: p.thread == 0}
		f.Place = marker.Place{Path: l.path, Line: p.line, Lines: 1, Code: fmt.Sprint(p.wording())}
		if p.thread != 0 && rapid.Bool().Draw(t, "reworded") {
			f.Title = "Quite different words"
		}
		report.Findings, reported = append(report.Findings, f), append(reported, p)
	}
	plan := Reconcile(before, report, Rules{Iteration: l.iteration(), MinSeverity: "low", BornClosed: l.bornClosed})

	dies := rapid.IntRange(0, 4).Draw(t, "dies") == 0
	for _, after := range plan.After {
		if dies && rapid.Bool().Draw(t, "not posted") {
			continue
		} else if after.ID.Thread == 0 {
			p := l.problems[slices.IndexFunc(l.problems, func(p *problem) bool { return p.title == after.Title })]
			require.Zero(t, p.thread, "%s is doubled", after.Title)
			l.records = append(l.records, Record{})
			p.thread, after.ID.Thread = len(l.records), len(l.records)
		}
		l.records[after.ID.Thread-1] = after.Record
	}
	if dies {
		return
	}
	for _, p := range reported {
		require.NotZero(t, p.thread, "%s is lost", p.title)
		accepted := p.thread <= len(before) && before[p.thread-1].State() == ResolvedByPerson &&
			!before[p.thread-1].Now.Changed && !before[p.thread-1].Now.CameBack
		p.told = !p.dismissed && !accepted
	}
	l.checkGate(t, Gate{Blockers: Blockers(plan.After, "high"), Failed: report.Failed})
}

func (l *life) checkGate(t *rapid.T, gate Gate) {
	for _, p := range l.problems {
		if p.told {
			require.Equal(t, Open, l.records[p.thread-1].State(), p.title)
			require.True(t, !p.severity.Reaches("high") || gate.Verdict().State == "failed", p.title)
		} else if p.dismissed {
			require.Equal(t, Dismissed, l.records[p.thread-1].State(), p.title)
		} else if p.thread != 0 && p.wording() == 0 && !gate.Failed && !l.records[p.thread-1].Verdict.Fixed {
			require.Fail(t, "a problem that went is not closed", p.title)
		}
	}
}

func TestOverAWholeLifeNothingIsDoubledLostOrWavedThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := &life{path: "a.go", bornClosed: rapid.Bool().Draw(t, "bornClosed"), problems: []*problem{
			{title: "Unchecked error in db.Query", severity: "low", line: 3, wordings: []int{1}},
			{title: "Unchecked input in db.Query", severity: "critical", line: 3, wordings: []int{1}},
			{title: "Rows are never closed", severity: "high", line: 3, wordings: []int{1}},
			{title: "The total overflows", severity: "high", line: 5, wordings: []int{0}},
		}}
		t.Repeat(map[string]func(*rapid.T){"edit": l.edit, "move": l.move, "set status": l.setStatus, "review": l.review})
	})
}
