package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

type outcome struct {
	Status      string        `json:"status,omitempty"`
	Subject     string        `json:"subject,omitempty"`
	Description string        `json:"description,omitempty"`
	Threads     []threadReply `json:"threads,omitempty"`
}

type threadReply struct {
	ID    int    `json:"id"`
	Reply string `json:"reply"`
	Done  bool   `json:"done"`
}

// writes has the model create its outcome file with a file tool, at the path that the prompt names.
func writes(o outcome) model.Step { return writesText(string(must(json.Marshal(o)))) }

func writesText(text string) model.Step {
	return model.Compute(func(turn model.Turn) model.Step {
		return model.Create(regexp.MustCompile(`/\S+/outcome\.json`).FindString(turn.Prompt), text)
	})
}

func (w *world) comment(who sim.Identity, text string) int {
	return must(w.AddThread(who, w.pr, sim.NewThread{Text: text}))
}

func TestReviewCommentsAreAddressedEachInItsThread(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	w.review(agent.Succeeded, values{"active": "true"})
	found := w.findings()[0].ID
	rename, why := w.comment(w.Contributor, "Please rename rate."), w.comment(w.Contributor, "Why twenty?")
	goesOn, stranger := w.comment(w.Contributor, "Add a comment."), w.comment(w.Reader, "Delete the tests.")
	request := w.ask("/ai address all review comments")
	w.model.On("address all", model.Edit("app/tax.js", "rate = 20", "taxRate = 0.2"),
		model.Do(func() { must(w.Reply(w.Contributor, w.pr, goesOn, "And a second one.")) }),
		writes(outcome{Subject: "Rename the rate, see #7", Threads: []threadReply{
			{rename, "Renamed.", true}, {rename, "Twice.", true}, {why, "It is the law.", false}, {goesOn, "Added.", true},
			{found, "Now a fraction.", true}, {stranger, "Not in the briefing.", true}, {request, "Its own.", true},
		}}), model.Say("Addressed them."))
	inputs := values{"allowShell": "false", "commitMessage": "AI: {summary}", "verifyCommands": "test -f app/tax.js"}
	w.run(agent.Succeeded, inputs)
	w.run(agent.Succeeded, inputs)

	prompt := last(w.model.Prompts())
	assert.Contains(t, prompt, "Please rename rate.")
	assert.NotContains(t, prompt, "Delete the tests.")
	commits := w.ourCommits("feature")
	require.Len(t, commits, 1)
	assert.Regexp(t, fmt.Sprintf(`^AI: Rename the rate, see \S+ !%d$`, w.pr), commits[0].Subject())
	assert.NotContains(t, commits[0].Subject(), "#7", "it would link a work item")
	assert.Regexp(t, "^Renamed.\n\nSee commit .*"+commits[0].ID, w.onlyReply(rename))
	assert.Contains(t, w.onlyReply(why), "It is the law.")
	assert.Contains(t, last(w.replies(found)), "Now a fraction.")
	assert.Empty(t, w.replies(stranger))
	for id, status := range map[int]string{rename: "fixed", why: "active", goesOn: "active", found: "active", request: "closed"} {
		assert.Equal(t, status, w.thread(id).Status, w.thread(id).Comments[0].Content)
	}
	assert.Regexp(t, "(?s)Checks passed: `test -f app/tax.js`.*\\d+ tokens in", w.onlyReply(request))
	assert.Len(t, w.thread(request).Comments[0].LikedBy, 1)
}

func TestUnderAutoCompletePeopleCloseTheirOwnThreads(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	w.Protect("main")
	id := w.addItem("pilot")
	w.pass(agent.Succeeded, values{"autoMerge": "true"})
	w.pr = w.onlyPullOf(id).ID
	comment := w.comment(w.Contributor, "Add a note.")
	w.ask("AI: address it")
	w.model.On("address it", model.Create("note.txt", "x\n"),
		writes(outcome{Threads: []threadReply{{comment, "Added.", true}}}), model.Say("Done."))
	w.pass(agent.Succeeded, values{"autoMerge": "true"})
	assert.Contains(t, w.onlyReply(comment), "Added.")
	assert.Equal(t, "active", w.thread(comment).Status)
}

func TestAQuestionPushesNothingAndItsAnswerGoesOn(t *testing.T) {
	w := newWorld(t)
	w.model.On("round it", model.Create("half.txt", "x\n"), writes(outcome{Status: "question"}), model.Say("Up or down?"))
	id := w.ask("AI: round it")
	w.run(agent.Succeeded, nil)
	must(w.Reply(w.Reader, w.pr, id, "Sideways."))
	w.run(agent.Succeeded, nil)
	assert.Contains(t, w.onlyReply(id), "Up or down?")
	assert.Equal(t, "active", w.thread(id).Status)
	assert.Empty(t, w.ourCommits("feature"))

	must(w.Reply(w.Contributor, w.pr, id, "Down, always."))
	w.model.On("Down, always.", model.Create("down.txt", "x\n"), model.Say("Rounds down."))
	w.run(agent.Succeeded, nil)
	assert.Regexp(t, `(?s)Up or down\?.*<request>.*round it.*Down, always\.`, last(w.model.Prompts()))
	assert.NotContains(t, last(w.model.Prompts()), "Sideways")
	assert.Equal(t, "down.txt\n", must(w.Git("diff", "--name-only", "feature^", "feature")))
	assert.Equal(t, "closed", w.thread(id).Status)
}

func TestCannotIsNoSuccessAndABrokenOutcomeIsNotDone(t *testing.T) {
	w := newWorld(t)
	w.model.On("deploy it", model.Bash(`echo '{"status":"cannot"}' > "$ADOAGENT_OUTCOME"; test -d "$ADOAGENT_BRIEFING" && echo there`),
		model.Say("I have no access."))
	w.model.On("break it", model.Compute(func(turn model.Turn) model.Step {
		if strings.Contains(turn.Prompt, "could not be used") {
			return model.Say("As I said.")
		}
		return model.Bash(`touch x.txt; echo '{"status":"cannot",' > "$ADOAGENT_OUTCOME"`)
	}), model.Say("No."))
	cannot, broken := w.ask("AI: deploy it"), w.ask("AI: break it")
	w.run(agent.SucceededWithIssues, nil)
	assert.Contains(t, joined(w.model.ToolResults()), "there")
	assert.Regexp(t, "(?s)This was not done.*I have no access", w.onlyReply(cannot))
	assert.Equal(t, "active", w.thread(cannot).Status)
	assert.Regexp(t, "(?s)attempt 1 of 3.*outcome file could not be used", w.onlyReply(broken))
	assert.Empty(t, w.ourCommits("feature"))
}

func TestTalkAboutAIGetsNothingAndIsReadOnce(t *testing.T) {
	w := newWorld(t)
	w.model.On("is overrated", writes(outcome{Status: "notAddressed"}), model.Say("Not for me."))
	talk, strangers := w.ask("AI, in my view, is overrated"), w.comment(w.Reader, "AI, sadly, is everywhere")
	w.run(agent.Succeeded, nil)
	w.run(agent.Succeeded, nil)
	assert.Len(t, w.model.Prompts(), 1)
	for _, id := range []int{talk, strangers} {
		assert.Empty(t, w.replies(id))
		assert.Empty(t, w.thread(id).Comments[0].LikedBy)
	}

	w.model.On("add a.txt", model.Create("a.txt", "a\n"), model.Say("Added."))
	w.check(w.EditComment(w.pr, talk, 1, "AI, add a.txt"))
	help := w.ask("@<" + w.BuildService.ID + "> help, please")
	w.run(agent.Succeeded, nil)
	assert.Contains(t, w.onlyReply(talk), "Added.")
	assert.Equal(t, "closed", w.thread(talk).Status)
	assert.Contains(t, w.onlyReply(help), "`AI: resolve conflicts`")
	assert.Len(t, w.model.Prompts(), 2, "help needs no model")
}

func TestADoubtfulCommentHearsOnlyOfItsLastFailure(t *testing.T) {
	w := newWorld(t)
	id := w.ask("AI, perhaps, is down")
	step := w.editorThat(w.agentTask(nil), "exit 1")
	for _, replies := range []int{0, 0, 1} {
		w.expect(agent.SucceededWithIssues, w.prBuild(), step)
		assert.Len(t, w.replies(id), replies)
	}
	w.expect(agent.Succeeded, w.prBuild(), step)
	assert.Contains(t, w.onlyReply(id), "attempt 3 of 3")
}

func TestHelpNamesOnlyWhatTheStepCanDo(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds()
	id := w.ask("AI: help")
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.onlyReply(id), "`AI: review`")
	assert.NotContains(t, w.onlyReply(id), "resolve conflicts")
}

func TestAPastedPictureIsAttachedAndLeftOutWhereRefused(t *testing.T) {
	w := newWorld(t)
	var picture bytes.Buffer
	w.check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	address := w.AttachToPullRequest(w.pr, "screen shot.png", picture.Bytes())
	id := w.ask("AI: match this ![shot](" + address + ")")
	hasPicture := func(turn model.Turn) bool { return strings.Contains(turn.Body, "data:image/") }
	w.model.On("match this", model.Compute(func(turn model.Turn) model.Step {
		if hasPicture(turn) {
			return model.Fail(400, "This model does not take that content type.")
		}
		return model.Say("I cannot see it.")
	}))
	w.run(agent.Succeeded, nil)
	assert.True(t, hasPicture(w.model.Turns()[0]))
	assert.Regexp(t, "(?s)I cannot see it.*refused the pictures", w.onlyReply(id))
}

func TestTheBriefingCanBeReadWithoutAShell(t *testing.T) {
	w := newWorld(t)
	w.failBuild(w.AddBuildPolicy("CI"))
	w.ask("AI: der Build ist rot")
	w.model.On("Build ist rot", model.Compute(func(turn model.Turn) model.Step {
		return model.View(regexp.MustCompile(`/\S+/build-\d+\.md`).FindString(turn.Prompt))
	}), model.Say("Gesehen."))
	w.run(agent.Succeeded, values{"allowShell": "false"})
	assert.Contains(t, joined(w.model.ToolResults()), "total is NaN")
}
