package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/config"
)

func TestWhatTheSettingsNeed(t *testing.T) {
	for given, want := range map[[2]string]Needs{
		{"modelName", "m"}:              {Pushes: true, Model: true},
		{"githubToken", "github_pat_1"}: {Pushes: true},
		{"dryRun", "true"}:              {Model: true},
		{"copilotPrompt", "tidy"}:       {Pushes: true, Branches: true, Model: true},
		{"areaPath", "Shop"}:            {Pushes: true, Branches: true, WorkItems: true, Model: true},
	} {
		unset := func(string) (string, bool) { return "", false }
		settings, err := config.Load(config.AgentTask, config.Source{Given: map[string]string{given[0]: given[1]}, Lookup: unset})
		require.NoError(t, err)
		want.Repository, want.Comments, want.Copilot = true, true, true
		assert.Equal(t, want, AgentNeeds(settings), given)
	}
}
