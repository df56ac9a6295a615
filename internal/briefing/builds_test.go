package briefing

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

const exitCode = "Bash exited with code '1'."

// noise is lines of 100 bytes.
func noise(lines int) string { return strings.Repeat("ok  "+strings.Repeat("x", 95)+"\n", lines) }

func (w *world) fail(steps ...sim.Step) {
	w.must(w.RunPolicyBuild(w.pull, w.AddBuildPolicy("CI"), sim.Build{Steps: steps}))
}

// linesAskedFor lists the size of each range of a log that was read.
func (w *world) linesAskedFor() (sizes []int) {
	for _, r := range w.Requests() {
		if r.Op == sim.OpGetLog {
			first, last := w.must(strconv.Atoi(r.Query.Get("startLine"))), w.must(strconv.Atoi(r.Query.Get("endLine")))
			sizes = append(sizes, last-first+1)
		}
	}
	return sizes
}

func TestFailedBuildsWithTheirErrorsTestsAndLogs(t *testing.T) {
	w := smallWorld(t)
	assert.Contains(t, w.write(w.briefer()).Prompt, "No policy build stands as failed")
	w.must(w.RunPolicyBuild(w.pull, w.AddBuildPolicy("CI"), sim.Build{
		Steps: []sim.Step{
			{Name: "Restore", Log: "all restored"},
			{Name: "Test", Log: "--- FAIL: TestRound\n", Errors: []string{exitCode}},
		},
		FailedTests: []sim.FailedTest{{Name: "TestRound", Message: "got 3", StackTrace: "round_test.go:9"}},
	}))
	w.must(w.RunPolicyBuild(w.pull, w.AddOptionalBuildPolicy("Lint"), sim.Build{YAMLError: "Unexpected value 'stps'"}))
	b := w.write(w.briefer())
	assert.Empty(t, b.Unread)
	for _, shown := range []string{
		"Build: CI\n\n## Step: Job > Test\n\n- " + exitCode, "## TestRound\n\ngot 3\nround_test.go:9",
		"Starting: Test\n--- FAIL: TestRound\n##[error]" + exitCode, "It is optional", "Unexpected value 'stps'",
	} {
		assert.Contains(t, b.Prompt, shown)
	}
	assert.NotContains(t, b.everything(), "all restored")
}

func TestAReportedErrorIsReadWithoutASearch(t *testing.T) {
	w := smallWorld(t)
	log := noise(50_000) + "before\n##[error]no such name\nafter\n" + noise(50_000)
	w.fail(sim.Step{Name: "Build", Log: log, Errors: []string{"no such name", exitCode}})
	excerpt := w.write(w.briefer()).files["build-501-log-5.txt"]
	assert.Contains(t, excerpt, "[Lines 1 to 49982 are left out.]")
	assert.Contains(t, excerpt, "before\n##[error]no such name\nafter\n")
	assert.Contains(t, excerpt, exitCode)
	assert.Equal(t, []int{200, 51}, w.linesAskedFor())
}

func TestAFailureIsFoundInTheMiddleOfALogOf100MB(t *testing.T) {
	w := smallWorld(t)
	log := noise(400_000) + "round_test.go:9: got 3\n--- FAIL: TestRound\n" + noise(600_000) + "FAIL\n"
	w.fail(sim.Step{Name: "Test", Log: log, Errors: []string{exitCode}})
	briefer, o := w.briefer()
	briefer.timeLimit *= 10 // A busy machine must not decide.
	b := w.write(briefer, o)
	assert.Empty(t, b.Unread)
	require.Less(t, len(b.files["build-501-log-5.txt"]), 30_000)
	assert.Contains(t, b.files["build-501-log-5.txt"], "round_test.go:9: got 3\n--- FAIL: TestRound\n")
	for _, lines := range w.linesAskedFor() {
		require.Less(t, lines*100, 2*rangeBytes)
	}
}

func TestALogOfFailuresAndLongLinesStaysSmall(t *testing.T) {
	w := smallWorld(t)
	log := "error: the cause\n" + strings.Repeat("error: a consequence\n", 50_000) + strings.Repeat("x", 2<<20)
	w.fail(sim.Step{Name: "Build", Log: log, Errors: []string{exitCode}})
	excerpt := w.write(w.briefer()).files["build-501-log-5.txt"]
	require.Less(t, len(excerpt), 20_000)
	assert.Contains(t, excerpt, "error: the cause")
}
