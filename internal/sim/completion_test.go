package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

const newPull = `{"title":"T","sourceRefName":"refs/heads/feature","targetRefName":"refs/heads/main"`

func (w world) state() sim.PullRequest {
	w.t.Helper()
	p, err := w.PullRequest(w.pull)
	require.NoError(w.t, err)
	return p
}

func autoComplete(who sim.Identity, options string) string {
	return fmt.Sprintf(`{"autoCompleteSetBy":{"id":%q},"completionOptions":{%s}}`, who.ID, options)
}

func TestCreatingAPullRequest(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id := w.addItem(sim.NewWorkItem{})
	create := func(rest string) reply { return w.send(w.BuildService, "POST", w.repo("/pullRequests"), newPull+rest) }
	assert.Equal(t, 409, create(`}`).status)
	require.NoError(t, w.AbandonPullRequest(w.Reader, w.pull))
	assert.Equal(t, 400, create(`,"description":"`+strings.Repeat("d", 4001)+`"}`).status)
	assert.Equal(t, 400, create(`,"sourceRefName":"feature"}`).status)

	made := create(fmt.Sprintf(`,"workItemRefs":[{"id":"%d"}]}`, id))
	assert.Equal(t, 201, made.status)
	assert.Equal(t, "queued", at(t, made.body, "mergeStatus"))
	assert.Equal(t, 409, w.send(w.Reader, "PATCH", w.pr(""), `{"status":"active"}`).status)
	w.pull = w.PullRequests()[1].ID
	assert.Equal(t, "succeeded", at(t, w.get(w.pr("")).body, "mergeStatus"))
	assert.Equal(t, []int{id}, w.state().WorkItems)
	assert.True(t, strings.HasSuffix(w.item(id).Relations[0].URL, fmt.Sprint("%2f", w.pull)))
	w.patch(w.BuildService, id, `{"op":"remove","path":"/relations/0"}`)
	assert.Empty(t, w.state().WorkItems)

	assert.Equal(t, "abandoned", at(t, w.send(w.Reader, "PATCH", w.pr(""), `{"status":"abandoned"}`).body, "status"))
	assert.Contains(t, w.send(w.Reader, "PATCH", w.pr(""), `{"title":"U"}`).body, "TF401181")
}

func TestAutoCompleteWaitsForPolicies(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id, us, parents := w.addItem(sim.NewWorkItem{}), w.BuildService, []string{w.Tip("main"), w.Tip("feature")}
	require.NoError(t, w.LinkWorkItem(w.pull, id))
	w.Protect("main")
	assert.Equal(t, 400, w.send(us, "PATCH", w.pr(""), autoComplete(w.Contributor, "")).status)
	assert.Equal(t, 403, w.send(w.Reader, "PATCH", w.pr(""), autoComplete(w.Reader, "")).status)
	answer := w.send(us, "PATCH", w.pr(""),
		autoComplete(us, `"deleteSourceBranch":true,"transitionWorkItems":true,"bypassPolicy":true`))
	assert.Equal(t, us.ID, at(t, answer.body, "autoCompleteSetBy", "id"))
	assert.True(t, w.state().AutoComplete)
	assert.True(t, w.state().Completion.BypassPolicy)
	assert.Equal(t, "active", w.state().Status)

	require.NoError(t, w.ApprovePolicies(w.pull))
	assert.Equal(t, "completed", w.state().Status)
	log, err := w.Log("main")
	require.NoError(t, err)
	assert.Equal(t, parents, log[0].Parents)
	assert.Equal(t, log[0].ID, w.state().MergeCommit)
	assert.Empty(t, w.Tip("feature"))
	assert.Equal(t, "Closed", w.item(id).State)
}

func TestAutoCompleteWaitsForConflicts(t *testing.T) {
	w := newWorld(t, sim.Options{})
	w.commit("main", "src/b c.txt", "clash\n")
	w.send(w.BuildService, "PATCH", w.pr(""), autoComplete(w.BuildService, ""))
	require.Error(t, w.CompletePullRequest(w.Contributor, w.pull))
	w.commit("feature", "src/b c.txt", "clash\n")
	assert.Equal(t, "completed", w.state().Status)
}

func TestCompleting(t *testing.T) {
	w := newWorld(t, sim.Options{})
	complete := func(commit, options string) reply {
		return w.send(w.Contributor, "PATCH", w.pr(""), fmt.Sprintf(
			`{"status":"completed","lastMergeSourceCommit":{"commitId":%q},"completionOptions":{%s}}`, commit, options))
	}
	w.Protect("main")
	assert.Equal(t, 400, complete("", "").status)
	assert.Equal(t, 409, complete(w.Tip("main"), "").status)
	assert.Equal(t, 403, complete(w.Tip("feature"), "").status)
	assert.Equal(t, 403, complete(w.Tip("feature"), `"bypassPolicy":true`).status)
	require.NoError(t, w.ApprovePolicies(w.pull))
	assert.Equal(t, "active", at(t, complete(w.Tip("feature"), `"mergeStrategy":"squash"`).body, "status"))
	assert.Equal(t, "completed", at(t, w.get(w.pr("")).body, "status"))
	log, err := w.Log("main")
	require.NoError(t, err)
	assert.Equal(t, []string{"src/b c.txt"}, log[0].Files)
}
