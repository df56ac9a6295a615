package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/proc"
)

// checkout is a repository with one commit, in which tests run shell scripts.
type checkout struct {
	testing.TB
	dir string
	env proc.Env
}

// newCheckout commits what the script wrote.
func newCheckout(t testing.TB, script string) checkout {
	t.Helper()
	home := t.TempDir()
	c := checkout{t, filepath.Join(home, "work"), proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + home,
		"GIT_CONFIG_NOSYSTEM=1", "PATHEXT=" + os.Getenv("PATHEXT"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}}
	require.NoError(t, os.Mkdir(c.dir, 0o755))
	c.sh(`printf '[user]\nname=T\nemail=t@example.com\n[protocol "file"]\nallow=always\n' > ~/.gitconfig
git init -q -b main; echo a > a.txt` + "\n" + script + "\ngit add -A; git commit -q --allow-empty -m start")
	return c
}

func (c checkout) sh(script string) string {
	c.Helper()
	if runtime.GOOS == "windows" && (strings.Contains(script, "ln -s") || strings.Contains(script, "chmod +x")) {
		c.Skip("Windows has no executable bit, and links only with a privilege")
	}
	command := exec.CommandContext(c.Context(), "sh", "-ec", script)
	command.Dir, command.Env = c.dir, c.env
	out, err := command.CombinedOutput()
	require.NoError(c, err, "%s\n%s", script, out)
	return string(out)
}

func (c checkout) borrow(revision string) *Workspace {
	c.Helper()
	repo, err := Open(c.Context(), c.dir, c.env, Remote{})
	require.NoError(c, err)
	w, err := repo.Borrow(c.Context(), c.TempDir())
	require.NoError(c, err)
	require.NoError(c, w.Switch(c.Context(), strings.TrimSpace(c.sh("git rev-parse "+revision))))
	return w
}

func (c checkout) snapshot(w *Workspace) Snapshot {
	c.Helper()
	snapshot, err := w.Snapshot(c.Context(), nil)
	require.NoError(c, err)
	return snapshot
}

// state is all that a later step sees.
func (c checkout) state() string {
	return c.sh(`find . -name .git -prune -o -type f -exec cksum {} + | sort
find . -name .git -prune -o -type f -perm -u+x -print | sort
git rev-parse HEAD; git ls-files --stage; git submodule status 2>&1 || :`)
}

const (
	// crlfBlob commits a file with CRLF, and only then the attributes that ask for a blob with LF.
	crlfBlob = `printf 'one\r\n$Id: old $\r\nthree\r\n' > run.bat; git add -A; git commit -qm crlf
echo "run.bat %s" > .gitattributes
git add .gitattributes; git commit -qm attributes; rm run.bat; git checkout -q run.bat
git update-index --assume-unchanged run.bat`
	unassume = "git update-index --no-assume-unchanged run.bat; touch -d 2001-01-01 run.bat"
	library  = `git init -q -b main ../lib; (cd ../lib; echo 1 > v; git add v; git commit -qm 1; git tag v1
echo 2 > v; git commit -qam 2)
`
	withSubmodule = library + "git submodule -q add ../lib lib; git -C lib checkout -q v1"
	uninitialized = "git submodule -q deinit lib; rm -rf .git/modules"
	pointsAtTwo   = `test "$(git rev-parse $TREE:lib)" = "$(git -C ../lib rev-parse main)"`
	npmrc         = `printf 'one\ntwo\nthree\n' > .npmrc`
	token         = "echo token=0123456789abcdef >> .npmrc"
	ignoring      = `printf 'bin/\ndist/\nnode_modules/\n*.log\n' > .gitignore`
)

func TestSnapshot(t *testing.T) {
	type paths = []string
	type test struct {
		// These are scripts: for the commit, for an earlier step and for the request.
		committed, earlier, request  string
		changed, leftOut, unrestored paths
		// holds must succeed where the checks run. It gets the snapshot as $TREE.
		holds string
	}
	tests := map[string]test{
		"a staged mode": {
			request: "git update-index --chmod=+x a.txt; echo n > n.sh; git add --chmod=+x n.sh", changed: paths{"a.txt",
				"n.sh"},
			holds: `test -x a.txt -a -x n.sh; test $(git ls-tree $TREE | grep -c ^100755) = 2`,
		},
		"a mode on disk": {
			request: "chmod +x a.txt", changed: paths{"a.txt"}, holds: "git ls-tree $TREE | grep ^100755",
		},
		"staged and taken back by hand": {
			request: "echo b > a.txt; git add a.txt; echo a > a.txt", leftOut: paths{"a.txt"},
		},
		"untracked": {
			request: "git rm -q --cached a.txt", changed: paths{"a.txt"}, holds: "test ! -e a.txt",
		},
		"removed and written anew": {
			request: "git rm -q a.txt; echo b > a.txt", changed: paths{"a.txt"}, holds: "git show $TREE:a.txt | grep b",
		},
		"a file becomes a folder": {
			request: "rm a.txt; mkdir a.txt; echo b > a.txt/b; git add -A", changed: paths{"a.txt", "a.txt/b"},
		},
		"a folder becomes a link": {
			committed: "mkdir d; echo f > d/f", request: "rm -r d; ln -s a.txt d", changed: paths{"d", "d/f"},
		},
		"an ignored file": {
			committed: ignoring, request: "echo x > x.log", leftOut: paths{"x.log"}, holds: "test ! -e x.log",
		},
		"a file of an earlier step": {
			earlier: "echo x > x; echo y > y; git add y", request: "rm x; echo z > y", leftOut: paths{"x", "y"},
			holds: "grep x x; grep y y",
		},
		"outside a sparse checkout": {
			committed: "mkdir in out; touch in/f out/f", earlier: "git sparse-checkout set in",
			request: "mkdir out; echo n > out/new",
			changed: paths{"out/new"}, holds: "grep n out/new; test ! -e out/f",
		},

		"new in an ignored folder": {
			committed: ignoring, earlier: "mkdir bin; echo old > bin/old; echo gone > bin/gone; ln -s old bin/link",
			request: "echo r > bin/release.sh; echo newer > bin/old; rm bin/gone bin/link",
			leftOut: paths{"bin/gone", "bin/link", "bin/old", "bin/release.sh"},
			holds:   "test ! -e bin/release.sh; grep old bin/link; grep gone bin/gone",
		},
		"forced into an ignored folder": {
			committed: ignoring, earlier: "mkdir bin; echo old > bin/old",
			request: "mkdir bin/sub; echo r > bin/sub/release.sh; echo s > bin/sub/scratch; " +
				"git add -f bin/sub/release.sh bin/old",
			changed: paths{"bin/sub/release.sh"}, leftOut: paths{"bin/old", "bin/sub/scratch"},
			holds: "test -e bin/sub/release.sh -a -e bin/old",
		},
		"ignored no longer": {
			committed: ignoring, earlier: "mkdir bin; echo old > bin/old", request: "echo r > bin/release.sh; : > .gitignore",
			changed: paths{".gitignore", "bin/release.sh"},
		},
		"ignored from now on": {
			earlier: "mkdir out; echo old > out/old", request: "echo n > out/new; echo out/ > .gitignore",
			changed: paths{".gitignore"}, leftOut: paths{"out/new"}, holds: "test -e out/old -a ! -e out/new",
		},
		"a build": {
			committed: ignoring, earlier: "mkdir dist; echo old > dist/old",
			request: "rm -r dist; mkdir dist; cd dist; seq 30 | xargs touch",
			leftOut: paths{"dist/"}, holds: `test "$(ls dist)" = old`,
		},
		"packages for a changed manifest": {
			committed: ignoring, earlier: "mkdir node_modules; echo old > node_modules/old",
			request: "echo {} > package.json; echo n > node_modules/new; " +
				"mkdir -p web/node_modules; echo n > web/node_modules/new",
			changed: paths{"package.json"}, unrestored: paths{"node_modules/", "web/node_modules/"},
			holds: "test -e node_modules/new -a -e web/node_modules/new",
		},
		"a patched package": {
			committed: ignoring, earlier: "mkdir node_modules; echo old > node_modules/old",
			request: "echo hack > node_modules/old; echo b > a.txt",
			changed: paths{"a.txt"}, leftOut: paths{"node_modules/old"}, holds: "grep old node_modules/old",
		},

		"set-up is in place": {
			committed: npmrc, earlier: token, request: "grep token .npmrc; git add -A", holds: "grep token .npmrc",
		},
		"set-up behind assume-unchanged": {
			committed: npmrc, earlier: "git update-index --assume-unchanged .npmrc; " + token, request: "grep token .npmrc",
		},
		"set-up is taken back": {
			committed: npmrc, earlier: token, request: "git checkout .npmrc", holds: "grep token .npmrc",
		},
		"the lines around the set-up": {
			committed: npmrc, earlier: token, request: "sed -i s/three/3/ .npmrc; echo four >> .npmrc; git add -A",
			changed: paths{".npmrc"},
			holds:   `test "$(git show $TREE:.npmrc | xargs)" = "one two 3 four"; grep token .npmrc; grep four .npmrc`,
		},
		"the line of the set-up": {
			committed: npmrc, earlier: token, request: "sed -i s/token/key/ .npmrc", leftOut: paths{".npmrc"},
			holds: "grep token .npmrc",
		},
		"a copy of the set-up": {
			committed: npmrc, earlier: token, request: "sed -i.bak s/one/1/ .npmrc; cat .npmrc >> a.txt",
			changed: paths{".npmrc"}, leftOut: paths{".npmrc.bak", "a.txt"}, holds: "! git grep token $TREE",
		},
		"a set-up file is moved": {
			committed: npmrc, earlier: token, request: "git mv .npmrc rc", changed: paths{".npmrc", "rc"},
			holds: "! git grep token $TREE",
		},
		"set-up of a mode, and a deletion": {
			committed: npmrc, earlier: "chmod +x .npmrc; rm a.txt", request: "echo four >> .npmrc; git add -A",
			changed: paths{".npmrc"},
			holds:   "test -x .npmrc -a ! -e a.txt; git ls-tree $TREE .npmrc | grep ^100644",
		},

		"renormalized": {
			committed: fmt.Sprintf(crlfBlob, "text"), earlier: unassume, request: "git add --renormalize .",
			changed: paths{"run.bat"},
		},
		"staged by the way": {
			committed: fmt.Sprintf(crlfBlob, "text"), earlier: unassume, request: "touch run.bat; echo b > a.txt; git add -A",
			changed: paths{"a.txt"}, leftOut: paths{"run.bat"},
		},
		"a normalized file stays so": {
			committed: "echo '*.txt text eol=crlf' > .gitattributes", earlier: "rm a.txt; git checkout -q a.txt",
			request: `printf 'b\r\n' >> a.txt`, changed: paths{"a.txt"}, holds: `test $(git cat-file -s $TREE:a.txt) = 4`,
		},

		"a moved submodule": {
			committed: withSubmodule, request: "git -C lib checkout -q main; echo b > a.txt", changed: paths{"a.txt", "lib"},
			holds: pointsAtTwo + "; grep 2 lib/v",
		},
		"a pointer that is only staged": {
			committed: withSubmodule, request: "git update-index --cacheinfo 160000,$(git -C lib rev-parse main),lib",
			changed: paths{"lib"},
			holds:   pointsAtTwo + "; grep 2 lib/v",
		},
		"an edit in a submodule": {
			committed: withSubmodule, request: "echo x > lib/v; echo n > lib/new", leftOut: paths{"lib/new", "lib/v"},
			holds: "grep 1 lib/v; test ! -e lib/new",
		},
		"a commit in a submodule": {
			committed: withSubmodule, request: "echo x > lib/v; git -C lib commit -qam x; git add lib",
			leftOut: paths{"lib/", "lib/v"},
			holds:   "grep 1 lib/v",
		},
		"a submodule that an earlier step moved": {
			committed: withSubmodule, earlier: "git -C lib checkout -q main; echo set >> lib/v", request: "git add -A",
			holds: "grep set lib/v",
		},
		"a removed submodule": {
			committed: withSubmodule, request: "git rm -qf lib", changed: paths{".gitmodules", "lib"}, holds: "test ! -e lib",
		},
		"a submodule that the request checks out": {
			committed: withSubmodule, earlier: uninitialized,
			request: "git submodule -q update --init; git -C lib checkout -q main",
			changed: paths{"lib"}, holds: pointsAtTwo + "; grep 2 lib/v",
		},
		"an edit in such a submodule": {
			committed: withSubmodule, earlier: uninitialized, request: "git submodule -q update --init; echo x > lib/v",
			leftOut: paths{"lib/.git", "lib/v"}, holds: "test ! -e lib/v",
		},
		"a new submodule": {
			committed: library, request: "git submodule -q add ../lib lib", changed: paths{".gitmodules", "lib"},
			holds: pointsAtTwo + "; grep 2 lib/v",
		},
		"a clone": {
			committed: library, request: "git clone -q ../lib lib; git add -A", leftOut: paths{"lib/"}, holds: "test ! -e lib",
		},
	}
	for _, attributes := range []string{"text eol=crlf", "text", "eol=lf", "ident"} {
		committed := fmt.Sprintf(crlfBlob, attributes)
		tests["only called dirty under "+attributes] = test{committed: committed, earlier: unassume,
			request: "touch run.bat"}
		tests["one line edited under "+attributes] = test{
			committed: committed, earlier: unassume, request: "sed -i s/three/3/ run.bat", changed: paths{"run.bat"},
			holds: `test "$(git cat-file blob $TREE:run.bat)" = "$(printf 'one\r\n$Id: old $\r\n3\r\n')"`,
		}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, test.committed)
			c.sh(test.earlier)
			found := c.state()
			w := c.borrow("HEAD")
			c.sh(test.request)
			snapshot := c.snapshot(w)
			assert.Equal(t, test.changed, snapshot.Changed)
			assert.ElementsMatch(t, test.leftOut, snapshot.LeftOut)
			assert.Equal(t, test.unrestored, w.Unrestored())
			c.sh("TREE=" + snapshot.Tree + "\n" + test.holds)

			c.sh("echo check > written-by-a-check")
			require.NoError(t, w.Discard(t.Context(), snapshot.Tree))
			c.sh("git reset -q; TREE=" + snapshot.Tree + "\n" + test.holds)
			assert.Equal(t, Snapshot{Tree: snapshot.Tree, Changed: snapshot.Changed}, c.snapshot(w),
				"a second attempt starts from the first")

			require.NoError(t, w.Commit(t.Context(), "A change", Author{"T", "t@example.com"}, ""))
			assert.Empty(t, c.snapshot(w).Changed, "the next request starts afresh")
			require.NoError(t, w.Return(t.Context(), false))
			assert.Equal(t, found, c.state())
		})
	}
}

func TestSetupIsCarriedToAnotherCommit(t *testing.T) {
	c := newCheckout(t, npmrc+"; echo 1 > version; git add -A; git commit -qm older; "+
		"sed -i s/three/3/ .npmrc; echo 2 > version")
	c.sh(token + "; echo stamped > version")
	w := c.borrow("HEAD^")
	assert.Equal(t, "one\ntwo\nthree\ntoken=0123456789abcdef\nstamped\n", c.sh("cat .npmrc version"))
	c.sh("sed -i s/one/1/ .npmrc")
	assert.Equal(t, []string{".npmrc"}, c.snapshot(w).Changed)
	content, err := w.ReadFile(".npmrc")
	require.NoError(t, err)
	assert.Equal(t, "1\ntwo\nthree\n", string(content))
	assert.NotContains(t, c.sh("git cat-file --batch --batch-all-objects"), "token", "the set-up is in no object")
}

func TestRollbackOfFoldersTooLargeToCopy(t *testing.T) {
	c := newCheckout(t, ignoring)
	c.sh(fmt.Sprintf("mkdir bin dist node_modules; echo old > bin/old; truncate -s %d dist/big node_modules/big",
		maxCopiedBytes+1))
	w := c.borrow("HEAD")
	c.sh("echo {} > package.json; touch bin/new dist/new node_modules/new")
	c.snapshot(w)
	require.NoError(t, w.Discard(t.Context(), w.Head))
	assert.Empty(t, w.Unrestored(), "new files need no copy")
	c.sh("test ! -e dist/new -a ! -e node_modules/new")

	c.sh("echo newer | tee bin/old dist/big dist/new node_modules/big node_modules/new")
	require.NoError(t, w.Discard(t.Context(), w.Head))
	require.NoError(t, w.Discard(t.Context(), w.Head))
	assert.Equal(t, []string{"dist/", "node_modules/"}, w.Unrestored())
	c.sh("grep old bin/old; test ! -e dist/new -a -e node_modules/new")
	assert.Empty(t, c.snapshot(w).LeftOut)
	assert.Empty(t, w.Unrestored(), "the next request is not blamed")
}

func TestASubmoduleFollowsTheCommitThatIsShown(t *testing.T) {
	c := newCheckout(t, withSubmodule+"; git add -A; git commit -qm older; git -C lib checkout -q main")
	w := c.borrow("HEAD^")
	assert.Equal(t, "1\n", c.sh("cat lib/v"))
	assert.Empty(t, c.snapshot(w).Changed)

	c.sh("git update-index --cacheinfo 160000," + strings.Repeat("1", 40) + ",lib")
	_, err := w.Snapshot(t.Context(), nil)
	require.ErrorContains(t, err, "submodule lib: it lacks commit 11111111")
	require.NoError(t, w.Discard(t.Context(), w.Head))
	require.NoError(t, w.Return(t.Context(), false))
	assert.Equal(t, "2\nmain\n", c.sh("cat lib/v; git -C lib branch --show-current"))
}

func TestRepairSeesEachWrittenFileBesideItsOriginal(t *testing.T) {
	c := newCheckout(t, npmrc+"; seq 9 > old")
	c.sh(token)
	w := c.borrow("HEAD")
	c.sh("echo b > a.txt; mv old moved; echo 10 >> moved; echo n > new; sed -i s/one/1/ .npmrc")
	originals := map[string]string{}
	snapshot, err := w.Snapshot(t.Context(), func(path, before, after string) (string, error) {
		originals[path] = before
		return "repaired\n" + after, nil
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a.txt": "a\n", "moved": c.sh("seq 9"), "new": "",
		".npmrc": "one\ntwo\nthree\ntoken=0123456789abcdef\n"}, originals)
	for path := range originals {
		c.sh(fmt.Sprintf("grep repaired %s; git show %s:%[1]s | grep repaired", path, snapshot.Tree))
	}
}

func TestAFilterThatIsNotSetUp(t *testing.T) {
	for request, want := range map[string]string{
		"echo raw > a.zip": "a.zip belongs in Git LFS",
		"echo key > a.key": "a.key must be encrypted",
		"echo version https://git-lfs.github.com/spec/v1 > a.zip; : > empty.zip; rm old.zip; echo {} > a.ipynb": "",
	} {
		c := newCheckout(t, `echo raw > old.zip
printf '*.zip filter=lfs\n*.key filter=git-crypt\n*.ipynb filter=strip\n' > .gitattributes`)
		w := c.borrow("HEAD")
		c.sh(request)
		if err := w.CheckFilters(t.Context(), c.snapshot(w).Changed); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

func BenchmarkRequestBeside100000IgnoredFiles(b *testing.B) {
	c := newCheckout(b, ignoring)
	c.sh("for i in $(seq 1000); do mkdir -p node_modules/$i; (cd node_modules/$i; seq 100 | xargs touch); done")
	for b.Loop() {
		w := c.borrow("HEAD")
		c.sh("echo b > a.txt")
		assert.Len(b, c.snapshot(w).Changed, 1)
		require.NoError(b, w.Commit(b.Context(), "A change", Author{"T", "t@example.com"}, ""))
		require.NoError(b, w.Return(b.Context(), false))
	}
}
