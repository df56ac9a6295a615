package workspace

import (
	"context"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/proc"
	"adoagent/internal/sim"
)

func machineWith(t *testing.T, log *host.Host, env ...string) Machine {
	settings := config.Settings{Command: config.AgentTask, Secrets: map[string]string{"apiKey": "sk-0123456789"}}
	settings.Model.APIKey = settings.Secrets["apiKey"]
	machine, err := NewMachine(t.Context(), log, append(env, "PATH="+os.Getenv("PATH")), settings)
	require.NoError(t, err)
	machine.TempDir = t.TempDir()
	return machine
}

func TestAModelGetsNoCredentialUnderAnyName(t *testing.T) {
	machine := machineWith(t, host.Terminal(io.Discard),
		"GH_TOKEN=github_pat_0123", "MINE=x github_pat_0123", "COPY=sk-0123456789", "SECRET_DB=hunter22", "KEPT=1")
	env := machine.WithoutCredentials(machine.Env).Unset("PATH")
	assert.Equal(t, proc.Env{"KEPT=1"}, env)
}

func TestARenewedTokenServesRESTAndGitAndIsMasked(t *testing.T) {
	server, err := sim.Start(t.Context(), sim.Options{})
	require.NoError(t, err)
	defer server.Close()
	tip, err := server.Commit(server.Contributor, sim.Change{Branch: "main", Message: "First", Files: map[string]string{"a": "a"}})
	require.NoError(t, err)
	log, current := host.Terminal(io.Discard), server.NewPAT(server.Contributor, sim.ScopeCode)
	source := func(context.Context) (string, error) { return current.Token, nil }
	address := azdo.Address{CollectionURL: server.CollectionURL(), Project: sim.ProjectID, Repository: sim.RepositoryID}
	repo := machineWith(t, log).Open(log, config.Settings{}, address, azdo.Credential{Token: source})
	checkout, clone, err := repo.Clone(t.Context(), server.RepositoryURL())
	require.NoError(t, err)

	for range 2 {
		_, err = repo.Client.GetRepository(t.Context())
		require.NoError(t, err)
		fetched, err := clone.FetchBranch(t.Context(), "refs/heads/main", 1)
		require.NoError(t, err)
		assert.Equal(t, tip, fetched)
		assert.Equal(t, "***", log.Secrets.Mask(current.Token))
		server.ExpireToken(current)
		current = server.NewPAT(server.Contributor, sim.ScopeCode)
	}
	require.NoError(t, checkout.Close(t.Context(), false))
	assert.NoDirExists(t, clone.Dir)
}
