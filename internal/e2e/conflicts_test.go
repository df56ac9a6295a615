package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// conflict changes one line in two ways.
func (w *world) conflict() {
	w.push("feature", values{"app/cart.js": "const a = 10;\nconst b = 2;\n"})
	w.push("main", values{"app/cart.js": "const a = 100;\nconst b = 2;\n"})
}

func resolvesCart() model.Step {
	return model.Bash(`grep -q '^>>>>>>> .*origin/main' app/cart.js && printf 'const a = 110;\nconst b = 2;\n' > app/cart.js`)
}

func (w *world) parentsOf(branch string) []string {
	return strings.Fields(must(w.Git("rev-parse", branch+"^@")))
}

func TestAConflictIsResolvedByATrueMergeInASweep(t *testing.T) {
	w := newWorld(t)
	w.conflict()
	// The merge base lies beyond the depth of the first fetch.
	tip, as := w.Tip("main"), []string{"-c", "user.name=Contributor", "-c", "user.email=contributor@example.com"}
	for i := range 110 {
		tip = strings.TrimSpace(must(w.Git(append(as, "commit-tree", "main^{tree}", "-p", tip, "-m", fmt.Sprint(i))...)))
	}
	w.check(w.ResetBranch(w.Contributor, "main", tip))
	before := w.Tip("feature")
	id := w.ask("AI: please fix the merge conflicts, thanks")
	w.model.On("merge conflicts", model.Compute(func(turn model.Turn) model.Step {
		if strings.Contains(turn.Prompt, "markers remain in app/cart.js") {
			return resolvesCart()
		}
		return model.View("app/cart.js")
	}), model.Say("Added both."))
	w.sweep(agent.Succeeded, values{"verifyCommands": "grep -q 110 app/cart.js && test -f main-only.txt"})

	assert.Equal(t, []string{before, tip}, w.parentsOf("feature"))
	assert.Equal(t, "const a = 110;\nconst b = 2;\n", must(w.File("feature", "app/cart.js")))
	assert.Equal(t, "v2\n", must(w.File("feature", "lock.json")))
	assert.NotEmpty(t, must(w.PullRequest(w.pr)).MergeCommit)
	assert.Regexp(t, "(?s)Added both.*with conflicts in.*app/cart.js.*Checks passed", w.onlyReply(id))
}

func TestAMergeWithoutConflictsAsksNoModelAndLeavesTheCheckout(t *testing.T) {
	w := newWorld(t)
	first, second := w.ask("AI: resolve conflicts"), w.ask("AI: resolve the conflict")
	build := w.prBuild()
	refs := w.git(build, "for-each-ref")
	w.expect(agent.Succeeded, build, w.agentTask(values{"preCommands": "echo local > lock.json"}))
	assert.Empty(t, w.model.Prompts())
	assert.Equal(t, w.Tip("main"), w.parentsOf("feature")[1])
	assert.Equal(t, "v2\n", must(w.File("feature", "lock.json")))
	assert.Contains(t, w.onlyReply(first), "without a conflict")
	assert.Contains(t, w.onlyReply(second), "nothing conflicts")
	assert.Equal(t, refs, w.git(build, "for-each-ref"))
}

func TestMarkersThatStayAreNeverPushed(t *testing.T) {
	w := newWorld(t)
	w.conflict()
	id := w.ask("AI: resolve conflicts")
	w.model.On("resolve conflicts", model.Say("All resolved."))
	w.sweep(agent.SucceededWithIssues, values{"maxFixAttempts": "0"})
	assert.Empty(t, w.ourCommits("feature"))
	assert.Contains(t, w.onlyReply(id), "conflict markers remain in app/cart.js")
}

func TestAMergeSurvivesAPushButNotAForcePush(t *testing.T) {
	w := newWorld(t)
	start := w.Tip("feature")
	w.conflict()
	id := w.ask("AI: resolve conflicts")
	meanwhile := func() {
		w.check(w.ResetBranch(w.Contributor, "feature", start))
		w.push("feature", values{"app/cart.js": "const a = 10;\nconst b = 2;\n", "other.txt": "x\n"})
	}
	w.model.On("resolve conflicts", resolvesCart(), model.Do(func() { meanwhile() }), model.Say("Added both."))
	w.sweep(agent.Failed, nil)
	assert.Empty(t, w.ourCommits("feature"))
	assert.Contains(t, w.onlyReply(id), "force push")

	var pushed string
	meanwhile = func() { pushed = w.push("feature", values{"late.txt": "x\n"}) }
	w.sweep(agent.Succeeded, nil)
	require.Equal(t, []string{pushed, w.Tip("main")}, w.parentsOf("feature"))
	assert.Equal(t, "app/cart.js\napp/tax.js\nlate.txt\nother.txt\n", must(w.Git("diff", "--name-only", "main", "feature")))
}

func TestAnyWordingLeadsToATrueMerge(t *testing.T) {
	for name, first := range map[string]model.Step{
		"the model asks for it": writes(outcome{Status: "merge"}), "the model merges by itself": model.Bash(
			"git -c user.name=M -c user.email=m@example.com merge origin/main; echo mine > app/cart.js"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.conflict()
			w.ask("AI: Konflikte lösen, beides behalten")
			w.model.On("Konflikte", first, model.Say("Gleich."))
			w.model.On("has been merged into the work tree", resolvesCart(), model.Say("Beides."))
			w.sweep(agent.Succeeded, nil)
			assert.Len(t, w.parentsOf("feature"), 2)
			assert.Equal(t, "const a = 110;\nconst b = 2;\n", must(w.File("feature", "app/cart.js")))
		})
	}
}

func TestAnAnswerThatCallsAMergeOffIsRead(t *testing.T) {
	w := newWorld(t)
	w.conflict()
	id := w.ask("AI: resolve conflicts")
	w.model.On("resolve conflicts", writes(outcome{Status: "question"}), model.Say("Ten or a hundred?"))
	w.sweep(agent.Succeeded, nil)
	w.push("feature", values{"app/cart.js": "const a = 100;\nconst b = 2;\n"})
	must(w.Reply(w.Contributor, w.pr, id, "Never mind, do not merge."))
	w.model.On("Never mind", model.Say("Understood."))
	w.sweep(agent.Succeeded, nil)
	assert.Empty(t, w.ourCommits("feature"))
	assert.Contains(t, last(w.replies(id)), "Understood.")
}

func TestTheTargetCanBeComparedFromAShallowCheckout(t *testing.T) {
	w := newWorld(t)
	w.ask("AI: what changed?")
	w.model.On("what changed", model.Bash("git diff --name-only origin/main...HEAD | sed 's/^/changed:/'"), model.Say("Tax."))
	w.run(agent.Succeeded, nil)
	assert.Contains(t, joined(w.model.ToolResults()), "changed:app/tax.js")
	assert.NotContains(t, joined(w.model.ToolResults()), "main-only")
}
