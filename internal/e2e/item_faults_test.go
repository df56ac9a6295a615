package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func (w *world) health(address, status string) func() bool {
	return func() bool {
		_, body := w.call(http.MethodGet, address+"/health", "", nil)
		return strings.Contains(body, `"`+status+`"`)
	}
}

func TestAFaultOfTheSetUpStopsThePassAndFailsNoItem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		inputs  values
		prepare func(*world)
		says    string
		tried   int
	}{
		"model name": {nil, func(w *world) { w.model.On("Do it", model.Fail(404, "no such thing")) }, "check modelName", 1},
		"key as 400": {nil, func(w *world) { w.model.On("Do it", model.Fail(400, "API key not valid")) }, "check apiKey", 1},
		"author": {nil, func(w *world) {
			w.SetPushPolicies(sim.PushPolicies{AuthorEmails: "*@shop.test"})
		}, "set gitUserEmail", 1},
		"pull request": {nil, func(w *world) { w.refuse(sim.OpCreatePullRequest) }, "Contribute to pull requests", 1},
		"pre-command":  {values{"preCommands": "exit 3", "failOnPreCmdError": "true"}, nil, "exit code 3", 1},
		"checks":       {values{"verifyCommands": "echo 'open"}, nil, "verifyCommands cannot run", 1},
		"target":       {values{"targetBranch": "develop"}, nil, "check targetBranch", 1},
		"unknown":      {values{"copilotArgs": "--no-such-flag"}, nil, "check copilotArgs", 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newBoard(t, sim.Options{})
			items := []int{w.addItem("pilot"), w.addItem("pilot"), w.addItem("pilot")}
			if c.prepare != nil {
				c.prepare(w)
			}
			assert.Contains(t, joined(w.pass(agent.Failed, c.inputs).Errors), c.says)
			for i, id := range items {
				assert.Equal(t, []string{"pilot"}, w.item(id).Tags)
				assert.Empty(t, w.item(id).Relations)
				assert.Equal(t, i < c.tried, len(w.item(id).Comments) > 0, "whether item %d was started", i)
			}
		})
	}
}

func TestAnItemsOwnFaultFailsItAlone(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	w.SetPushPolicies(sim.PushPolicies{AuthorEmails: "*@shop.test; !intern@*", BlockedPaths: "*.exe"})
	blocked, red, good := w.addItem("pilot"), w.addItem("pilot"), w.addItem("pilot")
	w.model.On(fmt.Sprint("Task ", blocked), model.Create("tool.exe", "x\n"), model.Say("Done."))
	w.model.On(fmt.Sprint("Task ", red), model.Create("red.txt", "x\n"), model.Say("Done."))
	w.pass(agent.SucceededWithIssues, values{
		"gitUserEmail": "agent@shop.test", "verifyCommands": "test ! -e red.txt", "maxFixAttempts": "0",
	})
	for id, cause := range map[int]string{blocked: "VS403694", red: "verifyCommands"} {
		assert.Contains(t, w.item(id).Tags, "pilot-failed")
		assert.Len(t, w.itemComments(id, cause), 1)
	}
	w.onlyPullOf(good)
}

func TestHealthFailsUntilTheSetUpIsMended(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	w.SetPushPolicies(sim.PushPolicies{AuthorEmails: "*@shop.test"})
	id := w.addItem("pilot")
	service, address := w.service(w.quickEditor(w.pilot(quickPolling)))
	w.await(service, w.health(address, "failing"))
	pushes := w.count(sim.OpGitPush)
	w.await(service, func() bool {
		assert.True(t, w.health(address, "failing")(), "also while it tries again")
		return w.count(sim.OpGitPush) > pushes
	})
	w.SetPushPolicies(sim.PushPolicies{})
	w.await(service, w.health(address, "ok"))
	w.onlyPullOf(id)
}

func TestHealthFailsWhenARunGivesItsItemBack(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	pipeline, id := w.AddPipeline("pilot", "workItemId"), w.addItem("pilot")
	service, address := w.service(w.pilot(quickPolling + fmt.Sprintf("execution: {pipeline_id: %d}\n", pipeline)))
	w.await(service, w.health(address, "ok"))
	step := w.agentTask(values{"mode": "workItems", "workItemId": fmt.Sprint(id), "targetBranch": "develop"})
	w.expect(agent.Failed, w.checkout(agent.Options{BuildID: w.QueuedRuns()[0].ID}), step)
	w.await(service, w.health(address, "failing"))
	assert.NotContains(t, w.item(id).Tags, "pilot-failed")
}
