package report

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/host"
)

func TestReportsAddUpToTheWorstAndHideSecrets(t *testing.T) {
	var out strings.Builder
	log := host.Terminal(&out)
	log.Secrets.Add("key", "hunter22")
	total := Report{Handled: 1, Commit: "a"}.And(Failure(log, nil), Issue(log, errors.New("bad hunter22")), Report{Handled: 2})
	assert.Equal(t, Report{host.SucceededWithIssues, 3, "a", []string{"**Problem**\n\n```\nbad ***\n```"}}, total)
	assert.Equal(t, "warning: bad ***\n", out.String())
	assert.Equal(t, host.Failed, Failure(log, errors.New("worse")).And(total).Result)
}

func TestSARIFPlacesOnlyWhatIsInTheFile(t *testing.T) {
	results := Review{Findings: []Finding{
		{Severity: "critical", File: "a b.go", Line: 2, EndLine: 3, Placed: true},
		{Severity: "medium", File: "a.go", Line: 2, EndLine: 2, Placed: true, Removed: true},
		{Severity: "low", File: "elsewhere.go"},
	}}.sarif("1").Runs[0].Results
	assert.Equal(t, []string{"error", "warning", "note"}, []string{results[0].Level, results[1].Level, results[2].Level})
	assert.Equal(t, "a%20b.go", results[0].Locations[0].Physical.Artifact.URI)
	assert.Equal(t, sarifRegion{2, 3}, results[0].Locations[0].Physical.Region)
	assert.Zero(t, results[1].Locations[0].Physical.Region)
	assert.Empty(t, results[2].Locations)
}
