package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/copilot"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// A script takes npm's place, and hands over the real CLI that the tests already have.
func TestTheCopilotCLIIsInstalledOnceAndOnlyForWork(t *testing.T) {
	w := newWorld(t)
	installed, standIn := filepath.Dir(must(exec.LookPath("copilot"))), t.TempDir()
	calls := filepath.Join(standIn, "calls")
	script := fmt.Sprintf("#!/bin/sh\necho \"$@\" >> '%s'\nln -s '%s' node_modules\n", calls, filepath.Dir(installed))
	w.check(os.WriteFile(filepath.Join(standIn, "npm"), []byte(script), 0o755))
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "copilot"))
		return err == nil
	})
	build, step := w.prBuild(), w.agentTask(nil)
	step.Env = values{"PATH": strings.Join(append([]string{standIn}, folders...), string(os.PathListSeparator))}

	w.expect(agent.Succeeded, build, step)
	assert.NoFileExists(t, calls)
	for _, file := range []string{"a.txt", "b.txt"} {
		w.askFor(file)
		assert.Contains(t, w.expect(agent.Succeeded, build, step).Log, build.Tools)
	}
	assert.Len(t, w.ourCommits("feature"), 2)
	assert.Equal(t, 1, strings.Count(read(calls), "@github/copilot@"+copilot.PinnedVersion))

	w.askFor("c.txt")
	step.Inputs["copilotVersion"] = "1.0.1"
	must(build.Run(t.Context(), step))
	assert.Contains(t, read(calls), "@github/copilot@1.0.1 ")
}

func TestTheMappedTokenTheAuthorAndExtraFlags(t *testing.T) {
	w := newWorld(t)
	w.askFor("a.txt")
	step := w.agentTask(values{
		"gitUserName": "Team Bot", "gitUserEmail": "bot@example.com", "copilotArgs": "--excluded-tools=bash",
	})
	step.Unset = []string{"ENDPOINT_AUTH_PARAMETER_SYSTEMVSSCONNECTION_ACCESSTOKEN"}
	assert.Contains(t, joined(w.expect(agent.Failed, w.prBuild(), step).Errors), "SYSTEM_ACCESSTOKEN")

	step.Env = values{"SYSTEM_ACCESSTOKEN": w.BuildService.Token}
	w.expect(agent.Succeeded, w.prBuild(), step)
	tip := must(w.Server.Log("feature"))[0]
	assert.Equal(t, "Team Bot bot@example.com", tip.AuthorName+" "+tip.AuthorEmail)
	assert.NotContains(t, w.model.Turns()[0].Tools, "bash")
}

func TestOurOwnEnvironmentIsUnreadableWhileTheModelWorks(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can hide it")
	}
	w := newWorld(t)
	w.ask("AI: wait")
	w.model.On("wait", model.Hang())
	process := must(w.prBuild().Start(t.Context(), w.agentTask(nil)))
	defer process.Cancel()
	w.await(process, func() bool { return len(w.model.Turns()) > 0 })
	block, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", process.Pid()))
	require.True(t, err == nil || os.IsPermission(err), err)
	assert.NotContains(t, string(block), w.BuildService.Token)
}
