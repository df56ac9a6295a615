package changeset

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/config"
	"adoagent/internal/git"
)

// snapshot maps paths to their new content. An empty one deletes the file.
type snapshot map[string]string

// testRepo is a real repository with one line of commits.
type testRepo struct {
	t   *testing.T
	dir string
}

func newTestRepo(t *testing.T) testRepo {
	r := testRepo{t, t.TempDir()}
	r.git("init", "--quiet")
	return r
}

func (r testRepo) git(args ...string) string {
	args = append([]string{"-C", r.dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)
	out, err := exec.CommandContext(r.t.Context(), "git", args...).CombinedOutput()
	require.NoError(r.t, err, string(out))
	return strings.TrimSpace(string(out))
}

func (r testRepo) commit(files snapshot) string {
	for name, content := range files {
		if content == "" {
			require.NoError(r.t, os.Remove(filepath.Join(r.dir, name)))
		} else {
			require.NoError(r.t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
			require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
		}
	}
	r.git("add", "--all")
	r.git("commit", "--quiet", "--allow-empty", "--message=Change")
	return r.git("rev-parse", "HEAD")
}

// load reads the change between two commits, with a limit of 20 lines a file.
func (r testRepo) load(base, head string) *Change {
	return r.loadWith(base, head, config.Review{MaxFileLines: 20})
}

func (r testRepo) loadWith(base, head string, settings config.Review) *Change {
	store, err := git.NewStore(r.t.Context(), r.t.TempDir(), r.dir, os.Environ(), git.Remote{URL: r.dir})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, store.Close()) })
	commits := Range{Store: store, Base: base, Head: head, Target: base}
	change, err := Load(r.t.Context(), commits, settings)
	require.NoError(r.t, err)
	return change
}

func loadTwoCommits(t *testing.T, target, head snapshot) *Change {
	r := newTestRepo(t)
	return r.load(r.commit(target), r.commit(head))
}
