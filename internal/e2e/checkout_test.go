package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func TestLeftoversAreNeitherCommittedNorDestroyed(t *testing.T) {
	w := newWorld(t)
	id := w.ask("AI: meddle")
	w.model.On("meddle", model.Bash(`sed -i s/v1/v3/ lock.json; : > .gitignore; echo changed > .npmrc; rm notes.txt
git checkout -q -b mine; git add -A; git -c user.name=m -c user.email=m@x commit -qm mine
echo new > "app/new file 新.js"`), model.Say("Meddled."))
	build := w.prBuild()
	merge, config := w.git(build, "rev-parse", "HEAD"), read(build.Sources, ".git", "config")
	w.expect(agent.Succeeded, build, w.agentTask(values{
		"preCommands": "echo dirty >> lock.json\necho registry > .npmrc\necho n > notes.txt\n" +
			"mkdir build && echo out > build/out.js\nrm docs/guide.md",
	}))

	commits := w.ourCommits("feature")
	require.Len(t, commits, 1)
	assert.Equal(t, []string{".gitignore", "app/new file 新.js", "lock.json"}, commits[0].Files)
	assert.Equal(t, "v3\n", must(w.File("feature", "lock.json")))
	assert.Contains(t, w.onlyReply(id), "`.npmrc`", "the reply says what was left out")

	assert.Equal(t, merge, w.git(build, "rev-parse", "HEAD"))
	assert.Equal(t, " D docs/guide.md\n M lock.json\n?? .npmrc\n?? notes.txt", w.git(build, "status", "--porcelain"))
	for file, want := range (values{
		"lock.json": "v2\ndirty\n", ".npmrc": "registry\n", "notes.txt": "n\n", "build/out.js": "out\n",
		"main-only.txt": "main\n",
	}) {
		assert.Equal(t, want, read(build.Sources, file))
	}
	assert.Equal(t, config, read(build.Sources, ".git", "config"))
}

func TestEveryKindOfCheckout(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]agent.Options{
		"no credential": {}, "sparse": {Sparse: []string{"app"}}, "full": {FullDepth: true}, "none": {NoCheckout: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ask("AI: write")
			w.model.On("write", model.Bash("mkdir -p other; echo x > other/a.txt; echo y >> app/tax.js"), model.Say("Written."))
			options.PullRequest = w.pr
			build := w.checkout(options)
			w.expect(agent.Succeeded, build, w.agentTask(nil))
			assert.Equal(t, []string{"app/tax.js", "other/a.txt"}, w.ourCommits("feature")[0].Files)
			assert.NoDirExists(t, filepath.Join(build.Sources, "other"))
			if !options.NoCheckout {
				assert.Empty(t, w.git(build, "status", "--porcelain"))
				assert.Equal(t, options.FullDepth, w.git(build, "rev-parse", "--is-shallow-repository") == "false")
				_, err := os.Stat(filepath.Join(build.Sources, "docs"))
				assert.Equal(t, options.Sparse != nil, err != nil)
			}
		})
	}
}

func TestMovedBranchIsRebased(t *testing.T) {
	w := newWorld(t)
	id := w.askFor("a.txt")
	var theirs string
	w.before(sim.OpGitPushRefs, func() { theirs = w.push("feature", values{"b.txt": "x\n"}) })
	w.run(agent.Succeeded, nil)
	commits := w.ourCommits("feature")
	require.Len(t, commits, 1)
	assert.Equal(t, []string{theirs}, commits[0].Parents)
	assert.Contains(t, w.onlyReply(id), commits[0].ID)
}

func TestTwoRunsThatMeetDoARequestOnce(t *testing.T) {
	w := newWorld(t)
	id := w.ask("AI: stamp")
	w.model.On("stamp", model.Bash("date +%N > stamp.txt"), model.Say("Stamped."))
	builds := []*agent.Build{w.prBuild(), w.prBuild()}
	first := must(builds[0].Start(t.Context(), w.agentTask(nil)))
	w.expect(agent.Succeeded, builds[1], w.agentTask(nil))
	require.Equal(t, agent.Succeeded, first.Wait().Result, first.Log())
	require.Len(t, w.ourCommits("feature"), 1)
	assert.Contains(t, w.onlyReply(id), w.Tip("feature"))
	assert.Equal(t, "closed", w.thread(id).Status)
}

func TestRefusedPushKeepsThePatch(t *testing.T) {
	t.Parallel()
	for want, obstruct := range map[string]func(*world){
		"conflict in a.txt":     func(w *world) { w.push("feature", values{"a.txt": "theirs\n"}) },
		"pull requests only":    func(w *world) { w.Protect("feature") },
		`allow "Contribute"`:    func(w *world) { w.SetPermissions(w.BuildService, sim.PullRequestContribute) },
		"completed meanwhile":   func(w *world) { w.check(w.SetPullRequestStatus(w.pr, "completed")) },
		"was deleted meanwhile": func(w *world) { w.check(w.DeleteBranch(w.Contributor, "feature")) },
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			id := w.ask("AI: add")
			var tip string
			w.model.On("add", model.Create("a.txt", "ours\n"), model.Do(func() { obstruct(w); tip = w.Tip("feature") }),
				model.Say("Added."))
			build := w.prBuild()
			outcome := w.expect(agent.Failed, build, w.agentTask(nil))
			assert.Contains(t, joined(outcome.Errors), want)
			assert.Equal(t, tip, w.Tip("feature"))
			assert.Contains(t, w.onlyReply(id), want)
			assert.Equal(t, "active", w.thread(id).Status)
			assert.Empty(t, w.git(build, "status", "--porcelain"))
			require.Len(t, outcome.Attachments, 1)
			w.git(build, "-c", "user.name=Contributor", "-c", "user.email=c@example.com",
				"am", "--keep-cr", outcome.Attachments[0].Path)
			assert.Equal(t, "ours\n", read(build.Sources, "a.txt"))
		})
	}
}

func TestIgnoredFilesAndSubmodules(t *testing.T) {
	w := newWorld(t)
	w.push("feature", values{"build/ci.sh": "ci\n"})
	id := w.ask("AI: shuffle")
	w.model.On("shuffle",
		model.Bash(`git mv build/ci.sh build/test.sh; git rm -q --cached lock.json; printf 'lock.json\ncache/\n' >> .gitignore
mkdir cache; echo x > cache/x`), model.Say("Shuffled."))
	build := w.prBuild()
	commit := []string{
		"-c", "user.name=Contributor", "-c", "user.email=c@example.com", "commit", "--allow-empty", "-m", "A submodule",
	}
	w.git(build, "init", "sub")
	w.git(build, append([]string{"-C", "sub"}, commit...)...)
	w.git(build, "add", "sub")
	w.git(build, commit...)
	w.expect(agent.Succeeded, build, w.agentTask(nil))

	assert.Equal(t, ".gitignore\napp/cart.js\napp/tax.js\nbuild/test.sh\ndocs/guide.md\n",
		must(w.Git("ls-tree", "-r", "--name-only", "feature")))
	assert.Contains(t, w.onlyReply(id), "`cache/`")
	assert.NoDirExists(t, filepath.Join(build.Sources, "cache"))
	assert.DirExists(t, filepath.Join(build.Sources, "sub", ".git"))
}
