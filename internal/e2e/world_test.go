package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// binaryVariable names the binary under test.
const binaryVariable = "ADOAGENT_TEST_BINARY"

type values = map[string]string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "adoagent-e2e-")
	if err != nil {
		panic(err)
	}
	binary := filepath.Join(dir, "adoagent")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-w", "-o", binary, "../../cmd/adoagent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	code := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Printf("build adoagent: %v\n%s", err, out)
	} else if os.Setenv(binaryVariable, binary) == nil {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// world is a repository with a pull request whose target has moved on, and a scripted model.
type world struct {
	testing.TB
	*sim.Server
	model *model.Server
	pr    int
}

// check ends the test on an error from the scenery.
func (w *world) check(err error) { w.Helper(); require.NoError(w, err) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return newWorldOn(t, sim.Options{})
}

func emptyWorld(t testing.TB, options sim.Options) *world {
	w := &world{TB: t, Server: must(sim.Start(t.Context(), options)), model: must(model.Start(t.Context()))}
	t.Cleanup(func() {
		assert.Empty(t, w.Unknown(), "calls that the simulator does not know")
		assert.Empty(t, w.model.Errors(), "prompts that the script did not foresee")
		assert.NoError(t, w.model.Close())
		assert.NoError(t, w.Close())
	})
	return w
}

func newWorldOn(t testing.TB, options sim.Options) *world {
	w := emptyWorld(t, options)
	w.push("main", values{
		"app/cart.js": "const a = 1;\nconst b = 2;\n", "lock.json": "v1\n", ".gitignore": "build/\n",
		"docs/guide.md": "guide\n",
	})
	w.check(w.CreateBranch(w.Contributor, "feature", "main"))
	w.push("feature", values{"app/tax.js": "const rate = 20;\n"})
	w.push("main", values{"main-only.txt": "main\n", "lock.json": "v2\n"})
	w.pr = must(w.CreatePullRequest(w.Contributor,
		sim.NewPullRequest{Source: "feature", Title: "Add tax", Description: "Taxes the cart."}))
	return w
}

func (w *world) push(branch string, files values) string {
	return must(w.Commit(w.Contributor, sim.Change{Branch: branch, Message: "A person's change", Files: files}))
}

func (w *world) ask(text string) int {
	return must(w.AddThread(w.Contributor, w.pr, sim.NewThread{Text: text}))
}

// askFor adds a request that the model carries out by creating a file of that name.
func (w *world) askFor(file string) int {
	w.model.On("add "+file, model.Create(file, "by the model\n"), model.Say("Added "+file+"."))
	return w.ask("AI: add " + file)
}

func (w *world) thread(id int) sim.Thread { return must(w.Thread(w.pr, id)) }

// replies lists the build service's comments in a thread.
func (w *world) replies(id int) []string {
	var texts []string
	for _, comment := range w.thread(id).Comments {
		if comment.Author.ID == w.BuildService.ID && !comment.Deleted {
			texts = append(texts, comment.Content)
		}
	}
	return texts
}

func (w *world) onlyReply(id int) string {
	w.Helper()
	replies := w.replies(id)
	require.Len(w, replies, 1)
	return replies[0]
}

// ourCommits lists the agent's commits on a branch, oldest first.
func (w *world) ourCommits(branch string) []sim.Commit {
	commits := slices.DeleteFunc(must(w.Server.Log(branch)), func(c sim.Commit) bool {
		return c.AuthorName != "ADO Coding Agent"
	})
	slices.Reverse(commits)
	return commits
}

func (w *world) checkout(options agent.Options) *agent.Build {
	return must(agent.Checkout(w.Context(), w.Server, w.TempDir(), options))
}

func (w *world) prBuild() *agent.Build {
	return w.checkout(agent.Options{PullRequest: w.pr, PersistCredentials: true})
}

func task(name string, inputs ...values) agent.Task {
	all := values{}
	for _, some := range inputs {
		maps.Copy(all, some)
	}
	return agent.Task{
		Manifest: must(filepath.Abs(filepath.Join("..", "..", "task", name, "task.json"))),
		Command:  []string{os.Getenv(binaryVariable), "task", name}, Inputs: all,
	}
}

func (w *world) agentTask(inputs values) agent.Task {
	return task("ADOCodingAgent", w.model.Inputs(), inputs)
}

// expect runs a task, and ends the test unless it has the given result.
func (w *world) expect(result string, build *agent.Build, step agent.Task) agent.Outcome {
	w.Helper()
	outcome := must(build.Run(w.Context(), step))
	require.Equal(w, result, outcome.Result, outcome.Log)
	return outcome
}

// run is a fresh build of the pull request.
func (w *world) run(result string, inputs values) agent.Outcome {
	w.Helper()
	return w.expect(result, w.prBuild(), w.agentTask(inputs))
}

func (w *world) git(build *agent.Build, args ...string) string {
	return must(build.Git(w.Context(), args...))
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func joined(lines []string) string { return strings.Join(lines, "\n") }

// refuse answers every call of an operation with a 403.
func (w *world) refuse(op sim.Op) {
	w.Intercept(func(out http.ResponseWriter, r sim.Request) bool {
		if r.Op == op {
			sim.WriteError(out, http.StatusForbidden, "UnauthorizedRequestException", "Refused by the test.")
		}
		return r.Op == op
	})
}

// before runs an action once, ahead of the first call of an operation.
func (w *world) before(op sim.Op, action func()) {
	var once sync.Once
	w.Intercept(func(_ http.ResponseWriter, r sim.Request) bool {
		if r.Op == op {
			once.Do(action)
		}
		return false
	})
}

func (w *world) count(op sim.Op) int {
	return len(slices.DeleteFunc(w.Requests(), func(r sim.Request) bool { return r.Op != op }))
}

func (w *world) write(path, content string) {
	w.check(os.MkdirAll(filepath.Dir(path), 0o755))
	w.check(os.WriteFile(path, []byte(content), 0o600))
}
