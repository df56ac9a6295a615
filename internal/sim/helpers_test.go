package sim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
)

// world is a server with a pull request from feature into main.
type world struct {
	*sim.Server
	t    *testing.T
	pull int
}

func newWorld(t *testing.T, opts sim.Options) world {
	t.Helper()
	t.Parallel()
	s, err := sim.Start(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	w := world{Server: s, t: t}
	w.commit("main", "a.txt", "one\n")
	require.NoError(t, s.CreateBranch(s.Contributor, "feature", "main"))
	w.commit("feature", "src/b c.txt", "two\n")
	w.pull, err = s.CreatePullRequest(s.Reader,
		sim.NewPullRequest{Source: "feature", Description: strings.Repeat("d", 500)})
	require.NoError(t, err)
	return w
}

func (w world) commit(branch, path, content string) string {
	w.t.Helper()
	id, err := w.Commit(w.Contributor, sim.Change{Branch: branch, Files: map[string]string{path: content}})
	require.NoError(w.t, err)
	return id
}

func (w world) repo(rest string) string {
	return url.PathEscape(w.Options().Project) + "/_apis/git/repositories/storefront" + rest
}

func (w world) threads(rest string) string {
	return w.repo(fmt.Sprintf("/pullRequests/%d/threads%s", w.pull, rest))
}

type reply struct {
	status int
	body   string
}

// send takes further headers as name, value, name, value.
func (w world) send(who sim.Identity, method, path, body string, headers ...string) reply {
	w.t.Helper()
	r, err := http.NewRequestWithContext(w.t.Context(), method, w.CollectionURL()+path, strings.NewReader(body))
	require.NoError(w.t, err)
	r.Header.Set("Authorization", "Bearer "+who.Token)
	r.Header.Set("Accept", "application/json;api-version=6.0-preview.1")
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	require.NoError(w.t, err)
	data, err := io.ReadAll(response.Body)
	require.NoError(w.t, err)
	require.NoError(w.t, response.Body.Close())
	return reply{response.StatusCode, string(data)}
}

func (w world) get(path string, headers ...string) reply {
	w.t.Helper()
	return w.send(w.BuildService, http.MethodGet, path, "", headers...)
}

// at follows object keys and array indexes, and gives nil where there is none.
func at(t *testing.T, document string, path ...any) any {
	t.Helper()
	var value any
	require.NoError(t, json.Unmarshal(bytes.TrimPrefix([]byte(document), []byte("\uFEFF")), &value), document)
	for _, step := range path {
		if key, ok := step.(string); ok {
			object, _ := value.(map[string]any)
			value = object[key]
			continue
		}
		array, _ := value.([]any)
		index, _ := step.(int)
		require.Less(t, index, len(array), document)
		value = array[index]
	}
	return value
}
