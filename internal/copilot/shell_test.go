//go:build unix

package copilot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/proc"
	"adoagent/internal/sim/model"
)

// These tests script the CLI's bash tool, which it does not have on Windows.

func assertEnded(t *testing.T, pidFile string) {
	pid, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	var state strings.Builder
	err = proc.Run(t.Context(), proc.Command{
		Path: "ps", Args: []string{"-o", "stat=", "-p", strings.TrimSpace(string(pid))}, Env: os.Environ(), Stdout: &state,
	})
	if err != nil {
		require.Equal(t, &proc.ExitError{Code: 1}, err)
	}
	assert.Regexp(t, `^\s*(Z|$)`, state.String())
}

func TestConversation(t *testing.T) {
	server, o := scripted(t)
	server.On("first", model.Create("a.txt", "a"), model.Bash("env"),
		model.Bash("setsid sleep 60 >/dev/null 2>&1 & echo $! >pid"), model.Say("Made\nit."))
	server.On("second", model.Say("Again."))
	var steps []string
	o.OnStep = func(step string) { steps = append(steps, step) }
	o.Env = o.Env.With("GITHUB_TOKEN", "inherited-token").With("TOOL_HOME", "kept")
	conversation := start(t, o)

	first, err := conversation.Ask(t.Context(), "--first")
	require.NoError(t, err)
	assert.Equal(t, "Made\nit.", first.Text)
	assert.Equal(t, model.Name, first.Model)
	assert.FileExists(t, filepath.Join(o.Dir, "a.txt"))
	assert.Subset(t, steps, []string{"create a.txt", "bash env", "Made it."})
	assertEnded(t, filepath.Join(o.Dir, "pid"))
	results := strings.Join(server.ToolResults(), "\n")
	assert.Contains(t, results, "TOOL_HOME=kept")
	assert.NotContains(t, results, "inherited-token")
	assert.NotContains(t, results, server.Key)
	assert.NotContains(t, server.Turns()[0].System, "Co-authored-by")

	second, err := conversation.Ask(t.Context(), "second")
	require.NoError(t, err)
	assert.Equal(t, "Again.", second.Text)
	assert.Contains(t, server.Turns()[4].Body, "--first")
	assert.Positive(t, second.InputTokens)
	assert.Less(t, second.InputTokens, first.InputTokens, "one turn against four")

	conversation.Close()
	assert.NoDirExists(t, conversation.home)
}

func TestAccess(t *testing.T) {
	for access, tools := range map[Access][]string{
		Files:    {"view", "grep", "glob", "edit", "create"},
		ReadOnly: {"view", "grep", "glob"},
	} {
		server, o := scripted(t)
		o.Access = access
		outside := filepath.Join(t.TempDir(), "outside")
		server.On("go", model.Bash("touch shell"), model.Create("file", "a"), model.Create(outside, "a"), model.Say("Done."))
		answer, err := start(t, o).Ask(t.Context(), "go")
		require.NoError(t, err)
		assert.ElementsMatch(t, tools, server.Turns()[0].Tools)
		assert.NoFileExists(t, filepath.Join(o.Dir, "shell"))
		assert.NoFileExists(t, outside)
		assert.True(t, answer.EditDenied)
		if access == Files {
			assert.FileExists(t, filepath.Join(o.Dir, "file"))
			assert.Equal(t, []string{"bash touch shell", "create " + outside}, answer.Denied)
		} else {
			assert.NoFileExists(t, filepath.Join(o.Dir, "file"))
		}
	}
}

func TestBackgroundCommandDoesNotHoldTheAnswer(t *testing.T) {
	server, o := scripted(t)
	o.Env = o.Env.With("COPILOT_TASK_WAIT_TIMEOUT_SECONDS", "1")
	server.On("go", model.Tool("bash", map[string]string{
		"command": "echo $$ >pid; exec sleep 900", "description": "serve", "mode": "async",
	}), model.Say("Done."))
	_, err := start(t, o).Ask(t.Context(), "go")
	require.NoError(t, err)
	assertEnded(t, filepath.Join(o.Dir, "pid"))
}
