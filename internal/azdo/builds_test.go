package azdo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/transport"
)

// builtPull is a pull request with one build policy.
type builtPull struct {
	*sim.Server
	t            *testing.T
	client       *Client
	pull, policy int
}

func newBuiltPull(t *testing.T) builtPull {
	server, client := pipelineService(t)
	p := builtPull{Server: server, t: t, client: client, policy: server.AddBuildPolicy("CI")}
	require.NoError(t, server.CreateBranch(server.Contributor, "feature", "main"))
	p.push("feature", "b")
	var err error
	p.pull, err = server.CreatePullRequest(server.Contributor, sim.NewPullRequest{Source: "feature"})
	require.NoError(t, err)
	return p
}

func (p builtPull) push(branch, file string) {
	_, err := p.Commit(p.Contributor, sim.Change{Branch: branch, Files: map[string]string{file: "text"}})
	require.NoError(p.t, err)
}

func (p builtPull) build(policy int, build sim.Build) int {
	id, err := p.RunPolicyBuild(p.pull, policy, build)
	require.NoError(p.t, err)
	return id
}

func (p builtPull) read() PullRequest {
	pr, err := p.client.GetPullRequest(p.t.Context(), p.pull)
	require.NoError(p.t, err)
	return pr
}

// failed also counts the requests that it took.
func (p builtPull) failed(pr PullRequest) ([]FailedBuild, int) {
	before := len(p.Requests())
	builds, err := p.client.FailedBuilds(p.t.Context(), pr)
	require.NoError(p.t, err)
	return builds, len(p.Requests()) - before
}

func TestOnlyAFailureOfTheCurrentCommitCounts(t *testing.T) {
	p := newBuiltPull(t)
	expectNone := func(when string, pr PullRequest, requests int) {
		builds, took := p.failed(pr)
		assert.Empty(t, builds, when)
		assert.Equal(t, requests, took, when)
	}
	expectNone("before any build", p.read(), 1)
	for result, requests := range map[string]int{"succeeded": 1, "running": 1, "canceled": 2} {
		p.build(p.policy, sim.Build{Result: "failed"})
		p.build(p.policy, sim.Build{Result: result})
		expectNone(result, p.read(), requests)
	}

	required := p.build(p.policy, sim.Build{Result: "failed"})
	optional := p.build(p.AddOptionalBuildPolicy("Lint"), sim.Build{YAMLError: "Unexpected value 'stps'"})
	p.push("main", "c")
	builds, _ := p.failed(p.read())
	page := p.CollectionURL() + "Web%20Shop/_build/results?buildId="
	assert.Equal(t, []FailedBuild{
		{ID: required, Name: "CI", URL: page + "507", Blocking: true},
		{ID: optional, Name: "Lint", URL: page + "508", Errors: []string{"Unexpected value 'stps'"}},
	}, builds)
	assert.Equal(t, "refs/heads/main", p.read().TargetBranch)

	ahead := p.read()
	ahead.SourceCommit = p.Tip("refs/heads/main")
	expectNone("before the policies have seen a push", ahead, 1)
	p.push("feature", "d")
	expectNone("after a push", p.read(), 1)
}

func TestWhatFailedInABuild(t *testing.T) {
	p := newBuiltPull(t)
	id := p.build(p.policy, sim.Build{
		Steps: []sim.Step{
			{Name: "Restore", Log: "fine"},
			{Name: "Compile", Log: "one\n##[error]no such name\nthree", Errors: []string{"no such name", "exit 1"}},
			{Name: "Test", Errors: []string{"exit 2"}},
		},
		FailedTests: []sim.FailedTest{{Name: "Adds", Message: "got 3", StackTrace: "at add"}, {Name: "Rounds"}},
	})
	steps, err := p.client.FailedSteps(t.Context(), id)
	require.NoError(t, err)
	require.Equal(t, []FailedStep{
		{"Job", "Compile", []StepError{{Message: "no such name", LogLine: 3}, {Message: "exit 1", LogLine: 5}}, 6},
		{"Job", "Test", []StepError{{Message: "exit 2", LogLine: 2}}, 7},
	}, steps)

	lengths, err := p.client.LogLengths(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, map[int]int{5: 3, 6: 6, 7: 3}, lengths)
	lines, err := p.client.LogLines(t.Context(), id, 6, 3, 4)
	require.NoError(t, err)
	require.Len(t, lines, 2)
	assert.Regexp(t, `Z ##\[error]no such name$`, lines[0])

	tests, total, err := p.client.FailedTests(t.Context(), id, 1)
	require.NoError(t, err)
	assert.Equal(t, []FailedTest{{"Adds", "got 3", "at add"}}, tests)
	assert.Equal(t, 2, total)

	steps, err = p.client.FailedSteps(t.Context(), p.build(p.policy, sim.Build{YAMLError: "bad"}))
	require.NoError(t, err)
	assert.Empty(t, steps)

	pat := Credential{Token: FixedToken(p.NewPAT(p.Contributor, sim.ScopeCode).Token), Personal: true}
	limited := New(p.client.Address, pat, transport.Network{}, nil)
	_, err = limited.FailedBuilds(t.Context(), p.read())
	assert.ErrorContains(t, err, "Build (Read)")
	_, _, err = limited.FailedTests(t.Context(), id, 1)
	assert.ErrorContains(t, err, "Test Management (Read)")
}
