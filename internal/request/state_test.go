package request

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

func person(text string) trust.Comment { return trust.Comment{Comment: azdo.Comment{Text: text}} }

func ours(m marker.Marker) trust.Comment {
	return trust.Comment{Comment: azdo.Comment{Text: m.Stamp("Ours.")}, Marker: &m}
}

func replied(to int, status marker.Status) trust.Comment {
	return ours(marker.Marker{Reply: &marker.Reply{To: to, Status: status, On: "tip"}})
}

// threadOf numbers the comments from one.
func threadOf(status azdo.ThreadStatus, comments []trust.Comment) azdo.Thread {
	thread := azdo.Thread{Status: status}
	for i := range comments {
		comments[i].ID = i + 1
		thread.Comments = append(thread.Comments, comments[i].Comment)
	}
	return thread
}

func TestWhichRequestsWait(t *testing.T) {
	type comments = []trust.Comment
	ask, failed, done := person("AI: do"), replied(1, marker.Failed), replied(1, marker.Done)
	bornClosed := ours(marker.Marker{Finding: &marker.Finding{BornClosed: true}})
	opened, fixed := ours(marker.Marker{Finding: &marker.Finding{}}), ours(marker.Marker{Verdict: &marker.Verdict{Fixed: true}})
	for name, c := range map[string]struct {
		status   azdo.ThreadStatus
		comments comments
		dryRunOn string
		waiting  []int
		answered bool
	}{
		"new":                {"active", comments{ask}, "", []int{1}, false},
		"done, and reopened": {"active", comments{ask, done}, "", nil, true},
		"failed twice":       {"pending", comments{ask, failed, failed}, "", []int{1}, false},
		"failed three times": {"active", comments{ask, failed, failed, failed}, "", nil, false},
		"refused for now":    {"active", comments{ask, replied(1, marker.Refused)}, "", []int{1}, false},
		"refused, then one done": {"active", comments{ask, replied(1, marker.Refused), ask, replied(3, marker.Done)},
			"", []int{1}, true},
		"unchecked, then one done": {"active", comments{ask, replied(1, marker.Unchecked), ask, replied(3, marker.Done)},
			"", []int{1}, false},
		"tried dry on this commit": {"active", comments{ask, replied(1, marker.DryRun)}, "tip", nil, false},
		"tried dry on another":     {"active", comments{ask, replied(1, marker.DryRun)}, "later", []int{1}, false},
		"closed by a person":       {"closed", comments{ask}, "", nil, false},
		"after we closed":          {"closed", comments{ask, done, ask}, "", []int{3}, false},
		"dismissed since":          {"wontFix", comments{ask, done, ask}, "", nil, false},
		"a teammate's, closed":     {"closed", comments{person("Odd."), ask, replied(2, marker.Done), ask}, "", nil, false},
		"a finding born closed":    {"closed", comments{bornClosed, ask}, "", []int{2}, false},
		"a finding we found fixed": {"fixed", comments{opened, fixed, ask}, "", []int{3}, false},
		"asked a question":         {"active", comments{ask, replied(1, marker.Question)}, "", nil, false},
		"the question answered":    {"active", comments{ask, replied(1, marker.Question), person("Yes.")}, "", []int{3}, false},
		"answered, and done": {"active", comments{ask, replied(1, marker.Question), person("Yes."), replied(3, marker.Done),
			person("Thanks.")}, "", nil, true},
		"an aside, then the answer": {"active", comments{ask, replied(1, marker.Cannot), person("Hm."), person("Go on.")},
			"", []int{3, 4}, false},
		"a repair's question answered": {"closed", comments{ours(marker.Marker{Repair: &marker.Repair{}}),
			replied(1, marker.Question), person("Both.")}, "", []int{3}, false},
		"a finding resolved": {"fixed", comments{opened, ask}, "", nil, false},
	} {
		exchanges := exchangesIn(threadOf(c.status, c.comments), c.comments, "")
		var waiting []int
		for _, e := range exchanges {
			if e.waits(c.dryRunOn) {
				waiting = append(waiting, e.comment.ID)
			}
		}
		assert.Equal(t, c.waiting, waiting, name)
		assert.Equal(t, c.answered, allAnswered(exchanges), name)
	}
}

func TestWhichRepliesCloseTheirThread(t *testing.T) {
	words, commit := marker.Reply{Status: marker.Done}, marker.Reply{Status: marker.Done, Commit: "c"}
	own := threadOf("active", []trust.Comment{person("AI: why?")})
	teammates := threadOf("active", []trust.Comment{person("Must fix."), person("AI: why?")})
	assert.True(t, closes(words, own))
	assert.False(t, closes(words, teammates))
	assert.False(t, closes(words, threadOf("active", []trust.Comment{person("Must fix.\nAI: why?")})))
	assert.True(t, closes(commit, teammates))
	assert.False(t, closes(marker.Reply{Status: marker.Failed}, own))
}

func TestOnlyACommandThatStandsAloneIsOne(t *testing.T) {
	for text, edits := range map[string]bool{"review": false, "Please re-review this PR!": false, "review and fix the tests": true} {
		assert.Equal(t, edits, kindOf(text).Edits, text)
	}
}

func TestWhoGetsAComment(t *testing.T) {
	finding := ours(marker.Marker{Finding: &marker.Finding{}})
	for text, want := range map[string]Kind{
		"AI, this is wrong": objectionKind(), "Thanks!": objectionKind(), "AI, add a guard": changeKind(),
		"AI: this is wrong": changeKind(), "AI review": reviewKind(), "AI review for this PR was useless": changeKind(),
		"AI: review for how we handle the timeout": reviewKind(), "AI: review for races\n\nAlso split it": changeKind(),
	} {
		comments := []trust.Comment{finding, person(text)}
		thread := threadOf("active", comments)
		assert.Equal(t, want.Usage, exchangesIn(thread, comments, "")[0].request(thread).Kind.Usage, text)
	}
}
