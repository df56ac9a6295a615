package sim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

func recording(t *testing.T, name string, path ...any) any {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../shared/azure-devops-data", name+".json"))
	if os.IsNotExist(err) {
		t.Skip("the recorded responses are not here")
	}
	require.NoError(t, err)
	return at(t, string(data), path...)
}

// strays lists our fields that the recording lacks, or holds with another type.
func strays(path string, ours, recorded any) []string {
	if fmt.Sprintf("%T", ours) != fmt.Sprintf("%T", recorded) {
		return []string{path}
	}
	var found []string
	switch ours := ours.(type) {
	case map[string]any:
		other, _ := recorded.(map[string]any)
		for key, value := range ours {
			found = append(found, strays(path+"."+key, value, other[key])...)
		}
	case []any:
		if other, _ := recorded.([]any); len(ours) > 0 && len(other) > 0 {
			found = strays(path, ours[0], other[0])
		}
	}
	return found
}

func TestShapesAgreeWithRecordings(t *testing.T) {
	w := newWorld(t, sim.Options{})
	for name, path := range map[string]string{
		"pr-get":          w.repo(fmt.Sprint("/pullRequests/", w.pull)),
		"pr-get-by-id":    fmt.Sprint("_apis/git/pullRequests/", w.pull),
		"pr-list":         w.repo("/pullRequests"),
		"connection-data": "_apis/connectionData",
		"error-404":       "other/_apis/git/repositories/storefront",
	} {
		assert.Empty(t, strays(name, at(t, w.get(path).body), recording(t, "recorded/"+name, "response", "body")))
	}

	created := w.send(w.Reader, "POST", w.threads(""), `{"status":1,"comments":[{"content":"x","commentType":1}],
		"threadContext":{"filePath":"/a.txt","rightFileStart":{"line":1,"offset":1},"rightFileEnd":{"line":1,"offset":4}}}`)
	// The example is of API version 3.0, and is tied to an iteration.
	assert.ElementsMatch(t,
		[]string{
			".comments.author.descriptor", ".comments.lastContentUpdatedDate", ".comments.usersLiked",
			".pullRequestThreadContext",
		},
		strays("", at(t, created.body), recording(t, "spec/thread-create-anchored", "responses", "200", "body")))
}

func TestLocationsAgreeWithRecording(t *testing.T) {
	w := newWorld(t, sim.Options{})
	identify := func(list any) (keys []string) {
		entries, _ := list.([]any)
		for _, entry := range entries {
			l, _ := entry.(map[string]any)
			keys = append(keys, fmt.Sprintln(l["id"], l["area"], l["resourceName"], l["routeTemplate"], l["resourceVersion"],
				l["releasedVersion"]))
		}
		return keys
	}
	ours := identify(at(t, w.send(w.Reader, "OPTIONS", "_apis", "").body, "value"))
	require.NotEmpty(t, ours)
	assert.Subset(t, identify(recording(t, "recorded/options-locations", "response", "body", "value")), ours)
}

func TestReviewAndBoardsShapesAgreeWithSamples(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id, us := w.addItem(sim.NewWorkItem{}), w.BuildService
	// The examples of the specification are old, and lack some of today's fields.
	compare := func(name string, ours reply, newer ...string) {
		path := []any{"response", "body"}
		if filepath.Dir(name) == "spec" {
			path = []any{"responses", "200", "body"}
		}
		assert.ElementsMatch(t, newer, strays("", at(t, ours.body), recording(t, name, path...)), name)
	}
	compare("recorded/workitem-get-expand-all", w.get(wit("workitems/", id, "?$expand=all")))
	compare("recorded/wiql", w.query(wit("wiql"), selectIDs))
	compare("spec/workitems-batch",
		w.send(us, "POST", wit("workitemsbatch"), fmt.Sprintf(`{"ids":[%d],"fields":["System.Id"]}`, id)),
		".value.multilineFieldsFormat")
	compare("spec/workitem-type-states", w.get(wit("workitemtypes/Bug/states")))
	compare("spec/workitem-comment-create", w.send(us, "POST", wit("workitems/", id, "/comments"), `{"text":"x"}`),
		".id", ".format")
	compare("spec/workitem-comments-list", w.get(wit("workitems/", id, "/comments")), ".comments.id", ".comments.format")
	compare("spec/iteration-changes", w.get(w.pr("/iterations/1/changes")))
	compare("spec/pr-status-create",
		w.send(us, "POST", w.pr("/statuses"), `{"iterationId":1,"state":2,"context":{"name":"n"}}`), ".createdBy.descriptor")
	compare("recorded/pr-abandon", w.send(us, "PATCH", w.pr(""), `{"status":"abandoned"}`))
	compare("recorded/pr-create", w.send(us, "POST", w.repo("/pullRequests"), newPull+"}"))
}

func TestEvents(t *testing.T) {
	w := newWorld(t, sim.Options{})
	text := func(body []byte, err error) string {
		require.NoError(t, err)
		return string(body)
	}
	id := w.addItem(sim.NewWorkItem{})
	require.NoError(t, w.EditWorkItem(w.Reader, id, sim.WorkItemEdit{State: "Active"}))
	thread, err := w.AddThread(w.Reader, w.pull, sim.NewThread{Text: "x"})
	require.NoError(t, err)
	created, updated := text(w.WorkItemCreatedEvent(id)), text(w.WorkItemUpdatedEvent(id))
	v1, v2 := text(w.CommentEvent(1, w.pull, thread, 1)), text(w.CommentEvent(2, w.pull, thread, 1))
	assert.EqualValues(t, id, at(t, created, "resource", "id"))
	assert.EqualValues(t, 2, at(t, updated, "resource", "id"))
	assert.EqualValues(t, id, at(t, updated, "resource", "revision", "id"))
	assert.Contains(t, at(t, v1, "resource", "_links", "threads", "href"), fmt.Sprint("/threads/", thread))
	assert.EqualValues(t, w.pull, at(t, v2, "resource", "pullRequest", "pullRequestId"))

	// The samples are old, and lack these.
	newer := regexp.MustCompile(`\.(descriptor|multilineFieldsFormat|usersLiked|codeReviewId|isDraft|` +
		`supportsIterations|webUrl|Priority|StateChangeDate|CommentCount)$|^\.resource\.fields\.System\.ChangedBy$`)
	for name, ours := range map[string]string{
		"workitem.created": created, "workitem.updated": updated, "git-pullrequest-comment-event-v1": v1,
		"git-pullrequest-comment-event-v2": v2,
	} {
		assert.Empty(t, slices.DeleteFunc(strays("", at(t, ours), recording(t, "hooks/"+name)), newer.MatchString), name)
	}
}
