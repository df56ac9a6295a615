package briefing

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/git"
	"adoagent/internal/host"
	"adoagent/internal/marker"
	"adoagent/internal/sim"
	"adoagent/internal/workspace"
)

type files map[string]string

// world is a pull request from feature into main, and a run that serves it.
type world struct {
	*sim.Server
	t    testing.TB
	repo workspace.Repository
	pull int
	base string
}

func newWorld(t testing.TB, target, source files) *world {
	server, err := sim.Start(t.Context(), sim.Options{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.Empty(t, server.Unknown())
		assert.NoError(t, server.Close())
	})
	w := &world{Server: server, t: t}
	w.commit("main", files{"README.md": "Shop\n"})
	w.base = w.commit("main", target)
	require.NoError(t, w.CreateBranch(w.Contributor, "feature", "main"))
	w.commit("feature", source)
	w.AddPushRecord(w.Contributor, "refs/heads/feature", time.Now())
	w.pull = w.must(w.CreatePullRequest(w.Contributor,
		sim.NewPullRequest{Source: "feature", Title: "Round prices", Description: "To cents."}))

	log := host.Terminal(io.Discard)
	machine, err := workspace.NewMachine(t.Context(), log, []string{"PATH=" + os.Getenv("PATH")}, config.Settings{})
	require.NoError(t, err)
	machine.TempDir = t.TempDir()
	address := azdo.Address{CollectionURL: w.CollectionURL(), Project: w.Options().Project, Repository: sim.RepositoryID}
	w.repo = machine.Open(log, config.Settings{}, address, azdo.Credential{Token: azdo.FixedToken(w.BuildService.Token)})
	return w
}

func smallWorld(t testing.TB) *world {
	return newWorld(t, files{"a.go": "one\n"}, files{"a.go": "two\n"})
}

func (w *world) must(id int, err error) int {
	require.NoError(w.t, err)
	return id
}

func (w *world) commit(branch string, content files) string {
	id, err := w.Commit(w.Contributor, sim.Change{Branch: branch, Files: content})
	require.NoError(w.t, err)
	return id
}

func (w *world) thread(who sim.Identity, status, text string) int {
	return w.must(w.AddThread(who, w.pull, sim.NewThread{Status: status, Text: text}))
}

func (w *world) reply(who sim.Identity, thread int, text string) int {
	return w.must(w.Reply(who, w.pull, thread, text))
}

func (w *world) answer(thread int, reply marker.Reply, text string) {
	w.reply(w.BuildService, thread, marker.Marker{Reply: &reply}.Stamp(text))
}

// now is later than all that has happened, and earlier than all that will.
func now() time.Time {
	time.Sleep(20 * time.Millisecond)
	defer time.Sleep(5 * time.Millisecond)
	return time.Now()
}

// briefer reads the pull request as it is now, and makes a request at this moment.
func (w *world) briefer() (*Briefer, Occasion) {
	pr, threads, err := w.repo.ReadPullRequest(w.t.Context(), w.pull)
	require.NoError(w.t, err)
	_, clone, err := w.repo.Clone(w.t.Context(), w.RepositoryURL())
	require.NoError(w.t, err)
	head, err := clone.FetchBranch(w.t.Context(), pr.SourceBranch, 2)
	require.NoError(w.t, err)
	return New(w.repo, pr), Occasion{Threads: threads, Asked: now(), Checkout: clone, Base: w.base, Head: head}
}

func (w *world) write(b *Briefer, o Occasion) written {
	briefing, err := b.Write(w.t.Context(), o)
	require.NoError(w.t, err)
	entries, err := os.ReadDir(briefing.Dir)
	require.NoError(w.t, err)
	result := written{briefing, files{}}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(briefing.Dir, entry.Name()))
		require.NoError(w.t, err)
		result.files[entry.Name()] = string(content)
	}
	return result
}

func (w *world) count(op sim.Op) (n int) {
	for _, request := range w.Requests() {
		if request.Op == op {
			n++
		}
	}
	return n
}

func (w *world) git(dir string, args ...string) string {
	args = append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)
	out, err := exec.CommandContext(w.t.Context(), "git", args...).CombinedOutput()
	require.NoError(w.t, err, string(out))
	return strings.TrimSpace(string(out))
}

func (w *world) open(dir string, remote git.Remote) *git.Repo {
	repo, err := git.Open(w.t.Context(), dir, w.repo.Machine.Env, remote)
	require.NoError(w.t, err)
	return repo
}

// written is a briefing with its files' contents, by name.
type written struct {
	Briefing
	files files
}

// everything is all that the model can learn from it.
func (b written) everything() string {
	text := b.Prompt
	for _, content := range b.files {
		text += content
	}
	return text
}

func (b written) unread() string { return strings.Join(b.Unread, "\n") }
