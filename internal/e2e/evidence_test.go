package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func gated() values { return values{"active": "true", "gateSeverity": "high"} }

// pushAndReview pushes to the pull request, and has a gated review report the findings.
func (w *world) pushAndReview(files values, findings ...finding) {
	w.Helper()
	w.push("feature", files)
	w.reviewerFinds(findings...)
	w.review(agent.Succeeded, gated())
}

// reviewerSaysFixed answers that the earlier finding with this title is fixed.
func (w *world) reviewerSaysFixed(title string) {
	w.reviewerDoes(model.Compute(func(turn model.Turn) model.Step {
		var fixed []int
		if match := regexp.MustCompile(`id (\d+), .*: ` + title).FindStringSubmatch(turn.Prompt); match != nil {
			fixed = append(fixed, must(strconv.Atoi(match[1])))
		}
		return model.Say(verdict{Fixed: fixed}.String())
	}))
}

func (w *world) summaryThread() sim.Thread { return w.threadsWith("AI Pull Request Review")[0] }

func TestSilenceClosesNothingWhileTheCodeIsThere(t *testing.T) {
	w := newWorld(t)
	w.pushAndReview(values{"a.txt": "x\n"}, wrongRate())
	for _, files := range []values{
		{"app/tax.js": "const rate = 20; // TODO\n"},
		{"app/tax.js": "const rate =\n  /* percent */ 20\n"},
		{"app/tax.js": "import './rate.js';\n", "app/cart.js": "const a = 1;\nconst b = 2;\nexport const rate = 20;\n"},
	} {
		w.pushAndReview(files)
		assert.Equal(t, "active", w.onlyFinding().Status, files)
		assert.Equal(t, "failed", w.gate())
		assert.Contains(t, last(w.reviewPrompts()), "JUDGE: its code has changed.")
		assert.Contains(t, last(w.reviewPrompts()), "its code was:\nconst rate = 20;")
	}
	w.pushAndReview(values{"app/cart.js": "const a = 1;\nconst b = 2;\nexport const rate = 0.2;\n"})
	assert.Equal(t, "fixed", w.onlyFinding().Status)
	assert.Equal(t, "succeeded", w.gate())
}

func TestAProblemThatComesBackAfterResolveIsReopened(t *testing.T) {
	t.Parallel()
	for _, reviewedBetween := range []bool{true, false} {
		t.Run(fmt.Sprint("reviewed between: ", reviewedBetween), func(t *testing.T) {
			w := newWorld(t)
			w.pushAndReview(values{"a.txt": "x\n"}, wrongRate())
			w.push("feature", values{"app/tax.js": "const rate = 0.2;\n"})
			w.check(w.SetThreadStatus(w.pr, w.onlyFinding().ID, "fixed"))
			if reviewedBetween {
				w.pushAndReview(values{"b.txt": "x\n"})
				assert.NotContains(t, w.summary(), "Dismissed")
			}
			w.pushAndReview(values{"app/tax.js": "const rate = 20;\n", "c.txt": "x\n"}, wrongRate())
			assert.Equal(t, "active", w.onlyFinding().Status)
			assert.Equal(t, "failed", w.gate())

			w.check(w.SetThreadStatus(w.pr, w.onlyFinding().ID, "fixed"))
			w.pushAndReview(values{"app/tax.js": "// VAT\nconst rate = 20;\n"}, wrongRate())
			assert.Equal(t, "fixed", w.onlyFinding().Status, "resolving unchanged code dismisses")
			assert.Equal(t, "succeeded", w.gate())
		})
	}
}

func TestTheModelSeesAFixInAnotherFileUndone(t *testing.T) {
	w := newWorld(t)
	w.pushAndReview(values{"a.txt": "x\n"}, wrongRate())
	w.push("feature", values{"app/cart.js": "const a = 1;\nconst b = 2;\ntotal *= rate / 100;\n"})
	w.reviewerSaysFixed("The rate")
	w.review(agent.Succeeded, gated())
	require.Equal(t, "fixed", w.onlyFinding().Status)

	w.pushAndReview(values{"app/cart.js": "const a = 1;\nconst b = 2;\n"}, wrongRate())
	for _, want := range []string{"-3| total *= rate / 100;", "fixed: The rate is a percentage", "+1| const rate = 20;"} {
		assert.Contains(t, last(w.reviewPrompts()), want)
	}
	assert.Equal(t, "active", w.onlyFinding().Status)
	assert.Equal(t, "failed", w.gate())
}

func TestADismissalCoversOneProblemAndTheSummarySaysSo(t *testing.T) {
	w := newWorld(t)
	mild := finding{File: "db.go", Line: 1, Severity: "low", Title: "Unchecked error in db.Query", Snippet: "db.Query(q)"}
	w.pushAndReview(values{"db.go": "db.Query(q)\n"}, mild)
	assert.Equal(t, "active", w.summaryThread().Status)

	w.check(w.SetThreadStatus(w.pr, w.onlyFinding().ID, "wontFix"))
	asked := len(w.model.Turns())
	w.review(agent.Succeeded, gated())
	assert.Len(t, w.model.Turns(), asked, "bringing the summary up to date takes no model")
	assert.Regexp(t, `(?s)It adds a tax.*No open findings.*Dismissed finding.*Unchecked error`, w.summary())
	assert.Equal(t, "closed", w.summaryThread().Status)

	grave := mild
	grave.Severity, grave.Title = "critical", "Unchecked input in db.Query"
	w.pushAndReview(values{"db.go": "db.Query(q)\nq = input\n"}, grave)
	assert.Len(t, w.threadsWith("CRITICAL: Unchecked input"), 1)
	assert.Equal(t, "failed", w.gate())
	assert.Equal(t, "active", w.summaryThread().Status)
}

func (w *world) reviewAsStep(name string, inputs values) {
	w.Helper()
	step := w.reviewTask(inputs)
	step.Env = values{"SYSTEM_TASKINSTANCENAME": name}
	w.expect(agent.Succeeded, w.prBuild(), step)
}

func TestASharedGateCountsTheReviewerThatHasNotRunYet(t *testing.T) {
	w := newWorld(t)
	w.pushAndReview(values{"a.txt": "x\n"}, wrongRate())
	w.push("feature", values{"b.txt": "x\n"})
	w.reviewerFinds()
	w.reviewAsStep("naming", values{"gateSeverity": "high", "customInstructions": "Look at names."})
	assert.Equal(t, "failed", w.gate())
}

func TestEveryExitSettlesTheGate(t *testing.T) {
	w := newWorld(t)
	w.review(agent.SucceededWithIssues, values{"reviewMode": "perFile", "gateSeverity": "high"})
	assert.Equal(t, "error", w.gate())
	for _, op := range []sim.Op{sim.OpListThreads, sim.OpListIterations, sim.OpUpdateComment} {
		w.Intercept(nil)
		w.pushAndReview(values{string(op): "x\n"})
		require.Equal(t, "succeeded", w.gate())
		w.push("feature", values{string(op): "y\n"})
		w.refuse(op)
		w.review(agent.SucceededWithIssues, gated())
		assert.Equal(t, "error", w.gate(), op)
	}
}

func TestARetargetClosesWhatLeftThePullRequest(t *testing.T) {
	w := newWorld(t)
	w.push("feature", values{"app/limit.js": "const limit = -1;\n"})
	w.check(w.CreateBranch(w.Contributor, "stack", "feature"))
	own := finding{File: "own.js", Line: 1, Severity: "low", Title: "Still ours", Snippet: "own();"}
	w.pushAndReview(values{"app/tax.js": "const rate = 20;\nuse(rate);\n", "own.js": "own();\n"}, wrongRate(),
		looseLimit("high"), own)

	w.check(w.Retarget(w.Contributor, w.pr, "stack"))
	w.reviewerFinds()
	w.review(agent.Succeeded, gated())
	assert.Equal(t, "succeeded", w.gate())
	assert.Equal(t, "active", w.threadsWith("LOW: Still ours")[0].Status)
}

func TestAFindingOnAnUnchangedFileStaysOffItsNamesake(t *testing.T) {
	w := newWorld(t)
	w.push("main", values{"main.go": "package main\nrun(1)\n"})
	w.check(w.Merge(w.Contributor, "main", "feature"))
	w.pushAndReview(values{"cmd/tool/main.go": "package main\nstart()\n"},
		finding{File: "main.go", Line: 2, Severity: "high", Title: "The caller breaks", Snippet: "run(1)"},
		finding{File: "main.go", Line: 2, Severity: "high", Title: "No quote"},
		finding{File: "main.go", Line: 2, Severity: "high", Title: "A shortened path", Snippet: "start()"})
	assert.Contains(t, w.onlyFinding().Comments[0].Content, "A shortened path")
	assert.Contains(t, w.summary(), "The caller breaks** (`main.go`)")
}

func TestARenumberedStepKeepsItsThreads(t *testing.T) {
	w := newWorld(t)
	w.pushAndReview(values{"a.txt": "x\n"}, wrongRate())
	w.reviewerFinds()
	w.reviewAsStep("prAiProvider1", values{"customInstructions": "A new step, ahead of the old one."})
	w.reviewerFinds(wrongRate())
	w.reviewAsStep("prAiProvider2", gated())
	w.reviewAsStep("prAiProvider2", values{"active": "true", "customInstructions": "Other settings."})
	w.onlyFinding()
	assert.Len(t, w.threadsWith("AI Pull Request Review"), 2)
}

func TestTwoRunsThatWordAFindingDifferentlyPostOnce(t *testing.T) {
	w := newWorld(t)
	graver := wrongRate()
	graver.Title, graver.Severity = "Customers overpay", "critical"
	w.reviewerFinds(graver)
	other := w.prBuild()
	w.before(sim.OpCreateThread, func() {
		w.Intercept(nil)
		w.reviewerFinds(wrongRate())
		w.expect(agent.Succeeded, other, w.reviewTask(nil))
	})
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.onlyFinding().Comments[0].Content, "CRITICAL: The rate is a percentage")
	assert.Equal(t, 1, strings.Count(w.summary(), "app/tax.js:1"))
}
