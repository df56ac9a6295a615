package model_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/model"
)

func start(t *testing.T) *model.Server {
	t.Helper()
	s, err := model.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestMatchingAndRefusals(t *testing.T) {
	s := start(t)
	ask := func(key, prompt string) string {
		body := fmt.Sprintf(`{"messages":[{"role":"user","content":[{"type":"text","text":%q}]}]}`, prompt)
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/chat/completions",
			strings.NewReader(body))
		require.NoError(t, err)
		r.Header.Set("Authorization", "Bearer "+key)
		response, err := http.DefaultClient.Do(r)
		require.NoError(t, err)
		data, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.Status + string(data)
	}
	s.On("rename", model.Say("renamed"))
	s.On("earlier", model.Fail(http.StatusTooManyRequests, "slow down"))
	assert.Contains(t, ask(s.Key, "Obey the <request> tag. earlier <request>rename</request>"), `"content":"renamed"`)
	assert.Contains(t, ask(s.Key, "earlier, rename"), "429 Too")
	assert.Empty(t, s.Errors())
	assert.Contains(t, ask(s.Key, "rename <request>other</request>"), "no rule matches")
	assert.Contains(t, ask("wrong", "rename"), "401 Unauthorized")
	assert.Len(t, s.Errors(), 2)
}

func TestDrivesTheCopilotCLI(t *testing.T) {
	for _, stream := range []string{"on", "off"} {
		t.Run("stream "+stream, func(t *testing.T) {
			s, dir, home := start(t), t.TempDir(), t.TempDir()
			var callbacks atomic.Int32
			s.On("greet",
				model.Create("a.txt", "hello\n"), model.Do(func() { callbacks.Add(1) }),
				model.Edit("a.txt", "hello", "goodbye"), model.View("a.txt"), model.Bash("cp a.txt b.txt"),
				model.Compute(func(turn model.Turn) model.Step { return model.Say(fmt.Sprint("results: ", len(turn.Results))) }))
			cmd := exec.CommandContext(t.Context(), "copilot", "--allow-all-tools", "-s", "--stream", stream)
			cmd.Dir, cmd.Stdin = dir, strings.NewReader("<request>greet</request>")
			cmd.Env = []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + home,
				"COPILOT_PKG_CACHE_HOME=" + cmp.Or(os.Getenv("COPILOT_PKG_CACHE_HOME"), home),
				"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=" + model.Name,
				"COPILOT_PROVIDER_BASE_URL=" + s.URL + "/v1", "COPILOT_PROVIDER_API_KEY=" + s.Key,
			}
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "run with make test, which installs the Copilot CLI: %s", out)

			assert.Contains(t, string(out), "results: 4")
			copied, err := os.ReadFile(filepath.Join(dir, "b.txt"))
			require.NoError(t, err)
			assert.Equal(t, "goodbye\n", string(copied))
			assert.EqualValues(t, 1, callbacks.Load())
			assert.Len(t, s.Prompts(), 1)
			assert.Contains(t, s.ToolResults()[2], "goodbye")
			assert.Subset(t, s.Turns()[0].Tools, []string{"bash", "create", "edit", "view"})
			assert.Empty(t, s.Errors())
		})
	}
}
