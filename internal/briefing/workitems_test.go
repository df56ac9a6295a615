package briefing

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/azdo"
	"adoagent/internal/sim"
)

func description(text string) map[string]any { return map[string]any{"System.Description": text} }

func (w *world) item(title, text string) int {
	spec := sim.NewWorkItem{Type: "User Story", Title: title, Fields: description(html.EscapeString(text))}
	return w.must(w.AddWorkItem(w.Contributor, spec))
}

func (w *world) edit(who sim.Identity, item int, edit sim.WorkItemEdit) {
	require.NoError(w.t, w.EditWorkItem(who, item, edit))
}

func (w *world) img(name string) string {
	return `<div><img src="` + w.UploadAttachment(name+".png", []byte(png+name)) + `" alt="Image"></div>`
}

func TestWorkItemsStandAsTheAskerSawThem(t *testing.T) {
	w := smallWorld(t)
	story, orphan, parent := w.item("Story", "first"), w.item("Orphan", "alone"), w.item("Feature", "the whole")
	lateParent, lateItem := w.item("Late", "stranger's parent"), w.item("Late", "stranger's link")
	require.NoError(t, w.LinkWorkItem(w.pull, story))
	require.NoError(t, w.LinkWorkItem(w.pull, orphan))
	require.NoError(t, w.SetParent(w.Reader, story, parent))
	w.edit(w.Reader, story, sim.WorkItemEdit{Fields: description("<p>seen text</p>" + w.img("seen"))})
	w.must(w.CommentOnWorkItem(w.Reader, story, "seen comment"))
	briefer, o := w.briefer()

	upload := w.UploadAttachment("b.png", []byte(png+"stranger's"))
	attached := sim.Relation{Rel: "AttachedFile", Name: "b.png", URL: upload}
	w.edit(w.Reader, story, sim.WorkItemEdit{
		Fields: description("<p>stranger's text</p>" + w.img("stranger's")), AddRelations: []sim.Relation{attached},
	})
	w.edit(w.Reader, parent, sim.WorkItemEdit{Title: "stranger's title"})
	w.must(w.CommentOnWorkItem(w.Reader, story, "stranger's comment"))
	require.NoError(t, w.SetParent(w.Reader, orphan, lateParent))
	pull := fmt.Sprint("vstfs:///Git/PullRequestId/", sim.ProjectID, "%2F", sim.RepositoryID, "%2F", w.pull)
	link := sim.Relation{Rel: "ArtifactLink", URL: pull, Name: "Pull Request"}
	w.edit(w.Reader, lateItem, sim.WorkItemEdit{AddRelations: []sim.Relation{link}})
	w.edit(w.Contributor, story, sim.WorkItemEdit{Title: "Better title"})
	w.must(w.CommentOnWorkItem(w.Contributor, story, "later comment"))

	b := w.write(briefer, o)
	for _, want := range []string{
		"Better title", "seen text", "seen comment", "later comment", "alone", "Feature", "the whole",
		fmt.Sprint("## Parent\n\nWork item ", parent),
	} {
		assert.Contains(t, b.files["work-items.md"], want)
	}
	assert.NotContains(t, b.everything(), "stranger")
	assert.Equal(t, []string{"seen"}, b.pictures())
	require.Len(t, b.Unread, 2)
	assert.Contains(t, b.Unread[0], fmt.Sprint("The parent of work item ", orphan, " is left out"))
	assert.Contains(t, b.Unread[1], fmt.Sprint("work item ", lateItem, " is left out"))
}

func TestWorkItemsOwnRequestGetsItsParentAndItsPictures(t *testing.T) {
	w := newWorld(t, files{"pull_request_template/branches/main.md": "## Why"}, files{"a": "a"})
	story := w.item("Story", "")
	attached := sim.Relation{Rel: "AttachedFile", Name: "B.PNG", URL: w.UploadAttachment("B.PNG", []byte(png+"attached"))}
	w.edit(w.Reader, story, sim.WorkItemEdit{
		Fields: description("<p>own text</p>" + w.img("pasted")), AddRelations: []sim.Relation{attached},
	})
	require.NoError(t, w.SetParent(w.Reader, story, w.item("Feature", "the whole")))
	w.must(w.CommentOnWorkItem(w.Reader, story, w.img("discussed")))
	_, o := w.briefer()
	item, err := w.repo.Client.GetWorkItem(t.Context(), story)
	require.NoError(t, err)

	b := w.write(New(w.repo, azdo.PullRequest{}), Occasion{Item: item, Asked: o.Asked, Checkout: o.Checkout, Head: o.Head})
	assert.Empty(t, b.Unread)
	assert.Contains(t, b.Prompt, "the whole")
	assert.Contains(t, b.Prompt, "## Why")
	assert.NotContains(t, b.everything(), "own text")
	assert.Equal(t, []string{"pasted", "attached", "discussed"}, b.pictures())
}

func TestWorkItemsThatAreLeftOutAreNamed(t *testing.T) {
	w := smallWorld(t)
	for range maxItems + 2 {
		require.NoError(t, w.LinkWorkItem(w.pull, w.item("Story", "text")))
	}
	b := w.write(w.briefer())
	assert.Equal(t, maxItems, strings.Count(b.files["work-items.md"], "<work_item "))
	assert.Equal(t, []string{"2 linked work items are left out, past the limit of 10."}, b.Unread)

	w.SetPermissions(w.BuildService, sim.DenyViewWorkItems)
	b = w.write(w.briefer())
	assert.Equal(t, maxItems, strings.Count(b.unread(), "is deleted, or may not be read"))
}
