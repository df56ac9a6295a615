package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/proc"
	"adoagent/internal/safetext"
)

// clones are two clones of a bare repository: ours, which a branch borrows, and theirs.
type clones struct {
	*testing.T
	home   string
	env    proc.Env
	editor *Editor
	branch *Branch
}

func newClones(t *testing.T, checks string) *clones {
	t.Parallel()
	c := &clones{T: t, home: t.TempDir()}
	c.env = proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "GIT_CONFIG_NOSYSTEM=1"}
	c.sh(".", `printf '[user]\nname=T\nemail=t@example.com\n' > .gitconfig
git init -q --bare -b main remote; git clone -q remote theirs
cd theirs; seq 9 > shared; seq 9 > rc; printf '1\r\n2\r\n3\r\n4\r\n' > run.bat; git add -A; git commit -qm start
echo '*.bat text eol=crlf' > .gitattributes; git add .gitattributes; git commit -qm attributes
git push -q origin HEAD:main
git clone -q ../remote ../ours; echo token >> ../ours/rc`)
	c.editor = &Editor{Secrets: &safetext.Secrets{}, Timeout: time.Minute, Checks: Checks{Commands: checks, Env: c.env,
		OnOutput: func(string) {}}}
	c.branch = c.open("ours")
	return c
}

func (c *clones) open(dir string) *Branch {
	repo, err := git.Open(c.Context(), filepath.Join(c.home, dir), c.env, git.Remote{URL: filepath.Join(c.home,
		"remote")})
	require.NoError(c, err)
	workspace, err := repo.Borrow(c.Context(), c.TempDir())
	require.NoError(c, err)
	branch, err := OpenBranch(c.Context(), workspace, "refs/heads/main", git.Author{Name: "Agent",
		Email: "agent@example.com"})
	require.NoError(c, err)
	return branch
}

func (c *clones) sh(dir, script string) string {
	c.Helper()
	command := exec.CommandContext(c.Context(), "sh", "-ec", script)
	command.Dir, command.Env = filepath.Join(c.home, dir), c.env
	out, err := command.CombinedOutput()
	require.NoError(c, err, "%s\n%s", script, out)
	return string(out)
}

// commit records what a script writes as the change for a thread.
func (c *clones) commit(thread int, script string, change Change) Change {
	c.sh("ours", script)
	snapshot, err := c.branch.workspace.Snapshot(c.Context(), nil)
	require.NoError(c, err)
	change.Origin, change.editor = marker.CommentOrigin(1, thread, 1), c.editor
	change.message = change.Origin.Message(fmt.Sprint("thread", thread), change.Answer)
	change, err = c.branch.commit(c.Context(), change, snapshot)
	require.NoError(c, err)
	return change
}

func (c *clones) theyPush(script string) {
	c.sh("theirs", script+"; git commit -qm theirs; git push -q origin HEAD:main")
}

func (c *clones) subjects() string {
	return strings.Join(strings.Fields(c.sh("remote", "git log --reverse --format=%s"))[2:], " ")
}

func TestPushAfterTheBranchMoved(t *testing.T) {
	for name, test := range map[string]struct{ second, theirs, checks, subjects, rejection string }{
		"a conflict": {
			second: "sed -i s/5/ours/ shared", theirs: "sed -i s/5/theirs/ shared; git add shared",
			subjects: "theirs thread1 thread3", rejection: "conflict in shared",
		},
		"failed checks": {
			second: "echo x > caller", theirs: "git rm -q shared", checks: "test ! -e caller -o -e shared",
			subjects: "theirs thread1 thread3", rejection: "does not pass verifyCommands",
		},
		"the same change": {
			second: "echo x > same", theirs: "echo x > same; git add same", subjects: "theirs thread1 thread3",
		},
		"a renamed file": {
			second: "sed -i s/5/ours/ shared", theirs: "git mv shared moved", subjects: "theirs thread1 thread2 thread3",
		},
		"a file with set-up": {
			second: "sed -i s/1/ours/ rc", theirs: "sed -i s/5/theirs/ rc; git add rc",
			checks:   "grep token rc\ngrep theirs rc",
			subjects: "theirs thread1 thread2 thread3",
		},
		"a file that git calls dirty": {
			second: "sed -i s/1/ours/ run.bat", theirs: "git rm -q shared", checks: "touch run.bat",
			subjects: "theirs thread1 thread2 thread3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClones(t, test.checks)
			c.commit(1, "echo 1 > first", Change{})
			second := c.commit(2, test.second, Change{})
			c.commit(3, "echo 3 > third", Change{})
			c.theyPush(test.theirs)

			pushed, err := c.branch.Push(t.Context())
			assert.Equal(t, test.subjects, c.subjects())
			assert.Equal(t, c.sh("remote", "git rev-parse main"), pushed.Tip+"\n")
			assert.Empty(t, c.branch.Waiting())
			c.sh("remote", "! git grep token main")
			if test.rejection == "" {
				require.NoError(t, err)
				assert.Len(t, pushed.Changes, 3)
				return
			}
			require.ErrorIs(t, err, ErrRejected)
			require.Len(t, pushed.Rejected, 1)
			assert.Equal(t, second, pushed.Rejected[0].Change)
			assert.ErrorContains(t, pushed.Rejected[0].Err, test.rejection)
			assert.Len(t, pushed.Changes, 2)
		})
	}
}

func TestTheChecksOfARebaseTakeTime(t *testing.T) {
	t.Run("the branch is deleted", func(t *testing.T) {
		c := newClones(t, "git -C ../remote update-ref -d refs/heads/main")
		c.commit(1, "echo 1 > first", Change{})
		c.theyPush("git rm -q shared")
		_, err := c.branch.Push(t.Context())
		require.ErrorContains(t, err, "deleted meanwhile")
		assert.Len(t, c.branch.Waiting(), 1)
	})
	t.Run("the push is called off", func(t *testing.T) {
		c := newClones(t, "true")
		c.commit(1, "echo 1 > first", Change{})
		c.theyPush("git rm -q shared")
		c.branch.AfterRebase = func(context.Context) error { return errors.New("called off") }
		_, err := c.branch.Push(t.Context())
		require.ErrorContains(t, err, "called off")
		assert.Equal(t, "theirs", c.subjects())
	})
	t.Run("the run is cancelled", func(t *testing.T) {
		c := newClones(t, "echo started\nsleep 60")
		ctx, cancel := context.WithCancel(t.Context())
		c.editor.Checks.OnOutput = func(string) { cancel() }
		change := c.commit(1, "echo 1 > first", Change{})
		c.theyPush("git rm -q shared")
		pushed, err := c.branch.Push(ctx)
		require.ErrorIs(t, err, context.Canceled)
		assert.Empty(t, pushed.Rejected)
		assert.Equal(t, []Change{change}, c.branch.Waiting())
	})
}

func TestNotesComeBackFromTheCommit(t *testing.T) {
	c := newClones(t, "")
	leftOut := []string{"bin/fix #12 [skip ci]\n.sh", "3 more"}
	for i := range 60 {
		leftOut = append(leftOut, fmt.Sprint("file", i))
	}
	change := c.commit(1, "echo 1 > first", Change{Answer: "Done.", LeftOut: leftOut, Unrestored: []string{"dist/"},
		Resaved: []string{"ä.c"}})
	_, err := c.branch.Push(t.Context())
	require.NoError(t, err)
	assert.NotRegexp(t, `#12|\[skip`, c.sh("remote", "git log -1"))
	require.Contains(t, change.Notes(), "and 12 more")

	later := c.open("theirs")
	landed, _ := later.Landed(t.Context(), change.Origin)
	start, err := FindStart(t.Context(), later.workspace.Repo, Goal{Ref: later.Ref, Target: later.Ref,
		Origins: []marker.Origin{change.Origin}})
	require.NoError(t, err)
	for _, recovered := range []Change{landed, start.Landed} {
		assert.Equal(t, change.Notes(), recovered.Notes())
		assert.Equal(t, "Done.", recovered.Answer)
	}
}
