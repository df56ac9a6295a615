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

func TestAFindingsLife(t *testing.T) {
	t.Parallel()
	for active, standing := range (values{"true": "active", "false": "closed"}) {
		t.Run("active "+active, func(t *testing.T) {
			w := newWorld(t)
			step := func(files values, status string, findings ...finding) {
				t.Helper()
				w.push("feature", files)
				w.reviewerFinds(findings...)
				w.review(agent.Succeeded, values{"active": active})
				require.Equal(t, status, w.onlyFinding().Status)
				assert.Equal(t, status == standing, strings.Contains(w.openInSummary(), "The rate is a percentage"))
			}
			step(values{"a.txt": "x\n"}, standing, wrongRate())

			must(w.Commit(w.Contributor, sim.Change{Branch: "feature", Message: "Rename", Delete: []string{"app/tax.js"}}))
			reworded := finding{
				File: "app/vat.js", Line: 3, Severity: "critical", Title: "Customers overpay", Snippet: "const rate = 20;",
			}
			step(values{"app/vat.js": "// one\n// two\nconst rate = 20;\n"}, standing, reworded)
			assert.Contains(t, w.onlyFinding().Comments[0].Content, "CRITICAL")

			step(values{"app/vat.js": "// 1\nconst rate = 20;\n"}, standing)
			still := finding{
				File: "app/vat.js", Line: 2, Severity: "high", Title: "The rate is still a percentage", Snippet: "const rate = 21;",
			}
			step(values{"app/vat.js": "// 1\nconst rate = 21;\n"}, standing, still)
			step(values{"app/vat.js": "// 1\nconst rate = 21;\n// 2\n"}, standing)
			step(values{"app/vat.js": "// 1\nconst rate = 0.2;\n"}, "fixed")
			step(values{"app/vat.js": "// 1\nconst rate = 21;\n"}, standing, still)

			w.check(w.SetThreadStatus(w.pr, w.onlyFinding().ID, "wontFix"))
			step(values{"app/vat.js": "\n// 1\nconst rate = 21;\n"}, "wontFix", still)
			step(values{"app/vat.js": "const rate = 0.2;\n"}, "wontFix")
		})
	}
}

func TestTheModelMaySayThatAFindingIsFixed(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	w.review(agent.Succeeded, values{"active": "true"})
	id := w.onlyFinding().ID
	w.push("feature", values{"app/tax.js": "const rate = 20;\nconst factor = rate / 100;\n"})
	w.reviewerDoes(model.Say(verdict{Fixed: []int{id}}.String()))
	w.review(agent.Succeeded, values{"active": "true"})
	assert.Contains(t, last(w.reviewPrompts()), fmt.Sprintf("id %d, app/tax.js:1, open: The rate", id))
	assert.Equal(t, "fixed", w.onlyFinding().Status)

	w.check(w.SetThreadStatus(w.pr, id, "active"))
	w.push("feature", values{"app/tax.js": "const rate = 22;\n"})
	w.review(agent.Succeeded, values{"active": "true"})
	assert.Equal(t, "active", w.onlyFinding().Status, "a person reopened it")
}

func TestAFailedRunKeepsTheLastGoodReview(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	w.review(agent.Succeeded, values{"active": "true"})
	w.push("feature", values{"app/tax.js": "const rate = 0.2;\n"})
	w.reviewerDoes(model.Fail(401, "bad key"))
	for range 2 {
		w.review(agent.SucceededWithIssues, values{"active": "true"})
	}
	assert.Equal(t, "active", w.onlyFinding().Status)
	assert.Equal(t, 1, strings.Count(w.summary(), "The AI review failed"))
	assert.Contains(t, w.summary(), "It adds a tax.")

	w.push("feature", manyFiles(20, 20))
	w.reviewerDoes(model.Compute(func(turn model.Turn) model.Step {
		if strings.Contains(turn.Prompt, "File: app/tax.js") {
			return model.Say("Unreadable.")
		}
		return model.Say(verdict{}.String())
	}))
	w.review(agent.SucceededWithIssues, values{"active": "true", "maxInputTokens": "3000"})
	assert.Equal(t, "active", w.onlyFinding().Status)
	for _, want := range []string{"is incomplete", "`app/tax.js`", "It adds a tax."} {
		assert.Contains(t, w.summary(), want)
	}

	w.reviewerFinds()
	w.review(agent.Succeeded, values{"active": "true"})
	assert.Equal(t, "fixed", w.onlyFinding().Status)
	assert.NotContains(t, w.summary(), "⚠️")
}

func TestTheOriginalsThreadsAreAdopted(t *testing.T) {
	w := newWorld(t)
	must(w.AddThread(w.BuildService, w.pr,
		sim.NewThread{Text: "**🤖 AI Pull Request Review**\n\nOld words.", Properties: values{"AiReviewSummary": "true"}}))
	must(w.AddThread(w.BuildService, w.pr, sim.NewThread{
		Text: "**🟠 HIGH: Rate is a percentage, not a factor**\n\nOld body.", File: "/app/tax.js", Line: 1,
		Properties: values{"AiReviewFinding": "true", "AiFindingFingerprint": "0123456789abcdef"},
	}))
	w.push("feature", values{"app/tax.js": strings.Repeat("//\n", 20) + "const rate = 20;\n"})
	w.reviewerFinds(finding{File: "app/tax.js", Line: 21, Severity: "high", Title: "Customers overpay"})
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.summary(), "It adds a tax.")
	assert.Equal(t, "active", w.onlyFinding().Status)

	w.push("feature", values{"app/tax.js": "const rate = 0.2;\n"})
	w.reviewerFinds()
	w.review(agent.Succeeded, nil)
	assert.Equal(t, "fixed", w.onlyFinding().Status)
}

func TestTwoReviewersKeepApart(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	w.review(agent.Succeeded, values{"active": "true"})
	w.push("feature", values{"app/tax.js": "const rate = 0.2;\n"})
	w.reviewerFinds()
	second := w.reviewTask(nil)
	second.Env = values{"SYSTEM_TASKINSTANCENAME": "prAiProvider2"}
	w.expect(agent.Succeeded, w.prBuild(), second)
	assert.Len(t, w.threadsWith("AI Pull Request Review"), 2)
	assert.Equal(t, "active", w.onlyFinding().Status)
}

func TestTwoRunsThatMeetPostOnce(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	other := w.prBuild()
	started := make(chan struct{})
	w.before(sim.OpCreateThread, func() {
		w.Intercept(nil)
		w.expect(agent.Succeeded, other, w.reviewTask(nil))
		close(started)
	})
	w.review(agent.Succeeded, nil)
	<-started
	w.onlyFinding()
	w.summary()
}

func TestSilenceDropsNoFindingWithoutALine(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(finding{File: "app/tax.js", Severity: "high", Title: "Whole file"},
		finding{File: "caller.js", Severity: "high", Title: "Caller breaks"})
	w.review(agent.Succeeded, values{"active": "true"})
	w.push("feature", values{
		"app/tax.js": "const rate = 20;\r\n", ".gitattributes": "*.txt linguist-generated\n", "a.txt": "x\n",
	})
	w.reviewerFinds()
	w.review(agent.Succeeded, values{"active": "true"})
	assert.Equal(t, "active", w.onlyFinding().Status)
	assert.Contains(t, w.summary(), "Caller breaks")
	assert.Contains(t, last(w.reviewPrompts()), "File: a.txt (added)")

	w.push("feature", values{"b.js": "x\n"})
	w.reviewerSaysFixed("Caller breaks")
	w.review(agent.Succeeded, values{"active": "true"})
	assert.NotContains(t, w.summary(), "Caller breaks")
}
