package finding

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/marker"
)

func TestHowAWithdrawnFindingStands(t *testing.T) {
	f := at(1, "high", "Wrong rate")
	for name, c := range map[string]struct {
		change func(*Tracked)
		state  State
		// again is what a new report comes to.
		again string
	}{
		"closed":           {func(*Tracked) {}, Withdrawn, "kept"},
		"born closed":      {func(r *Tracked) { r.BornClosed = true }, Withdrawn, "kept"},
		"adopted":          {func(r *Tracked) { r.Adopted = true }, Withdrawn, "kept"},
		"not yet closed":   {func(r *Tracked) { r.Status, r.Withdrawal.Closing = Active, true }, Withdrawn, "kept"},
		"its line changed": {func(r *Tracked) { r.Now.Changed = true }, Withdrawn, "kept"},
		"evidence gone":    {func(r *Tracked) { r.Now.EvidenceGone = true }, Withdrawn, "reopened"},
		"reopened":         {func(r *Tracked) { r.Status = Active }, Open, "reopened"},
		"the agent pushed": {func(r *Tracked) { r.AgentPushed = true }, Open, "reopened"},
		"won't fix":        {func(r *Tracked) { r.Status = WontFix }, Dismissed, "kept"},
	} {
		record := posted(1, f, Closed)
		record.Withdrawal.Evidence = marker.Evidence{Path: "b.go", Quote: "rate / 100"}
		c.change(&record)
		assert.Equal(t, c.state, record.State(), name)
		assert.Equal(t, c.again, effect(Reconcile([]Tracked{record}, Report{Findings: []Finding{f}}, secondPush())), name)
	}
}
