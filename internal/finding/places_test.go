package finding

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/marker"
)

func TestWhichReportsAreFolded(t *testing.T) {
	first, second := at(3, "low", "A lock is kept"), at(50, "low", "A lock is kept")
	both := Report{Findings: []Finding{first, second}}

	plan := Reconcile(nil, Report{Findings: []Finding{at(90, "high", first.Title), first, second}}, secondPush())
	require.Len(t, plan.Create, 2, "another severity is another finding")
	assert.Equal(t, []marker.Place{second.Place}, plan.Create[1].Also)

	plan = Reconcile([]Tracked{posted(1, first, WontFix)}, both, secondPush())
	require.Len(t, plan.Create, 1, "a dismissal hides no new place")
	assert.Equal(t, []marker.Place{second.Place}, plan.Create[0].Places())

	plan = Reconcile([]Tracked{posted(1, first, Active), posted(2, second, Active)}, both, secondPush())
	assert.Empty(t, plan.Create)
	assert.Empty(t, plan.Update, "two threads stay apart")
}
