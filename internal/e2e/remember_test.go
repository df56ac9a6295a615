package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
)

const rulesFile = ".github/instructions/adoagent.instructions.md"

// ruleToRemember runs in a step that has no model and no sign-in.
func ruleToRemember(t testing.TB, options sim.Options) rehearsal {
	w := newWorldOn(t, options)
	id := w.ask("AI: remember: Amounts are in `cents`.")
	step := task("ADOCodingAgent")
	step.Env = values{"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
	return rehearsal{world: w, options: agent.Options{PullRequest: w.pr}, step: step, verify: func() {
		assert.Len(t, w.ourCommits("feature"), 1)
		assert.Contains(t, w.onlyReply(id), rulesFile)
		assert.Equal(t, "closed", w.thread(id).Status)
	}}
}

func TestARememberedRuleHoldsOnceItIsMerged(t *testing.T) {
	t.Parallel()
	r := ruleToRemember(t, sim.Options{})
	r.runAgain()
	again, empty := r.ask("AI: remember: amounts are in `cents`"), r.ask("AI: remember: …")
	r.runAgain()
	r.verify()
	assert.Contains(t, r.onlyReply(again), "already")
	assert.Contains(t, r.onlyReply(empty), "no rule to remember")

	const rule = "- Amounts are in `cents`."
	r.reviewerFinds()
	r.review(agent.Succeeded, nil)
	assert.NotContains(t, last(r.model.Turns()).Body, "From "+rulesFile)
	r.push("main", values{rulesFile: r.git(r.prBuild(), "show", "HEAD:"+rulesFile) + "\n"})
	r.push("feature", values{"top.txt": "more\n"})
	r.review(agent.Succeeded, nil)
	assert.Contains(t, last(r.model.Turns()).Body, "From "+rulesFile+`, for **:\n`+rule)

	r.askFor("new.txt")
	r.run(agent.Succeeded, nil)
	assert.Contains(t, last(r.model.Turns()).System, rule, "the Copilot CLI loads it")
}

func TestASecretIsNotRemembered(t *testing.T) {
	w := newWorld(t)
	id := w.ask("AI: remember: the key is " + w.model.Key)
	w.run(agent.SucceededWithIssues, nil)
	assert.Contains(t, w.onlyReply(id), "contains the value of the secret")
	assert.Empty(t, w.ourCommits("feature"))
}
