package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func TestAnAnswerLeavesATeammatesThreadOpen(t *testing.T) {
	w := newWorld(t)
	id := must(w.AddThread(w.Reader, w.pr, sim.NewThread{Text: "Must fix before merge."}))
	must(w.Reply(w.Contributor, w.pr, id, "AI: is that right?"))
	w.model.On("is that right", model.Say("It is."))
	w.run(agent.Succeeded, nil)
	w.run(agent.Succeeded, nil)
	assert.Contains(t, w.onlyReply(id), "It is.")
	assert.Equal(t, "active", w.thread(id).Status)
}

func TestARequestAfterWeClosedItsThreadIsHeard(t *testing.T) {
	w := newWorld(t)
	id := w.ask("AI: rename it")
	w.model.On("rename it", model.Say("Which name do you want?"))
	w.run(agent.Succeeded, nil)
	require.Equal(t, "closed", w.thread(id).Status)

	w.pushAndReview(values{"a.txt": "x\n"}, wrongRate())
	w.pushAndReview(values{"app/tax.js": "const rate = 0.2;\n"})
	fixed := w.onlyFinding().ID
	withdrawn := w.ask("Odd.")
	for _, thread := range []int{id, fixed, withdrawn} {
		must(w.Reply(w.Contributor, w.pr, thread, "AI: call it vat"))
	}
	w.check(w.SetThreadStatus(w.pr, withdrawn, "closed"))
	w.expect(agent.Succeeded, w.prBuild(), w.quickEditor(w.agentTask(nil)))
	assert.Contains(t, w.thread(id).Last().Content, "Done.")
	assert.Contains(t, w.thread(fixed).Last().Content, "Done.")
	assert.Empty(t, w.replies(withdrawn), "a person closed that one")
}

func TestALostReplyAndASquashApplyARequestOnce(t *testing.T) {
	w := newWorld(t)
	before, first, second := w.Tip("feature"), w.askFor("a.txt"), w.askFor("b.txt")
	w.refuse(sim.OpCreateComment)
	w.run(agent.SucceededWithIssues, nil)
	w.Intercept(nil)
	pushed := w.ourCommits("feature")

	w.check(w.ResetBranch(w.Contributor, "feature", before))
	squashed := w.push("feature", values{"a.txt": "by the model\n", "b.txt": "by the model\n"})
	w.run(agent.Succeeded, nil)
	assert.Len(t, w.model.Prompts(), 2)
	assert.Equal(t, squashed, w.Tip("feature"))
	assert.Contains(t, w.onlyReply(first), pushed[0].ID)
	assert.Contains(t, w.onlyReply(second), "Added b.txt.")
	assert.Equal(t, "closed", w.thread(second).Status)
}

func TestTheReviewTaskAnswersEveryRequestForAReview(t *testing.T) {
	w := newWorld(t)
	inputs := values{"reviewMode": "perFile"}
	w.model.On("app/tax.js", model.Say("Why 20?"))
	id := w.ask("AI: review")
	w.refuse(sim.OpListPushes)
	assert.Contains(t, joined(w.review(agent.SucceededWithIssues, inputs).Warnings), "could not be checked")
	assert.Contains(t, w.onlyReply(id), "The next run checks again")

	w.Intercept(nil)
	w.review(agent.Succeeded, inputs)
	assert.Contains(t, w.thread(id).Last().Content, "Reviewed afresh")
	assert.NotContains(t, w.thread(id).Last().Content, "summary")
}
