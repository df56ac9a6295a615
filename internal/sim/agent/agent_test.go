package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
)

func newServer(t *testing.T) (*sim.Server, int) {
	t.Helper()
	t.Parallel()
	s, err := sim.Start(t.Context(), sim.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	_, err = s.Commit(s.Contributor, sim.Change{Files: map[string]string{"src/a": "a", "docs/b": "b"}})
	require.NoError(t, err)
	require.NoError(t, s.CreateBranch(s.Contributor, "feature", "main"))
	_, err = s.Commit(s.Contributor, sim.Change{Branch: "feature", Files: map[string]string{"src/a": "b"}})
	require.NoError(t, err)
	pull, err := s.CreatePullRequest(s.Contributor, sim.NewPullRequest{Source: "feature"})
	require.NoError(t, err)
	return s, pull
}

func checkout(t *testing.T, s *sim.Server, opts agent.Options) *agent.Build {
	t.Helper()
	b, err := agent.Checkout(t.Context(), s, t.TempDir(), opts)
	require.NoError(t, err)
	return b
}

func script(t *testing.T, text string) agent.Task {
	t.Helper()
	manifest := filepath.Join(t.TempDir(), "task.json")
	require.NoError(t, os.WriteFile(manifest, []byte(`{"name":"Sample","inputs":[{"name":"dryRun","defaultValue":false},
		{"name":"a.b","defaultValue":"x"},{"name":"text"},{"name":"file","type":"filePath"}]}`), 0o600))
	return agent.Task{Manifest: manifest, Command: []string{"sh", "-c", text}}
}

func TestCheckout(t *testing.T) {
	s, pull := newServer(t)
	git := func(b *agent.Build, args ...string) string {
		out, err := b.Git(t.Context(), args...)
		require.NoError(t, err)
		return out
	}
	plain := checkout(t, s, agent.Options{PullRequest: pull})
	assert.Equal(t, s.Tip(plain.Ref), git(plain, "rev-list", "HEAD"))
	assert.Equal(t, "HEAD", git(plain, "rev-parse", "--abbrev-ref", "HEAD"))
	assert.NotContains(t, git(plain, "config", "--list"), s.BuildService.Token)

	full := checkout(t, s, agent.Options{
		Branch: "feature", FullDepth: true, PersistCredentials: true, Sparse: []string{"src"},
	})
	assert.Equal(t, "2", git(full, "rev-list", "--count", "HEAD"))
	assert.Contains(t, git(full, "ls-remote", "origin"), "refs/heads/main")
	assert.FileExists(t, filepath.Join(full.Sources, "src", "a"))
	assert.NoDirExists(t, filepath.Join(full.Sources, "docs"))

	require.NoError(t, s.CreateTag(s.Contributor, "v1", "main"))
	assert.Equal(t, s.Tip("main"), git(checkout(t, s, agent.Options{Tag: "v1"}), "rev-parse", "HEAD"))
	assert.NoDirExists(t, filepath.Join(checkout(t, s, agent.Options{NoCheckout: true}).Sources, ".git"))
}

func TestEnvironment(t *testing.T) {
	s, pull := newServer(t)
	b, task := checkout(t, s, agent.Options{PullRequest: pull, NoCheckout: true}), script(t, "")
	task.Inputs, task.Secrets = map[string]string{"text": " hi\n"}, map[string]string{"npm.token": "s3"}
	env, err := b.Environment(task)
	require.NoError(t, err)
	assert.Subset(t, env, []string{
		"INPUT_DRYRUN=false", "INPUT_A_B=x", "INPUT_TEXT=hi", "INPUT_FILE=" + b.Sources, "SECRET_NPM_TOKEN=s3",
		"BUILD_REASON=PullRequest", "SYSTEM_PULLREQUEST_SOURCECOMMITID=" + s.Tip("feature"),
	})
	task.Inputs["typo"] = "x"
	_, err = b.Environment(task)
	require.ErrorContains(t, err, `"typo"`)
}

func TestLoggingCommands(t *testing.T) {
	s, _ := newServer(t)
	b := checkout(t, s, agent.Options{NoCheckout: true})
	got, err := b.Run(t.Context(), script(t, `
		echo 'text ##vso[task.logissue type=error]a%0Ab%AZP250A' >&2
		echo '##vso[task.setvariable variable=n;isOutput=true]2'
		echo '##vso[task.setsecret]s3'; echo 'stray ##vso'; echo page > f
		echo "##vso[task.uploadsummary]$PWD/f"; echo "##vso[artifact.upload artifactname=patch]$PWD/f"
		echo '##vso[task.complete result=SucceededWithIssues]'; printf '##vso[task.complete result=Succeeded]end'`))
	require.NoError(t, err)
	assert.Equal(t, agent.SucceededWithIssues, got.Result)
	assert.Equal(t, "end", got.Message)
	assert.Equal(t, []string{"a\nb%0A"}, got.Errors)
	assert.Len(t, got.Warnings, 1)
	assert.Equal(t, map[string]string{"n": "2"}, got.Outputs)
	assert.Equal(t, []string{"s3"}, got.Secrets)
	assert.Equal(t, "page\n", got.Summary)
	require.Len(t, got.Attachments, 1)
	assert.Equal(t, "patch", got.Attachments[0].Name)

	for _, failing := range []string{"exit 3", `echo "##vso[task.uploadsummary]$PWD/f"; rm f`} {
		got, err = b.Run(t.Context(), script(t, failing))
		require.NoError(t, err)
		assert.Equal(t, agent.Failed, got.Result, failing)
	}
}

func TestCancelAndKill(t *testing.T) {
	s, _ := newServer(t)
	b := checkout(t, s, agent.Options{NoCheckout: true})
	start := func(text string) *agent.Process {
		p, err := b.Start(t.Context(), script(t, text))
		require.NoError(t, err)
		require.Eventually(t, func() bool { return strings.Contains(p.Log(), "ready") }, time.Minute, 5*time.Millisecond)
		return p
	}
	assert.Equal(t, 7, start(`trap 'exit 7' INT; echo ready; while :; do sleep 0.05; done`).Cancel().ExitCode)

	p := start(`(sleep 3; echo survived) & echo ready; wait`)
	require.NoError(t, p.Kill())
	assert.Equal(t, -1, p.Wait().ExitCode)
	if _, err := os.Stat("/proc/self"); err == nil {
		assert.NotContains(t, p.Wait().Log, "survived")
	}
}

func TestJobVariables(t *testing.T) {
	s, _ := newServer(t)
	env, err := checkout(t, s, agent.Options{NoCheckout: true, Reason: "Schedule", JobAttempt: 2}).Environment(
		script(t, ""))
	require.NoError(t, err)
	assert.Subset(t, env, []string{"BUILD_REASON=Schedule", "SYSTEM_STAGENAME=__default", "SYSTEM_JOBATTEMPT=2"})
	assert.Regexp(t, `SYSTEM_JOBID=[0-9a-f-]{36} `, env)
}
