package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

func TestPipelineRuns(t *testing.T) {
	w := newWorld(t, sim.Options{})
	runs := fmt.Sprint("Web%20Shop/_apis/pipelines/", w.AddPipeline("pilot", "workItemId"), "/runs")
	const body = `{"templateParameters":{"workItemId":"12"}}`
	assert.Equal(t, 403, w.send(w.Reader, "POST", runs, body).status)
	assert.Equal(t, 401, w.send(w.NewPAT(w.Contributor, sim.ScopeBuild), "POST", runs, body).status)
	assert.Contains(t, w.send(w.Contributor, "POST", runs, `{"templateParameters":{"other":"1"}}`).body,
		"Unexpected parameter 'other'")
	assert.Equal(t, 404, w.send(w.Contributor, "POST", "Web%20Shop/_apis/pipelines/99/runs", body).status)

	for result, end := range map[string]func(int) error{
		"succeeded": w.FinishRun, "failed": w.FailRun, "canceled": w.CancelRun,
	} {
		assert.Equal(t, "inProgress", at(t, w.send(w.Contributor, "POST", runs, body).body, "state"))
		require.Len(t, w.QueuedRuns(), 1)
		run := w.QueuedRuns()[0]
		assert.Equal(t, map[string]string{"workItemId": "12"}, run.Parameters)
		build := fmt.Sprint("Web%20Shop/_apis/build/builds/", run.ID)
		assert.Equal(t, "notStarted", at(t, w.get(build).body, "status"))
		require.NoError(t, w.StartRun(run.ID))
		assert.Equal(t, "inProgress", at(t, w.get(build).body, "status"))
		require.NoError(t, end(run.ID))
		require.Error(t, end(run.ID))
		assert.Equal(t, result, at(t, w.get(build).body, "result"))
		assert.Equal(t, result, at(t, w.get(fmt.Sprint(runs, "/", run.ID)).body, "result"))
	}
	assert.Equal(t, []any{"completed", "completed", "completed"}, column(t, w.get(runs).body, "value", "state"))
}
