package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
)

func wrongFee(file string) finding {
	return finding{
		File: file, Line: 1, Severity: "low", Title: "The fee is no number", Body: "Sums spoil.", Snippet: "const fee = NaN;",
	}
}

func moreThanMaxThreads(t testing.TB, options sim.Options) rehearsal {
	w := newWorldOn(t, options)
	w.push("feature", values{"app/limit.js": "const limit = -1;\n", "app/fee.js": "const fee = NaN;\n"})
	w.reviewerFinds(wrongFee("app/fee.js"), wrongRate(), looseLimit("medium"))
	step := w.reviewTask(values{"maxThreads": "1", "gateSeverity": "high"})
	return rehearsal{world: w, options: agent.Options{PullRequest: w.pr}, step: step, verify: func() {
		assert.Contains(t, w.onlyFinding().Comments[0].Content, wrongRate().Title)
		assert.Regexp(t, "(?s)maxThreads.*is negative.*`app/limit.js:1`.*Nothing passes.*is no number", w.summary())
	}}
}

func threadForAListedFinding(t testing.TB, options sim.Options) rehearsal {
	r := moreThanMaxThreads(t, options)
	r.runAgain()
	r.push("feature", values{"app/limit.js": "// The limit.\nconst limit = -1;\n"})
	r.reviewerFinds(looseLimit("medium"))
	r.verify = func() {
		assert.Len(t, r.findings(), 2)
		assert.Regexp(t, "(?s)is negative \\| `app/limit.js:2`.*maxThreads.*is no number", r.summary())
		assert.NotContains(t, r.summary(), "Nothing passes")
	}
	return r
}

func TestFindingsPastMaxThreadsLiveInTheSummary(t *testing.T) {
	t.Parallel()
	r := moreThanMaxThreads(t, sim.Options{})
	r.runAgain()
	r.ask("AI: review")
	r.runAgain()
	r.verify()
	assert.Contains(t, last(r.reviewPrompts()), "app/limit.js:1, open: The limit is negative")

	r.push("feature", values{"app/limit.js": "\nconst limit = -1;\n", "app/fee.js": "pay(2);\n"})
	r.reviewerFinds()
	r.ask("AI: review")
	r.runAgain()
	assert.Contains(t, r.summary(), "`app/limit.js:2`")
	assert.NotContains(t, r.summary(), "is no number")

	r.step.Inputs["gateSeverity"] = "medium"
	r.ask("AI: review")
	r.runAgain()
	assert.Len(t, r.threadsWith("^.{1,9}MEDIUM: The limit"), 1, "it reaches the gate now")
}

func TestOneMistakeInSeveralPlacesIsOneThread(t *testing.T) {
	w := newWorld(t)
	w.push("feature", values{"a.js": "const fee = NaN;\n", "b.js": "let tip = 0 / 0;\n"})
	tip := wrongFee("b.js")
	tip.Snippet = "let tip = 0 / 0;"
	w.reviewerFinds(wrongFee("a.js"), tip)
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.onlyFinding().Comments[0].Content, "is in: `a.js:1`, `b.js:1`")
	shell := w.terminal("AZURE_DEVOPS_PAT=" + w.Contributor.Token)
	for format, want := range (values{"text": "Also in b.js:1", "json": `"also": [`, "sarif": `"uri": "b.js"`}) {
		out, _ := shell.adoagent(0, "review", "--pr", w.pullRequestURL(), "--format", format)
		assert.Contains(t, out, want)
	}

	w.push("feature", values{"a.js": "pay(2);\n"})
	w.reviewerFinds()
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.summary(), "is no number | `b.js:1` |")

	w.reviewerFinds(tip)
	w.ask("AI: review")
	w.review(agent.Succeeded, nil)
	assert.NotContains(t, w.onlyFinding().Comments[0].Content, "is in:")

	w.push("feature", values{"b.js": "pay(3);\n"})
	w.reviewerFinds()
	w.review(agent.Succeeded, nil)
	assert.Equal(t, "fixed", w.onlyFinding().Status)
}
