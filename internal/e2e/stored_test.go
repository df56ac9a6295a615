package e2e

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
)

// storedByV1 is what the binary of commit 87ffd49 left in the simulator. It is never regenerated: every later
// version must go on from it.
type storedByV1 struct {
	// Head and Base are the commits that the markers name.
	Head, Base string
	Threads    []struct {
		Status, File string
		Line         int
		Comments     []struct {
			Ours bool
			Text string
		}
	}
	// Commit is the message of the first thread's commit, whose reply was lost.
	Commit       string
	Claim        string
	ItemComments []string
}

func readV1() (stored storedByV1) {
	return must(stored, json.Unmarshal([]byte(read("testdata", "v1.json")), &stored))
}

// restoreV1 gives the pull request the stored commit and threads. Only the commit ids differ from world to world.
func (w *world) restoreV1() (threads []int) {
	stored := readV1()
	threads = []int{w.ask(stored.Threads[0].Comments[0].Text)}
	head := must(w.Commit(w.BuildService,
		sim.Change{Branch: "feature", Message: stored.Commit, Files: values{"a.txt": "by the model\n"}}))
	base := strings.TrimSpace(must(w.Git("merge-base", "main", "feature")))
	ids := strings.NewReplacer(stored.Head, head, stored.Base, base)
	for _, thread := range stored.Threads[1:] {
		id := 0
		for _, comment := range thread.Comments {
			author := map[bool]sim.Identity{true: w.BuildService, false: w.Contributor}[comment.Ours]
			text := hiddenMarker.ReplaceAllStringFunc(comment.Text, func(marker string) string {
				return "<!-- adoagent:v1 " +
					base64.StdEncoding.EncodeToString([]byte(ids.Replace(withMarkerDecoded(marker)))) + " -->"
			})
			if id == 0 {
				id = must(w.AddThread(author, w.pr,
					sim.NewThread{Text: text, Status: thread.Status, File: thread.File, Line: thread.Line}))
			} else {
				must(w.Reply(author, w.pr, id, text))
			}
		}
		threads = append(threads, id)
	}
	return threads
}

func TestAReviewGoesOnFromV1(t *testing.T) {
	w := newWorld(t)
	w.restoreV1()
	w.review(agent.Succeeded, gated())
	assert.Empty(t, w.model.Turns(), "the stored review holds")
	assert.Equal(t, "failed", w.gate())
	for _, want := range []string{"It adds a tax.", "The rate is a percentage", "A caller breaks"} {
		assert.Contains(t, w.summary(), want)
	}

	w.pushAndReview(values{"app/tax.js": "const rate = 20; // TODO\n"})
	assert.Equal(t, "active", w.onlyFinding().Status, "the quote is read from the push that the finding was on")
	w.pushAndReview(values{"app/tax.js": "const rate = 0.2;\n"})
	assert.Equal(t, "fixed", w.onlyFinding().Status)

	w.expect(agent.Succeeded, w.prBuild(),
		task("prAiProvider", values{"comment": "Built.", "addCommentOnlyOnce": "true", "reviewerId": "note"}))
	assert.Len(t, w.threadsWith("Built"), 1)
}

func TestRequestsGoOnFromV1(t *testing.T) {
	w := newWorld(t)
	threads := w.restoreV1()
	w.check(w.SetThreadStatus(w.pr, threads[3], "active"))
	w.run(agent.Succeeded, nil)
	assert.Empty(t, w.model.Turns(), "one request has its commit, and the other its reply")
	assert.Contains(t, w.onlyReply(threads[0]), "Added a.txt.")
	w.onlyReply(threads[3])
}

func TestAWorkItemGoesOnFromV1(t *testing.T) {
	w, stored := newWorld(t), readV1()
	id := w.addItem("pilot")
	w.check(w.CreateBranch(w.BuildService, itemBranch(id), "feature"))
	pr := must(w.CreatePullRequest(w.BuildService, sim.NewPullRequest{Source: itemBranch(id)}))
	w.check(w.EditWorkItem(w.BuildService, id, sim.WorkItemEdit{
		AddTags: []string{"pilot-in-progress"}, Comment: joined(stored.ItemComments),
		AddRelations: []sim.Relation{{Rel: "Hyperlink", URL: w.RepositoryURL(), Comment: stored.Claim}},
	}))
	w.pass(agent.Succeeded, nil)
	assert.Empty(t, w.Writes(), "its pull request is open, and has been announced")
	w.check(w.CompletePullRequest(w.Contributor, pr))
	w.pass(agent.Succeeded, nil)
	assert.Equal(t, []string{"pilot-done"}, w.item(id).Tags)
}
