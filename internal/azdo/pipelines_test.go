package azdo

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/transport"
)

func pipelineService(t *testing.T) (*sim.Server, *Client) {
	t.Helper()
	server, err := sim.Start(t.Context(), sim.Options{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.Empty(t, server.Unknown())
		assert.NoError(t, server.Close())
	})
	_, err = server.Commit(server.Contributor, sim.Change{Branch: "main", Message: "Start", Files: map[string]string{"a": "a"}})
	require.NoError(t, err)
	address := Address{server.CollectionURL(), server.Options().Project, server.Options().Repository}
	return server, New(address, Credential{Token: FixedToken(server.BuildService.Token)}, transport.Network{},
		func(string, time.Duration) {})
}

func TestPipelineTokenHoldsItsFolder(t *testing.T) {
	server, client := pipelineService(t)
	for name, folder := range map[string]string{"Work": "/", `Shop Team\Bots\Work`: "/Shop Team/Bots/"} {
		id := server.AddPipeline(name)
		granted, err := client.Has(t.Context(), Repository{ProjectID: sim.ProjectID}.QueueBuilds(id))
		require.NoError(t, err)
		assert.True(t, granted)
		requests := server.Requests()
		assert.Equal(t, fmt.Sprint(sim.ProjectID, folder, id), requests[len(requests)-1].Query.Get("tokens"))
	}
}

func TestLostRunIsFoundInAListWithoutParameters(t *testing.T) {
	server, client := pipelineService(t)
	pipeline := server.AddPipeline("Work", itemParameter)
	other, err := server.QueueRun(server.Contributor, pipeline, map[string]string{itemParameter: "11"})
	require.NoError(t, err)
	server.Intercept(func(w http.ResponseWriter, r sim.Request) bool {
		switch r.Op {
		case sim.OpQueueRun:
			_, err := server.QueueRun(server.BuildService, pipeline, map[string]string{itemParameter: "12"})
			assert.NoError(t, err)
			w.WriteHeader(http.StatusGatewayTimeout)
		case sim.OpListRuns:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"count":2,"value":[{"id":%d,"state":"inProgress"},{"id":%d,"state":"inProgress"}]}`, other, other+1)
		default:
			return false
		}
		return true
	})
	run, err := client.QueueRun(t.Context(), pipeline, 12)
	require.NoError(t, err)
	assert.Equal(t, other+1, run)
	assert.Len(t, server.Runs(), 2)
}
