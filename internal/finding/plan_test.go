package finding

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/config"
	"adoagent/internal/marker"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func at(line int, severity config.Severity, title string) Finding {
	place := marker.Place{Path: "a.go", Line: line, Lines: 1, Code: "code"}
	return Finding{Severity: severity, Title: title, File: place.Path, Place: place}
}

func posted(thread int, f Finding, status Status) Tracked {
	return InPlace([]Record{{Finding: f, ID: ID{Thread: thread}, FirstKey: f.Key(), Iteration: 1, Status: status}})[0]
}

func secondPush() Rules { return Rules{Iteration: 2, MinSeverity: "low"} }

// effect names what a plan does, in a word or two.
func effect(p Plan) string {
	switch {
	case len(p.Create) > 0:
		return "new"
	case len(p.Reopen) > 0:
		return "reopened"
	case len(p.Close) > 0:
		return "closed"
	case len(p.Update) > 0 && p.Update[0].Also != nil:
		return "added"
	}
	return "kept"
}

func TestWhatAReportOnAKnownLineComesTo(t *testing.T) {
	old := at(3, "low", "Unchecked error in db.Query")
	known := func(f Finding) Finding { f.Known = ID{Thread: 1}; return f }
	saidNew := func(f Finding) Finding { f.SaidNew = true; return f }
	for _, c := range []struct {
		status Status
		report Finding
		want   string
	}{
		{WontFix, old, "kept"},
		{WontFix, at(3, "critical", old.Title), "kept"},
		{WontFix, at(3, "medium", "Still an unchecked error in db.Query"), "kept"},
		{WontFix, known(at(3, "low", "The failure is ignored")), "kept"},
		{WontFix, at(3, "critical", "Unchecked input in db.Query"), "new"},
		{WontFix, at(3, "low", "Unchecked input in db.Query"), "new"},
		{WontFix, known(at(3, "critical", "SQL injection")), "new"},
		{WontFix, at(5, "low", "Unchecked error in db.Exec"), "new"},
		{Resolved, old, "kept"},
		{Resolved, at(3, "high", "Rows are never closed"), "new"},
		{Active, known(at(3, "low", "The failure is ignored")), "kept"},
		{Active, at(3, "low", "The failure is ignored"), "added"},
		{Active, saidNew(at(3, "low", "Unchecked input in db.Query")), "added"},
		{Active, saidNew(at(3, "low", "Rows are never closed")), "new"},
		{Active, at(3, "critical", "Unchecked input in db.Query"), "new"},
	} {
		report := Report{Findings: []Finding{c.report}, Shown: []ID{{Thread: 1}}}
		plan := Reconcile([]Tracked{posted(1, old, c.status)}, report, secondPush())
		assert.Equal(t, c.want, effect(plan), "%+v", c)
	}
}

func TestOtherWordsNeverLowerASeverity(t *testing.T) {
	records := []Tracked{posted(1, at(1, "high", "Wrong rate"), Active)}
	plan := Reconcile(records, Report{Findings: []Finding{at(1, "medium", "Never exported")}}, secondPush())
	assert.Equal(t, 1, Blockers(plan.After, "high"))
	plan = Reconcile(records, Report{Findings: []Finding{at(1, "medium", "Wrong rate")}}, secondPush())
	assert.Zero(t, Blockers(plan.After, "high"))
}

func TestWhatResolveMeansDependsOnTheCode(t *testing.T) {
	f := at(1, "high", "Wrong rate")
	for now, want := range map[Position]string{
		{Path: "a.go", Line: 1}:                 "kept",
		{Path: "a.go", Line: 1, Changed: true}:  "reopened",
		{Path: "a.go", Line: 1, CameBack: true}: "reopened",
	} {
		record := Tracked{Record: posted(1, f, Resolved).Record, Now: now}
		assert.Equal(t, want, effect(Reconcile([]Tracked{record}, Report{Findings: []Finding{f}}, secondPush())), now)
	}
}

func TestOnlyEvidenceCloses(t *testing.T) {
	changed, absent := Position{Path: "a.go", Changed: true}, Position{Path: "a.go", Changed: true, Absent: true}
	for name, c := range map[string]struct {
		status Status
		now    Position
		report Report
		want   string
	}{
		"changed, and silence":    {Active, changed, Report{}, "kept"},
		"changed, and said fixed": {Active, changed, Report{Fixed: []ID{{Thread: 1}}}, "closed"},
		"absent":                  {Active, absent, Report{}, "closed"},
		"absent, and resolved":    {Resolved, absent, Report{}, "closed"},
		"absent, and dismissed":   {WontFix, absent, Report{}, "kept"},
		"absent, but unread":      {Active, absent, Report{Unread: map[string]bool{"a.go": true}}, "kept"},
		"absent, but failed":      {Active, absent, Report{Failed: true}, "kept"},
	} {
		record := Tracked{Record: posted(1, at(1, "high", "Wrong rate"), c.status).Record, Now: c.now}
		assert.Equal(t, c.want, effect(Reconcile([]Tracked{record}, c.report, secondPush())), name)
	}
}

func TestOnlyTheLaterOfTwoSimultaneousThreadsGoes(t *testing.T) {
	first := []Tracked{posted(1, at(1, "high", "Wrong rate"), Active)}
	second := []Tracked{posted(2, at(1, "high", "Customers overpay"), Active), posted(3, at(9, "high", "Leak"), Active)}
	assert.Empty(t, Doubled(first, second))
	assert.Equal(t, second[:1], Doubled(second, first))
}

func TestTheGatesVerdict(t *testing.T) {
	generated := Gate{CalledGenerated: []string{"a.min.js"}}
	for _, c := range []struct {
		gate        Gate
		state, says string
	}{
		{Gate{}, "succeeded", "no open finding"},
		{Gate{Blockers: 1, Failed: true}.And(Gate{Blockers: 2}), "failed", "3 open"},
		{Gate{}.And(Gate{Failed: true}), "error", "failed or is incomplete"},
		{Gate{Limited: true}, "error", "did not read all"},
		{generated.And(generated), "succeeded", "alone: a.min.js."},
	} {
		assert.Equal(t, c.state, c.gate.Verdict().State)
		assert.Contains(t, c.gate.Verdict().Description, c.says)
	}
}

func TestAFocusOpensNoGateForWhatItPassedOver(t *testing.T) {
	thread := posted(1, at(1, "high", "Wrong rate"), Active)
	entry := Tracked{Record: Record{Finding: Finding{Severity: "high", Title: "No migration"}, ID: ID{Entry: 1}}}
	changed := Tracked{Record: thread.Record, Now: Position{Path: "a.go", Changed: true, Absent: true}}
	saidFixed := Report{Fixed: []ID{thread.ID}}
	for name, c := range map[string]struct {
		record   Tracked
		report   Report
		blockers int
	}{
		"an entry, and silence":     {entry, Report{}, 1},
		"unchanged, and said fixed": {thread, saidFixed, 1},
		"rated lower":               {thread, Report{Findings: []Finding{at(1, "low", "Wrong rate")}}, 1},
		"rewritten, and silence":    {changed, Report{}, 1},
		"rewritten, and said fixed": {changed, saidFixed, 0},
	} {
		rules := secondPush()
		rules.Fresh = true
		assert.Zero(t, Blockers(Reconcile([]Tracked{c.record}, c.report, rules).After, "high"), name)
		rules.Focused = true
		assert.Equal(t, c.blockers, Blockers(Reconcile([]Tracked{c.record}, c.report, rules).After, "high"), name)
	}
}
