package publish

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

func TestNoNumberOfFindingsOverfillsTheSummaryOrLosesOne(t *testing.T) {
	p := Publisher{Secrets: &safetext.Secrets{}, Reviewer: Reviewer{Settings: config.Review{
		MinSeverity: "low", MaxThreads: 15,
	}}}
	for _, count := range []int{16, 100, 500} {
		r := Review{Track: finding.InPlace, Revision: Revision{Iteration: azdo.Iteration{ID: 1}}}
		digest := marker.Digest("code")
		for i := range count {
			r.Findings = append(r.Findings, finding.Finding{
				Severity: "low", Title: fmt.Sprint("Problem ", i), Body: strings.Repeat("It is wrong. ", 100),
				Place: marker.Place{Path: "src/a.go", Line: i + 1, Lines: 1, Code: digest, Before: digest, After: digest},
			})
		}
		plan := p.plan(Posted{}, r)
		text, summary := p.renderSummary(Posted{}, r, plan)
		assert.Len(t, summary.Entries, count-len(plan.Create))
		assert.Equal(t, count <= 100, len(plan.Create) == 15, count)
		assert.Equal(t, count == 16, summary.Entries[len(summary.Entries)-1].Body == r.Findings[0].Body, count)
		assert.Less(t, len(marker.Marker{Summary: &summary}.Stamp(text)), azdo.MaxComment)
		for _, entry := range summary.Entries {
			assert.Contains(t, text, entry.Title+"**")
		}
	}
}
