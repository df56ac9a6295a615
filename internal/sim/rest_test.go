package sim_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

func TestSignInVersionsAndRouting(t *testing.T) {
	w := newWorld(t, sim.Options{Collection: "/tfs/Default Collection", MaxAPIVersion: "6.0"})
	page := w.send(sim.Identity{Token: "bad"}, "GET", w.repo(""), "")
	assert.Equal(t, 203, page.status)
	assert.Contains(t, page.body, "<html>")
	assert.Equal(t, reply{401, ""}, w.send(sim.Identity{}, "GET", w.repo(""), "", "X-TFS-FedAuthRedirect", "Suppress"))
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(":"+w.Reader.Token))
	assert.Equal(t, w.Reader.ID,
		at(t, w.get("_apis/connectionData", "Authorization", basic).body, "authenticatedUser", "id"))

	assert.Equal(t, 400, w.get(w.repo(""), "Accept", "application/json").status)
	assert.Equal(t, 200, w.get(w.repo("?api-version=6.0"), "Accept", "application/json").status)
	assert.Contains(t, w.get(w.repo("?api-version=7.0")).body, "VssVersionOutOfRangeException")
	assert.Contains(t, w.get("_apis/connectionData?api-version=6.0").body, "-preview")

	assert.Equal(t, 200, w.get(strings.ToUpper(w.repo(""))).status)
	assert.Equal(t, 200, w.get("_apis/git/repositories/"+sim.RepositoryID).status)
	assert.Equal(t, 400, w.get("_apis/git/repositories/storefront").status)
	missing := w.get("other/_apis/git/repositories/storefront")
	assert.Equal(t, 404, missing.status)
	assert.True(t, strings.HasPrefix(missing.body, "\uFEFF"))

	assert.Empty(t, w.Unknown())
	assert.Equal(t, 501, w.get(w.repo("/items")).status)
	assert.Equal(t, 501, w.get(w.threads("?$iteration=1")).status)
	assert.Len(t, w.Unknown(), 2)
}

func TestPullRequests(t *testing.T) {
	w := newWorld(t, sim.Options{})
	fork, err := w.CreatePullRequest(w.Reader, sim.NewPullRequest{Source: "feature", Fork: true})
	require.NoError(t, err)
	assert.Equal(t, "refs/heads/feature",
		at(t, w.get(fmt.Sprint("_apis/git/pullRequests/", fork)).body, "forkSource", "name"))

	one := w.repo(fmt.Sprint("/pullRequests/", w.pull))
	assert.Len(t, at(t, w.get(one).body, "description"), 500)
	assert.Len(t, at(t, w.get(w.repo("/pullRequests?$top=1&$skip=1")).body, "value", 0, "description"), 400)
	assert.EqualValues(t, 1, at(t, w.get(w.repo("/pullRequests?$top=1")).body, "count"))

	w.commit("main", "src/b c.txt", "clash\n")
	assert.Equal(t, "conflicts", at(t, w.get(one).body, "mergeStatus"))
	require.NoError(t, w.SetPullRequestStatus(w.pull, "abandoned"))
	assert.Nil(t, at(t, w.get(one).body, "mergeStatus"))
	assert.EqualValues(t, 1, at(t, w.get(w.repo("/pullRequests")).body, "count"))
}

func TestThreadsAndComments(t *testing.T) {
	w := newWorld(t, sim.Options{})
	us := w.BuildService
	created := w.send(us, "POST", w.threads(""),
		`{"status":1,"comments":[{"content":"x","commentType":1}],"properties":{"k":"v"}}`).body
	assert.Equal(t, "active", at(t, created, "status"))
	assert.Equal(t, map[string]any{"$type": "System.String", "$value": "v"}, at(t, created, "properties", "k"))
	thread := w.threads(fmt.Sprint("/", at(t, created, "id")))

	assert.Equal(t, 400, w.send(us, "PATCH", thread, `{"properties":{"k":"w"}}`).status)
	assert.Equal(t, 400, w.send(us, "PATCH", thread, `{"comments":[{"author":{}}]}`).status)
	assert.Equal(t, 400, w.send(us, "POST", w.threads(""),
		`{"comments":[{"content":"x"}],"threadContext":{"filePath":"/a","rightFileStart":{"line":1,"offset":0}}}`).status)
	assert.Equal(t, "closed", at(t, w.send(us, "PATCH", thread, `{"status":"closed"}`).body, "status"))

	assert.EqualValues(t, 2,
		at(t, w.send(w.Reader, "POST", thread+"/comments", `{"content":"y","parentCommentId":1}`).body, "id"))
	assert.Equal(t, 403, w.send(us, "PATCH", thread+"/comments/2", `{"content":"z"}`).status)
	assert.Equal(t, 403, w.send(us, "DELETE", thread+"/comments/2", "").status)
	assert.Equal(t, "z", at(t, w.send(w.Reader, "PATCH", thread+"/comments/2", `{"content":"z"}`).body, "content"))
	assert.Equal(t, 200, w.send(w.Reader, "DELETE", thread+"/comments/2", "").status)
	assert.Equal(t, true, at(t, w.get(thread).body, "comments", 1, "isDeleted"))
	assert.Nil(t, at(t, w.get(thread).body, "comments", 1, "content"))

	assert.Equal(t, 400, w.send(us, "POST", thread+"/comments", `{"content":"`+strings.Repeat("😀", 75_001)+`"}`).status)
	for range 498 {
		require.Equal(t, 200, w.send(us, "POST", thread+"/comments", `{"content":"y"}`).status)
	}
	assert.Equal(t, 400, w.send(us, "POST", thread+"/comments", `{"content":"y"}`).status)

	w.SetPermissions(us, sim.Contribute)
	assert.Contains(t, w.send(us, "PATCH", thread, `{"status":1}`).body, "TF401027")

	w.commit("feature", "c.txt", "three\n")
	list := w.get(w.threads("")).body
	assert.Equal(t, "RefUpdate", at(t, list, "value", 1, "properties", "CodeReviewThreadType", "$value"))
	assert.Nil(t, at(t, list, "value", 1, "status"))
}

func TestPushesAndCommits(t *testing.T) {
	w := newWorld(t, sim.Options{})
	w.AddPushRecord(w.Reader, "old", time.Now().AddDate(-2, 0, 0))
	byReader := w.repo("/pushes?searchCriteria.pusherId=" + w.Reader.ID)
	assert.EqualValues(t, 2, at(t, w.get(byReader).body, "count"))
	assert.Nil(t, at(t, w.get(byReader).body, "value", 0, "refUpdates"))
	recent := w.get(byReader + "&searchCriteria.includeRefUpdates=true&searchCriteria.fromDate=" +
		time.Now().UTC().AddDate(-1, 0, 0).Format(time.RFC3339)).body
	assert.EqualValues(t, 1, at(t, recent, "count"))
	assert.Equal(t, fmt.Sprintf("refs/pull/%d/merge", w.pull), at(t, recent, "value", 0, "refUpdates", 0, "name"))

	assert.Equal(t, w.Tip("main"), at(t, w.get(w.repo("/commits/"+w.Tip("feature"))).body, "parents", 0))
	assert.Equal(t, 404, w.get(w.repo("/commits/"+strings.Repeat("a", 40))).status)

	_, err := w.Commit(w.Contributor, sim.Change{Branch: "feature", Message: "Empty\n\nBody"})
	require.NoError(t, err)
	log, err := w.Log("feature")
	require.NoError(t, err)
	require.Len(t, log, 3)
	assert.Equal(t, "Empty\n\nBody", log[0].Message)
	assert.Empty(t, log[0].Files)
	assert.Equal(t, []string{"src/b c.txt"}, log[1].Files)
	assert.Empty(t, log[2].Parents)
}

func TestHookMayAnswerOrChangeTheWorld(t *testing.T) {
	w := newWorld(t, sim.Options{})
	w.Intercept(func(out http.ResponseWriter, r sim.Request) bool {
		if r.Write {
			sim.WriteError(out, 503, "ServiceUnavailableException", "later")
			return true
		}
		_, err := w.AddThread(w.Reader, w.pull, sim.NewThread{Text: "just now"})
		assert.NoError(t, err)
		return false
	})
	assert.Equal(t, 503, w.send(w.Reader, "POST", w.threads(""), `{"comments":[{"content":"x"}]}`).status)
	assert.EqualValues(t, 1, at(t, w.get(w.threads("")).body, "count"))
	require.Len(t, w.Writes(), 1)
	assert.Equal(t, sim.OpCreateThread, w.Writes()[0].Op)
	assert.Equal(t, 503, w.Writes()[0].Status)
}
