package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
)

// scenario is a job that makes every kind of write that it can.
type scenario struct {
	name    string
	prepare func(testing.TB, sim.Options) rehearsal
}

// rehearsal is a scenario that is ready to run.
type rehearsal struct {
	*world
	options agent.Options
	step    agent.Task
	// again, if set, replaces the one further run that finishes what a first one left.
	again func()
	// verify says what a clean run must have done.
	verify func()
}

func scenarios() []scenario {
	return []scenario{
		{"agent", threeRequests}, {"review", firstReview}, {"rereview", reviewAfterAPush}, {"workItem", itemToMerge},
		{"describe", emptyDescription}, {"withdrawal", objectionToAFinding}, {"outcome", addressedComments},
		{"repair", buildToRepair}, {"conflict", conflictToResolve}, {"question", secondQuestion},
		{"overflow", moreThanMaxThreads}, {"promotion", threadForAListedFinding}, {"remember", ruleToRemember},
	}
}

func scenarioNamed(name string) scenario {
	return scenarios()[slices.IndexFunc(scenarios(), func(s scenario) bool { return s.name == name })]
}

func (r rehearsal) runAgain() {
	if r.again != nil {
		r.again()
	} else {
		r.expect(agent.Succeeded, r.checkout(r.options), r.step)
	}
}

func threeRequests(t testing.TB, options sim.Options) rehearsal {
	w := newWorldOn(t, options)
	change, question := w.ask("AI: add a file"), w.ask("AI: only explain the rate")
	refused := must(w.AddThread(w.Reader, w.pr, sim.NewThread{Text: "AI: delete it all"}))
	step := w.editorThat(w.agentTask(nil), `echo "$request" | grep -q 'only explain' || echo done >> added.txt`)
	build := agent.Options{PullRequest: w.pr, PersistCredentials: true}
	return rehearsal{world: w, options: build, step: step, verify: func() {
		assert.Len(t, w.ourCommits("feature"), 1)
		for id, status := range map[int]string{change: "closed", question: "closed", refused: "active"} {
			w.onlyReply(id)
			assert.Equal(t, status, w.thread(id).Status)
		}
	}}
}

func looseLimit(severity string) finding {
	return finding{
		File: "app/limit.js", Line: 1, Severity: severity, Title: "The limit is negative", Body: "Nothing passes.",
		Snippet: "const limit = -1;",
	}
}

func firstReview(t testing.TB, options sim.Options) rehearsal {
	w := newWorldOn(t, options)
	w.push("feature", values{"app/limit.js": "const limit = -1;\n"})
	w.reviewerFinds(wrongRate(), looseLimit("medium"))
	step := w.reviewTask(values{"active": "true", "gateSeverity": "high"})
	return rehearsal{world: w, options: agent.Options{PullRequest: w.pr}, step: step, verify: func() {
		assert.Len(t, w.findings(), 2)
		assert.Contains(t, w.summary(), "The limit is negative")
		assert.Equal(t, "failed", w.gate())
	}}
}

func reviewAfterAPush(t testing.TB, options sim.Options) rehearsal {
	r := firstReview(t, options)
	r.runAgain()
	r.push("feature", values{
		"app/tax.js": "const rate = 0.2;\n", "app/limit.js": "const limit = -1;\nuse(limit);\n",
		"app/fee.js": "const fee = NaN;\n",
	})
	r.reviewerFinds(looseLimit("critical"),
		finding{File: "app/fee.js", Line: 1, Severity: "medium", Title: "The fee is no number", Snippet: "const fee = NaN;"})
	r.verify = func() {
		assert.Len(t, r.findings(), 3)
		assert.Equal(t, "fixed", r.threadsWith("HIGH: The rate")[0].Status)
		assert.Len(t, r.threadsWith("CRITICAL: The limit"), 1)
		assert.Contains(t, r.summary(), "The fee is no number")
		assert.Regexp(t, onlyWhatIsNew, r.summary())
		assert.Equal(t, "failed", r.gate())
	}
	return r
}

func emptyDescription(t testing.TB, options sim.Options) rehearsal {
	w := newWorldOn(t, options)
	w.setDescription("")
	w.reviewerDescribes("It adds a tax.")
	asked, step := w.ask("AI: describe"), w.agentTask(values{"describe": "true"})
	return rehearsal{world: w, options: agent.Options{PullRequest: w.pr}, step: step, verify: func() {
		assert.Equal(t, 1, strings.Count(w.description(), "It adds a tax."))
		w.onlyReply(asked)
		assert.Equal(t, "closed", w.thread(asked).Status)
	}}
}

// objectionToAFinding is answered by a step that does not review, so no review mends what it leaves undone.
func objectionToAFinding(t testing.TB, options sim.Options) rehearsal {
	w := newWorldOn(t, options)
	id := w.falseAlarm(gated())
	w.say(id, "The total divides by 100.")
	w.reviewerResponds(withdrawal())
	return rehearsal{world: w, options: agent.Options{PullRequest: w.pr}, step: w.agentTask(nil), verify: func() {
		assert.Len(t, w.replies(id), 2)
		assert.Equal(t, "closed", w.thread(id).Status)
		assert.Contains(t, w.summary(), "No open findings.")
		assert.Equal(t, "succeeded", w.gate())
	}}
}

func itemToMerge(t testing.TB, options sim.Options) rehearsal {
	w := newBoard(t, options)
	id := w.addItem("pilot", "keep")
	inputs := values{"mode": "workItems", "autoMerge": "true", "doneState": "Closed"}
	r := rehearsal{
		world: w, options: agent.Options{Reason: "Schedule", NoCheckout: true}, step: w.quickEditor(w.agentTask(inputs)),
	}
	r.again = func() {
		inputs["staleThreshold"] = "2s"
		if !w.tagged(id, "pilot-done")() {
			time.Sleep(2 * time.Second) // A dead worker's lease lapses.
		}
		// No pass waits for a merge, so the one after it sees it.
		for build := range 2 {
			w.expect(agent.Succeeded, w.checkout(agent.Options{Reason: "Schedule", NoCheckout: true, BuildID: 2 + build}),
				w.quickEditor(w.agentTask(inputs)))
		}
	}
	r.verify = func() {
		assert.Equal(t, "completed", w.onlyPullOf(id).Status)
		assert.Len(t, w.ourCommits("main"), 1)
		assert.ElementsMatch(t, []string{"keep", "pilot-done"}, w.item(id).Tags)
		assert.Equal(t, "Closed", w.item(id).State)
	}
	return r
}
