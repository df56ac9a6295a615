package sim_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

const selectIDs = "SELECT [System.Id] FROM WorkItems "

func (w world) query(path, text string) reply {
	w.t.Helper()
	return w.send(w.Reader, "POST", path, fmt.Sprintf(`{"query":%q}`, text))
}

func TestQueriesAreEvaluated(t *testing.T) {
	w := newWorld(t, sim.Options{AreaPaths: []string{`Web Shop\Cart`}})
	names := map[any]string{}
	for _, spec := range []sim.NewWorkItem{
		{
			Title: "a", Type: "Bug", Tags: []string{"Pilot", "it's"},
			Fields: map[string]any{"System.AreaPath": `Web Shop\Cart\Tax`},
		},
		{
			Title: "b", State: "Active", Tags: []string{"pilot-done"},
			Fields: map[string]any{"System.AreaPath": `Web Shop\Carts`, "Priority": 1},
		},
		{Title: "c", Tags: []string{"pilot"}, Project: "Other"},
	} {
		id := w.addItem(spec)
		names[float64(id)] = spec.Title
		if spec.Title == "c" {
			require.NoError(t, w.Backdate(id, 72*time.Hour))
		}
	}
	for rest, want := range map[string]string{
		`where [System.Tags] contains 'PILOT'`:                                     "ac",
		`WHERE [System.Tags] CONTAINS 'pilot' AND [System.TeamProject] = @project`: "a",
		`WHERE [System.Tags] NOT CONTAINS 'pilot'`:                                 "b",
		`WHERE [System.Tags] CONTAINS 'it''s'`:                                     "a",
		`WHERE [System.Title] = 'x'' OR [System.Id] > ''0'`:                        "",
		`WHERE [System.AreaPath] UNDER 'web shop\cart'`:                            "a",
		`WHERE [System.WorkItemType] IN ('bug', 'Epic')`:                           "a",
		`WHERE [State] NOT IN ('New', 'Unheard of')`:                               "b",
		`WHERE Title = 'a' OR Title = 'b' AND State <> 'New'`:                      "ab",
		`WHERE (Title = 'a' OR Title = 'b') AND NOT State = 'New'`:                 "b",
		`WHERE Priority < 2 OR Title > 'b'`:                                        "bc",
		`WHERE [System.ChangedDate] <= @today - 2 AND [Created By] <> @me`:         "c",
		`ORDER BY [System.CreatedDate] ASC`:                                        "cab",
		`ORDER BY Priority, [System.Id] DESC`:                                      "bca",
	} {
		var got string
		for _, id := range column(t, w.query(wit("wiql"), selectIDs+rest).body, "workItems", "id") {
			got += names[id]
		}
		assert.Equal(t, want, got, rest)
	}
	for rest, want := range map[string]string{
		`WHERE [Custom.Missing] = 1`:                          "TF51005",
		`WHERE [System.AreaPath] UNDER 'Web Shop\Nowhere'`:    "TF51011",
		`WHERE [System.WorkItemType] IN ('Bug', 'Saga')`:      "Saga",
		`WHERE [System.Tags] = 'pilot'`:                       "operator",
		`WHERE [System.Tags] CONTAINS 'it's'`:                 "end of string",
		`WHERE (Title = 'a'`:                                  "missing )",
		`WHERE Title IN ()`:                                   "constant",
		`WHERE Title = 'a' AND`:                               "field name",
		`WHERE [System.ChangedDate] > '2025-01-01T10:00:00Z'`: "date precision",
		strings.Repeat(" ", 32_000):                           "VS403309",
	} {
		refused := w.query(wit("wiql"), selectIDs+rest)
		assert.Equal(t, 400, refused.status, want)
		assert.Contains(t, refused.body, want)
	}
	assert.Equal(t, 400, w.query("_apis/wit/wiql", selectIDs+"WHERE [System.TeamProject] = @project").status)
	assert.Equal(t, 501, w.query(wit("wiql"), selectIDs+"WHERE State EVER 'New'").status)
}

func TestQueryResultLimit(t *testing.T) {
	w := newWorld(t, sim.Options{})
	for range 20_001 {
		w.addItem(sim.NewWorkItem{})
	}
	assert.Contains(t, w.query(wit("wiql"), selectIDs).body, "VS402337")
	assert.Len(t, at(t, w.query(wit("wiql?$top=3"), selectIDs).body, "workItems"), 3)
}

func BenchmarkQueryOver5000Items(b *testing.B) {
	s, err := sim.Start(b.Context(), sim.Options{})
	require.NoError(b, err)
	defer s.Close()
	for range 5000 {
		_, err := s.AddWorkItem(s.Contributor, sim.NewWorkItem{Tags: []string{"pilot", "pilot-done"}})
		require.NoError(b, err)
	}
	body := `{"query":"` + selectIDs + `WHERE Tags CONTAINS 'pilot' AND Tags NOT CONTAINS 'pilot-done'"}`
	for b.Loop() {
		r, err := http.NewRequestWithContext(b.Context(), "POST", s.CollectionURL()+wit("wiql?api-version=7.1"),
			strings.NewReader(body))
		require.NoError(b, err)
		r.SetBasicAuth("", s.Reader.Token)
		r.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(r)
		require.NoError(b, err)
		require.Equal(b, 200, response.StatusCode)
		require.NoError(b, response.Body.Close())
	}
}
