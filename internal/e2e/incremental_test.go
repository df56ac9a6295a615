package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func TestOnlyWhatIsNewIsReviewed(t *testing.T) {
	w := newWorld(t)
	files := manyFiles(49, 20)
	files["app/cart.js"] = "const a = 0;\nconst b = 2;\n"
	w.push("main", values{"app/cart.js": "const a = 1;\nconst b = 2;\n" + strings.Repeat("//\n", 20)})
	w.check(w.Merge(w.Contributor, "main", "feature"))
	files["app/cart.js"] += strings.Repeat("//\n", 20)
	w.push("feature", files)
	w.reviewerFinds(wrongRate())
	w.review(agent.Succeeded, nil)
	first := w.model.Turns()[0]

	turns, writes := len(w.model.Turns()), len(w.Writes())
	w.review(agent.Succeeded, values{"active": "true"})
	assert.Len(t, w.Writes(), writes)
	w.push("main", values{
		"other.js":    "x\n",
		"app/cart.js": "const a = 1;\nconst b = 2;\n" + strings.Repeat("//\n", 20) + "const fromMain = 1;\n",
	})
	w.check(w.Merge(w.Contributor, "main", "feature"))
	w.review(agent.Succeeded, nil)
	assert.Len(t, w.model.Turns(), turns, "neither the same commit nor a merge of the target is new work")
	assert.Contains(t, w.summary(), "It adds a tax.")

	must(w.Reply(w.Contributor, w.pr, w.onlyFinding().ID, "The caller divides by 100."))
	w.reviewerResponds(response{})
	before := w.Tip("feature")
	w.push("feature", values{"src/part0/file7.js": files["src/part0/file7.js"] + "oneMore();\n"})
	w.reviewerFinds()
	w.review(agent.Succeeded, nil)
	next := last(w.model.Turns())
	t.Logf("first prompt %d bytes, next %d", len(first.Body), len(next.Body))
	assert.Less(t, len(next.Body), len(first.Body)*15/100)
	for _, want := range []string{
		"+21| oneMore();", "It adds a tax.", "The rate is a percentage", "The caller divides by 100.",
	} {
		assert.Contains(t, next.Prompt, want)
	}
	assert.Contains(t, w.summary(), "The rate is a percentage", "the summary covers the whole pull request")
	assert.Contains(t, w.summary(), "Read 51 of 51 files")

	isFull := func() bool { return strings.Count(last(w.reviewPrompts()), "File: ") == 51 }
	w.check(w.ResetBranch(w.Contributor, "feature", before))
	w.review(agent.Succeeded, nil)
	assert.True(t, isFull(), "after a force push")
	asked := len(w.reviewPrompts())
	w.review(agent.Succeeded, values{"customInstructions": "Look at naming."})
	assert.True(t, isFull() && len(w.reviewPrompts()) == asked+1, "with other settings")
}

func (w *world) gate() string {
	statuses := w.Statuses(w.pr)
	require.NotEmpty(w, statuses)
	return last(statuses).State
}

func TestTheGate(t *testing.T) {
	w := newWorld(t)
	inputs := values{"gateSeverity": "high"}
	w.reviewerFinds(wrongRate())
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "failed", w.gate(), "created closed, it still stands")
	assert.Equal(t, "adoagent/review", last(w.Statuses(w.pr)).Genre+"/"+last(w.Statuses(w.pr)).Name)
	writes := len(w.Writes())
	w.review(agent.Succeeded, inputs)
	assert.Len(t, w.Writes(), writes)

	w.check(w.SetThreadStatus(w.pr, w.onlyFinding().ID, "byDesign"))
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "succeeded", w.gate())

	w.push("feature", values{"b.js": "x\n"})
	w.reviewerDoes(model.Fail(401, "bad key"))
	w.review(agent.SucceededWithIssues, inputs)
	assert.Equal(t, "error", w.gate())

	w.push("feature", values{"b.js": strings.Repeat("padding\n", 1500) + "hidden();\n"})
	w.reviewerFinds()
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "error", w.gate(), "a file was cut")
	w.push("feature", values{"b.js": strings.Repeat("padding\n", 1400) + "hidden();\n"})
	w.review(agent.Succeeded, inputs)
	assert.Contains(t, last(w.reviewPrompts()), "hidden();", "what was cut is read once it fits")
	assert.Equal(t, "succeeded", w.gate())
}

func TestTheGateOpensOnlyOnEvidence(t *testing.T) {
	w := newWorld(t)
	inputs := values{"gateSeverity": "high", "active": "true"}
	filler := strings.Repeat("//\n", 20)
	w.push("main", values{"long.js": "a\n" + filler})
	w.check(w.Merge(w.Contributor, "main", "feature"))
	w.push("feature", values{"long.js": "b\n" + filler})
	w.reviewerFinds(finding{File: "long.js", Severity: "high", Title: "Whole file"})
	w.review(agent.Succeeded, inputs)
	w.reviewerFinds()

	w.push("main", values{"long.js": "a\n" + filler + "c\n"})
	w.check(w.Merge(w.Contributor, "main", "feature"))
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "failed", w.gate(), "after a merge of the target")

	must(w.Reply(w.Contributor, w.pr, w.onlyFinding().ID, "AI: add todo.txt"))
	w.model.On("add todo.txt", model.Create("todo.txt", "x\n"), model.Say("Added."))
	w.run(agent.Succeeded, nil)
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "failed", w.gate(), "after a commit of the agent")

	second := w.reviewTask(inputs)
	second.Env = values{"SYSTEM_TASKINSTANCENAME": "prAiProvider2"}
	w.expect(agent.Succeeded, w.prBuild(), second)
	assert.Equal(t, "failed", w.gate(), "after another reviewer's success")
}

func TestDismissingTheSummaryDismissesOnlyWhatItHolds(t *testing.T) {
	w := newWorld(t)
	inputs := values{"gateSeverity": "high"}
	old := finding{File: "one.js", Severity: "high", Title: "First caller breaks"}
	w.reviewerFinds(old)
	w.review(agent.Succeeded, inputs)
	w.check(w.SetThreadStatus(w.pr, w.threadsWith("AI Pull Request Review")[0].ID, "wontFix"))
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "succeeded", w.gate())

	w.push("feature", values{"b.js": "x\n"})
	w.reviewerFinds(old, finding{File: "two.js", Severity: "high", Title: "Another fault"})
	w.review(agent.Succeeded, inputs)
	w.review(agent.Succeeded, inputs)
	assert.Equal(t, "failed", w.gate())
	assert.NotContains(t, w.openInSummary(), "First caller")
}

func TestAcceptanceCriteriaGetVerdicts(t *testing.T) {
	w := newWorld(t)
	w.check(w.LinkWorkItem(w.pr,
		must(w.AddWorkItem(w.Contributor, sim.NewWorkItem{Type: "User Story", Title: "Tax", Fields: map[string]any{
			"Microsoft.VSTS.Common.AcceptanceCriteria": "<ol><li>Has a rate</li><li>Rounds</li><li>Is fast</li></ol>",
		}}))))
	w.reviewerDoes(model.Say(
		`{"findings":[],"criteria":[{"id":1,"status":"met"},{"id":2,"status":"not_met","note":"No rounding."}]}`))
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.summary(), "Rounds | ❌ not met | No rounding.")

	w.push("feature", values{"round.js": "x\n"})
	w.reviewerDoes(model.Say(`{"findings":[],"criteria":[{"id":1,"status":"cannot_tell"},{"id":2,"status":"met"}]}`))
	w.review(agent.Succeeded, nil)
	for _, row := range []string{"Has a rate | ✅ met", "Rounds | ✅ met", "Is fast | ❔ cannot tell"} {
		assert.Contains(t, w.summary(), row)
	}
}

func TestBudgetsStopInTimeToPost(t *testing.T) {
	t.Parallel()
	for input, value := range (values{"maxTotalTokens": "9000", "reviewTimeoutMinutes": "0.2"}) {
		t.Run(input, func(t *testing.T) {
			w := newWorld(t)
			w.push("feature", manyFiles(60, 20))
			w.reviewerDoes(model.Compute(func(turn model.Turn) model.Step {
				if input == "maxTotalTokens" || strings.Contains(turn.Prompt, "File: app/tax.js") {
					return model.Say(verdict{Findings: []finding{wrongRate()}}.String())
				}
				return model.Hang()
			}))
			w.review(agent.SucceededWithIssues, values{input: value, "maxInputTokens": "4000", "gateSeverity": "critical"})
			w.onlyFinding()
			for _, want := range []string{"is incomplete", input, fmt.Sprintf("`src/part0/file%d.js`", 9)} {
				assert.Contains(t, w.summary(), want)
			}
			assert.Equal(t, "error", w.gate())
		})
	}
}
