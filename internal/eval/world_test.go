package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"adoagent/internal/proc"
	"adoagent/internal/sim/model"
)

const (
	knownDefect = "Prices come out ten times too high."
	twoFindings = `{"summary":"Raises the rate.","findings":[
		{"file":"price.py","line":2,"severity":"high","title":"The rate is wrong","body":"It is ten times too high."},
		{"file":"price.py","line":1,"severity":"medium","title":"The name is odd","body":"Rename it."}]}`
)

// world is a folder of mirrors with one repository, whose last commit mends the one before it.
type world struct {
	*testing.T
	dir, binary string
	env         proc.Env
	// first, head and fix are the repository's commits, oldest first. There are two more between first and head.
	first, head, fix string
}

func buildBinary(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "adoagent.exe")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "adoagent/cmd/adoagent").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return binary
}

func newWorld(t *testing.T, binary string) *world {
	w := &world{T: t, dir: t.TempDir(), binary: binary}
	w.env = proc.Env{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "GIT_CONFIG_NOSYSTEM=1", "COPILOT_AUTO_UPDATE=false",
		"COPILOT_PKG_CACHE_HOME=" + os.Getenv("COPILOT_PKG_CACHE_HOME"),
	}
	require.NoError(t, os.MkdirAll(w.path("mirrors/team/shop"), 0o700))
	w.git("init", "--quiet")
	w.first = w.commit("1", "Start")
	w.commit("2", "Double the rate")
	w.commit("3", "Triple the rate")
	w.head = w.commit("30", "Raise the rate\n\nFinance asked for <this>.")
	w.fix = w.commit("3  # mended", "Mend the rate")
	w.git("tag", "v2")
	w.write("cases.json", []reviewCase{
		{"labelled", commits{Repo: "team/shop", Head: w.head}, label{"price.py", knownDefect}},
		{"plain", commits{Repo: "team/shop", Base: w.first, Head: w.head}, label{}},
	})
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, filepath.FromSlash(name)) }

func (w *world) git(args ...string) string {
	repo := checkout{dir: w.path("mirrors/team/shop"), env: w.env}
	author := []string{"-c", "user.name=Test", "-c", "user.email=t@example.com"}
	out, err := repo.git(w.Context(), append(author, args...)...)
	require.NoError(w, err)
	return strings.TrimSpace(out)
}

func (w *world) commit(rate, message string) string {
	code := "def price(cents):\n    return cents * " + rate + "\n"
	require.NoError(w, os.WriteFile(w.path("mirrors/team/shop/price.py"), []byte(code), 0o600))
	w.git("add", ".")
	w.git("commit", "--quiet", "-m", message)
	return w.git("rev-parse", "HEAD")
}

func (w *world) write(name string, value any) {
	data, err := json.Marshal(value)
	require.NoError(w, err)
	require.NoError(w, os.WriteFile(w.path(name), data, 0o600))
}

// read joins the files that match a pattern.
func (w *world) read(pattern string) (text string) {
	paths, err := filepath.Glob(w.path(pattern))
	require.NoError(w, err)
	require.NotEmpty(w, paths, pattern)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(w, err)
		text += string(data)
	}
	return text
}

// model starts a scripted model, and gives the flags that choose it.
func (w *world) model(keyVariable string) (*model.Server, []string) {
	server, err := model.Start(w.Context())
	require.NoError(w, err)
	w.Cleanup(func() { _ = server.Close() })
	w.env = w.env.With(keyVariable, server.Key)
	return server, []string{
		"--ai-provider", "openaicompatible", "--model-name", model.Name,
		"--openai-compatible-api-endpoint", server.URL + "/v1",
	}
}

// eval runs the tool, and returns all that it printed with single spaces between the words.
func (w *world) eval(wantCode int, modelFlags []string, args ...string) string {
	w.Helper()
	args = append(args, "--cases", w.path("cases.json"), "--from", w.path("mirrors"), "--out", w.path("out"),
		"--binary", w.binary, "--")
	var out bytes.Buffer
	code := run(w.Context(), append(args, modelFlags...), w.env, &out, &out)
	require.Equal(w, wantCode, code, out.String())
	return strings.Join(strings.Fields(out.String()), " ")
}

func (w *world) plant() string {
	w.write("planted.json", []plantedFinding{
		{"labelled", new(true), claim{File: "price.py", Line: 2, Severity: "high", Title: `The "rate" is > 3`}},
		{"labelled", new(false), claim{File: "price.py", Line: 1, Severity: "medium", Title: "It takes no argument"}},
		{"labelled", new(false), claim{File: "price.py", Line: 2, Severity: "info", Title: "It divides by zero"}},
	})
	return "--planted=" + w.path("planted.json")
}
