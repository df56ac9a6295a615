package sim_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

func wit(rest ...any) string { return "Web%20Shop/_apis/wit/" + fmt.Sprint(rest...) }

func (w world) addItem(spec sim.NewWorkItem) int {
	w.t.Helper()
	id, err := w.AddWorkItem(w.Contributor, spec)
	require.NoError(w.t, err)
	return id
}

func (w world) item(id int) sim.WorkItem {
	w.t.Helper()
	item, err := w.WorkItem(id)
	require.NoError(w.t, err)
	return item
}

func (w world) patch(who sim.Identity, id int, ops ...string) reply {
	w.t.Helper()
	return w.send(who, "PATCH", wit("workitems/", id), "["+strings.Join(ops, ",")+"]",
		"Content-Type", "application/json-patch+json")
}

func set(op, field, value string) string {
	return fmt.Sprintf(`{"op":%q,"path":"/fields/%s","value":%q}`, op, field, value)
}

const hyperlink = `{"op":"add","path":"/relations/-","value":{"rel":"Hyperlink",` +
	`"url":"https://example.com/a","attributes":{"comment":"first"}}}`

func TestProcesses(t *testing.T) {
	for process, want := range map[string][]any{
		sim.Agile: {"New", "Active", "Closed", "Removed"},
		sim.Scrum: {"To Do", "In Progress", "Done", "Removed"},
		sim.Basic: {"To Do", "Doing", "Done"},
		sim.CMMI:  {"Proposed", "Active", "Resolved", "Closed"},
	} {
		t.Run(process, func(t *testing.T) {
			w := newWorld(t, sim.Options{
				Process: process, Types: []sim.WorkItemType{
					{Name: "Odd Job", States: []sim.State{{Name: "Idea", Category: "Proposed"}}},
				},
			})
			assert.Equal(t, want, column(t, w.get(wit("workitemtypes/task/states")).body, "value", "name"))
			assert.Contains(t, column(t, w.get(wit("workitemtypes")).body, "value", "states", 0, "name"), "Idea")
			assert.Equal(t, "Idea", w.item(w.addItem(sim.NewWorkItem{Type: "Odd Job"})).State)
			assert.Equal(t, 404, w.get(wit("workitemtypes/Saga/states")).status)
		})
	}
}

func TestReadingWorkItems(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id := w.addItem(sim.NewWorkItem{Title: "T", Fields: map[string]any{"Custom.Team": "blue"}})
	require.NoError(t, w.LinkWorkItem(w.pull, id))
	assert.Equal(t, []any{fmt.Sprint(id)}, column(t, w.get(w.pr("/workitems")).body, "value", "id"))
	assert.Nil(t, at(t, w.get(wit("workitems/", id)).body, "relations"))
	assert.Equal(t, "ArtifactLink", at(t, w.get(wit("workitems/", id, "?$expand=Relations")).body, "relations", 0, "rel"))

	batch := func(rest string) reply {
		return w.send(w.Reader, "POST", wit("workitemsbatch"), fmt.Sprintf(`{"ids":[%d%s}`, id, rest))
	}
	assert.Equal(t, 404, batch(`,5]`).status)
	assert.Equal(t, []any{map[string]any{"Custom.Team": "blue"}, nil},
		column(t, batch(`,5],"errorPolicy":"omit","fields":["custom.team"]`).body, "value", "fields"))
	assert.Equal(t, 400, batch(`],"fields":["System.Title"],"$expand":"all"`).status)
	assert.Equal(t, 400, batch(`],"fields":["Custom.Missing"]`).status)
	assert.Equal(t, 400, batch(strings.Repeat(",5", 200)+`],"errorPolicy":"omit"`).status)
	assert.Empty(t, w.Writes())
}

func TestPatchingFields(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id, us := w.addItem(sim.NewWorkItem{Tags: []string{"Pilot"}}), w.BuildService
	assert.Equal(t, "a; Pilot", at(t, w.patch(us, id, set("add", "System.Tags", "a")).body, "fields", "System.Tags"))
	assert.Equal(t, "Pilot", at(t, w.patch(us, id, set("replace", "System.Tags", "PILOT")).body, "fields", "System.Tags"))
	assert.EqualValues(t, 3, at(t, w.patch(us, id, set("add", "System.Tags", "pilot")).body, "rev"),
		"no change is no revision")

	for _, bad := range []string{
		set("add", "System.Nothing", "x"), set("add", "System.State", "Doing"), set("add", "System.Title", ""),
		set("add", "System.AreaPath", "Nowhere"),
		set("add", "System.ChangedBy", "Reader"), set("add", "Microsoft.VSTS.Common.Priority", "9"),
		set("add", "System.Tags", "twice"),
	} {
		assert.Equal(t, 400, w.patch(us, id, set("add", "System.Tags", "lost"), bad).status, bad)
	}
	assert.Equal(t, 400, w.send(us, "PATCH", wit("workitems/", id), "["+hyperlink+"]").status)
	assert.Equal(t, []string{"Pilot"}, w.item(id).Tags)

	statuses := make([]int, 4)
	var workers sync.WaitGroup
	for i := range statuses {
		workers.Go(func() {
			statuses[i] = w.patch(us, id, `{"op":"test","path":"/rev","value":3}`, set("add", "System.State", "active")).status
		})
	}
	workers.Wait()
	assert.ElementsMatch(t, []int{200, 412, 412, 412}, statuses)
	assert.Equal(t, "Active", w.item(id).State)
}

func TestRelationsAndUpdates(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id, us := w.addItem(sim.NewWorkItem{Tags: []string{"a"}}), w.BuildService
	assert.Equal(t, "first",
		at(t, w.patch(us, id, hyperlink, set("add", "System.Tags", "b")).body, "relations", 0, "attributes", "comment"))
	assert.Contains(t, w.patch(us, id, hyperlink).body, "already exists")
	assert.Equal(t, 400, w.patch(us, id, strings.Replace(hyperlink, "Hyperlink", "ArtifactLink", 1)).status)
	w.patch(us, id, `{"op":"replace","path":"/relations/0/attributes/comment","value":"second"}`)
	w.patch(us, id, `{"op":"remove","path":"/relations/0"}`)
	assert.Equal(t, 400, w.patch(us, id, `{"op":"remove","path":"/relations/0"}`).status)
	require.NoError(t, w.EditWorkItem(w.Reader, id,
		sim.WorkItemEdit{AddRelations: []sim.Relation{{Rel: "System.LinkTypes.Related", URL: w.CollectionURL()}}}))

	updates := w.get(wit("workitems/", id, "/updates")).body
	assert.Equal(t, []any{1.0, 2.0, 3.0, 4.0, 4.0}, column(t, updates, "value", "rev"))
	assert.Equal(t, map[string]any{"oldValue": "a", "newValue": "a; b"},
		at(t, updates, "value", 1, "fields", "System.Tags"))
	assert.Equal(t, us.ID, at(t, updates, "value", 1, "revisedBy", "id"))
	assert.Equal(t, at(t, updates, "value", 1, "fields", "System.ChangedDate", "newValue"),
		at(t, updates, "value", 0, "revisedDate"))
	for i, kind := range []string{"added", "updated", "removed"} {
		assert.Equal(t, "Hyperlink", at(t, updates, "value", i+1, "relations", kind, 0, "rel"))
	}
	assert.Equal(t, "a", at(t, w.get(wit("workitems/", id, "/revisions/1")).body, "fields", "System.Tags"))

	for i := range 200 {
		require.NoError(t, w.EditWorkItem(us, id, sim.WorkItemEdit{Title: fmt.Sprint(i)}))
	}
	assert.EqualValues(t, 200, at(t, w.get(wit("workitems/", id, "/updates")).body, "count"))
	assert.EqualValues(t, 4, at(t, w.get(wit("workitems/", id, "/revisions?$skip=200")).body, "count"))
	assert.Equal(t, 400, w.get(wit("workitems/", id, "/updates?$top=201")).status)

	before := w.item(id).Changed
	require.NoError(t, w.Backdate(id, time.Hour))
	assert.Equal(t, time.Hour, before.Sub(w.item(id).Changed))
}

func TestWorkItemComments(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id, us := w.addItem(sim.NewWorkItem{}), w.BuildService
	comments := wit("workitems/", id, "/comments")
	w.patch(us, id, set("add", "System.History",
		`<p style="color:red" onclick="x()">one<!-- mark --></p><script>x()</script><T>`))
	w.send(us, "POST", comments+"?format=markdown", `{"text":"*two* <!-- mark -->"}`)
	third, err := w.CommentOnWorkItem(w.Reader, id, "3")
	require.NoError(t, err)
	require.NoError(t, w.EditWorkItemComment(w.Contributor, id, third, "three"))
	assert.Equal(t, 4, w.item(id).Rev)

	page := w.get(comments + "?$top=2").body
	assert.Equal(t, []any{"three", "*two* "}, column(t, page, "comments", "text"))
	assert.Equal(t, []any{"html", "markdown"}, column(t, page, "comments", "format"))
	assert.Equal(t, w.Reader.ID, at(t, page, "comments", 0, "createdBy", "id"))
	assert.Equal(t, w.Contributor.ID, at(t, page, "comments", 0, "modifiedBy", "id"))
	page = w.get(fmt.Sprint(comments, "?$top=2&continuationToken=", at(t, page, "continuationToken"))).body
	assert.Equal(t, []any{`<p style="color:red">one</p>`}, column(t, page, "comments", "text"))
	assert.Nil(t, at(t, page, "continuationToken"))
}

func TestPermissionsAndScopes(t *testing.T) {
	w := newWorld(t, sim.Options{})
	id, tag := w.addItem(sim.NewWorkItem{}), set("add", "System.Tags", "new")
	one := wit("workitems/", id)
	assert.Equal(t, 403, w.patch(w.Reader, id, tag).status)
	assert.Equal(t, 403, w.send(w.Reader, "POST", one+"/comments", `{"text":"x"}`).status)
	w.SetPermissions(w.Reader, sim.EditWorkItems)
	assert.Contains(t, w.patch(w.Reader, id, tag).body, "TF401289")
	w.addItem(sim.NewWorkItem{Tags: []string{"new"}})
	assert.Equal(t, 200, w.patch(w.Reader, id, tag).status)
	w.SetPermissions(w.Reader, sim.DenyViewWorkItems)
	assert.Equal(t, 404, w.send(w.Reader, "GET", one, "").status)

	pat := w.NewPAT(w.Contributor, sim.ScopeWork)
	assert.Equal(t, 200, w.send(pat, "GET", one, "").status)
	assert.Equal(t, reply{401, ""}, w.patch(pat, id, tag))
	assert.Equal(t, reply{401, ""}, w.send(pat, "GET", w.repo(""), ""))
	c := w.clone()
	_, err := c.git(w.NewPAT(w.Contributor, sim.ScopeCode), "push", "origin", "HEAD:refs/heads/new")
	require.Error(t, err)
	_, err = c.git(w.NewPAT(w.Contributor, sim.ScopeCodeWrite), "push", "origin", "HEAD:refs/heads/new")
	require.NoError(t, err)

	w.ExpireToken(pat)
	assert.Contains(t, w.send(pat, "GET", one, "").body, "has expired")
	assert.Equal(t, 200, w.send(w.Contributor, "GET", one, "").status)
}
