package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func (w *world) assertReleased(id int) {
	w.Helper()
	assert.Subset(w, []string{"pilot"}, w.item(id).Tags)
	assert.Len(w, w.itemComments(id, "was withdrawn"), 1)
	for _, pr := range w.pullsOf(id) {
		assert.False(w, pr.AutoComplete)
		assert.Equal(w, "active", pr.Status)
	}
}

func TestAWithdrawnItemGoesNoFurther(t *testing.T) {
	t.Parallel()
	untag, closeIt := sim.WorkItemEdit{RemoveTags: []string{"pilot"}}, sim.WorkItemEdit{State: "Closed"}
	for name, c := range map[string]struct {
		during sim.Op
		edit   sim.WorkItemEdit
		inputs values
		pushed bool
		pulls  int
	}{
		"untagged before the push":       {sim.OpGitFetch, untag, nil, false, 0},
		"removed before the push":        {sim.OpGitFetch, sim.WorkItemEdit{State: "Removed"}, nil, false, 0},
		"closed before its checks fail":  {sim.OpGitFetch, closeIt, values{"verifyCommands": "false"}, false, 0},
		"closed before the pull request": {sim.OpGitPush, closeIt, nil, true, 0},
		"untagged before auto-complete":  {sim.OpCreateThread, untag, nil, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newBoard(t, sim.Options{})
			id, build := w.addItem("pilot"), w.scheduledBuild()
			w.before(c.during, func() { assert.NoError(t, w.EditWorkItem(w.Contributor, id, c.edit)) })
			step := task("ADOCodingAgent", w.model.Inputs(), c.inputs, values{"mode": "workItems", "autoMerge": "true"})
			w.expect(agent.Succeeded, build, w.quickEditor(step))
			w.assertReleased(id)
			assert.Equal(t, c.pushed, w.Tip(itemBranch(id)) != "")
			assert.Len(t, w.pullsOf(id), c.pulls)
		})
	}
}

func TestALaterPassSetsNoAutoCompleteForAWithdrawnItem(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	id := w.addItem("pilot")
	w.refuse(sim.OpCreateThread)
	w.pass(agent.SucceededWithIssues, values{"autoMerge": "true"})
	w.Intercept(nil)
	w.check(w.EditWorkItem(w.Contributor, id, sim.WorkItemEdit{State: "Closed"}))
	w.pass(agent.Succeeded, values{"autoMerge": "true", "staleThreshold": "1ms"})
	w.onlyPullOf(id)
	w.assertReleased(id)
}

func TestTheModelIsStoppedWhenItsItemIsWithdrawn(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	id := w.addItem("pilot")
	w.model.On("Do it", model.Compute(func(model.Turn) model.Step {
		assert.NoError(t, w.EditWorkItem(w.Contributor, id, sim.WorkItemEdit{State: "Closed"}))
		return model.Hang()
	}))
	w.pass(agent.Succeeded, values{"staleThreshold": "3s"})
	w.assertReleased(id)
}
