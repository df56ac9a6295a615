package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func TestEveryFileIsShownOrNamed(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t, sim.Options{})
	moved := strings.Repeat("a line that moves\n", 10)
	w.push("main", values{
		"old.txt": moved, "gone.txt": "farewell\n", "run.sh": "echo\n", "ends.txt": "one\ntwo\n",
		".gitattributes": "*.g.cs linguist-generated\n",
	})
	w.check(w.CreateBranch(w.Contributor, "feature", "main"))
	must(w.Commit(w.Contributor, sim.Change{
		Branch: "feature", Message: "Everything", Delete: []string{"old.txt", "gone.txt"},
		Executables: values{"run.sh": "echo\n"}, Symlinks: values{"link": "run.sh"},
		Files: values{
			"new.txt": moved, "ends.txt": "one\r\ntwo\r\n", "a b/日本.sql": "\xff\xfeG\x00O\x00\r\x00\n\x00",
			"bom.cs": "\ufeffclass A\r\n{}", "logo.png": "\x89PNG\x00",
			"yarn.lock": "locked\n", "api.g.cs": "generated\n", "vendor/x.js": "vendored\n",
			"long.txt": strings.Repeat("x\n", 30) + "the tail\n",
		},
	}))
	w.push("main", values{"later.txt": "not in the pull request\n"})
	w.pr = must(w.CreatePullRequest(w.Contributor, sim.NewPullRequest{Source: "feature", Title: "Everything"}))
	w.reviewerFinds()
	build := w.prBuild()
	state := w.git(build, "count-objects", "-v") + read(build.Sources, ".git", "shallow")
	w.expect(agent.Succeeded, build, w.reviewTask(values{"excludePaths": "vendor/", "maxFileSizeInLines": "20"}))

	prompt := w.reviewPrompts()[0]
	for _, want := range []string{
		"File: new.txt (renamed from old.txt)\nFile: ", "File: gone.txt (deleted)\n-1| farewell",
		"mode changed from 100644 to 100755", "link (added; symbolic link)\n+1| run.sh",
		"File: ends.txt (only line ends or encoding changed)\nFile: ", "File: a b/日本.sql (added)\n+1| GO\n",
		"+1| class A\n+2| {}\n",
	} {
		assert.Contains(t, prompt, want)
	}
	for _, hidden := range []string{"vendor", "locked", "the tail", "later.txt"} {
		assert.NotContains(t, prompt, hidden)
	}
	for _, want := range []string{
		"binary: `logo.png`", "lock file: `yarn.lock`", "(linguist-generated): `api.g.cs`", "excludePaths: `vendor/x.js`",
		"(maxFileSizeInLines): `long.txt`",
		"Read 8 of 12 files", "`scripted`",
	} {
		assert.Contains(t, w.summary(), want)
	}
	assert.Equal(t, state, w.git(build, "count-objects", "-v")+read(build.Sources, ".git", "shallow"),
		"the checkout is left alone")
}

func TestReviewContextWithoutACheckout(t *testing.T) {
	w := newWorld(t)
	w.push("main", values{"STANDARDS.md": "\ufeffNo magic numbers.\r\n"})
	w.push("feature", values{"app/tax.js": "const rate = 20; // " + databasePassword + "\n"})
	w.check(w.LinkWorkItem(w.pr,
		must(w.AddWorkItem(w.Contributor, sim.NewWorkItem{Type: "Bug", Title: "Tax is missing", Fields: map[string]any{
			"Microsoft.VSTS.Common.AcceptanceCriteria": "<ul><li>Rate is <b>exact</b> if a &lt; b</li></ul>",
			"Microsoft.VSTS.TCM.ReproSteps":            "<div>Open&nbsp;the cart</div>",
		}}))))
	w.ask("Mind the rounding.")
	w.reviewerFinds()
	build := w.checkout(agent.Options{PullRequest: w.pr, NoCheckout: true})
	step := w.reviewTask(values{
		"codingStandardsFile": "STANDARDS.md", "customInstructions": "Be brief.",
		"promptTemplate": "You are an auditor.\n{diff}", "debug": "true",
	})
	step.Secrets = values{"db": databasePassword}
	w.expect(agent.Succeeded, build, step)

	turn := w.model.Turns()[0]
	for _, want := range []string{
		"Add tax", "Taxes the cart.", "Tax is missing", "- Rate is **exact** if a < b", "Open the cart", "Mind the rounding.",
	} {
		assert.Contains(t, turn.Prompt, want)
	}
	for _, want := range []string{"No magic numbers.", "Be brief.", "You are an auditor.", `"findings"`} {
		assert.Contains(t, turn.System, want)
	}
	assert.NotContains(t, turn.System, "{diff}")
	assert.NotContains(t, turn.Body, databasePassword)
	assert.NotContains(t, turn.Body, "temperature")
	assert.Contains(t, read(must(filepath.Glob(filepath.Join(build.Temp, "ai_prompts", "prompt_*.txt")))[0]),
		"const rate = 20; // ***")

	outcome := w.review(agent.SucceededWithIssues, values{"codingStandardsFile": "missing.md"})
	assert.Contains(t, joined(outcome.Warnings), "codingStandardsFile")
}

func TestPositionsComeFromTheFile(t *testing.T) {
	w := newWorld(t)
	files := values{"app/cart.js": "const b = 2;\nconst c = '😀';\n"}
	for i := range 2050 {
		files[fmt.Sprintf("a/%d.lock", i)] = "x\n"
	}
	w.push("feature", files)
	w.reviewerFinds(
		finding{File: "cart.js", Line: 40, Severity: "blocker", Title: "Right", Snippet: "const c"},
		finding{File: "/app/cart.js", Line: 1, Severity: "high", Title: "Left", Snippet: "const a = 1;"},
		finding{File: "app/tax.js", Line: 99, Severity: "low", Title: "File", Snippet: "nowhere"},
		finding{File: "elsewhere.js", Line: 1, Severity: "low", Title: "Loose", Body: "See #12."},
		finding{File: "app/tax.js", Line: 1, Severity: "nit", Title: "Mild"},
	)
	w.review(agent.Succeeded, nil)

	require.Len(t, w.findings(), 3)
	right := w.threadsWith("CRITICAL: Right")[0]
	assert.Equal(t, &sim.ThreadContext{
		FilePath: "/app/cart.js", RightStart: &sim.Position{Line: 2, Offset: 1}, RightEnd: &sim.Position{Line: 2, Offset: 16},
	}, right.Context)
	require.NotNil(t, right.Tracking, "the file is on the second page of changes")
	assert.Equal(t, [2]int{2, 2}, [2]int{right.Tracking.FirstIteration, right.Tracking.SecondIteration})
	assert.Equal(t, &sim.Position{Line: 1, Offset: 1}, w.threadsWith("HIGH: Left")[0].Context.LeftStart)
	assert.Equal(t, &sim.ThreadContext{FilePath: "/app/tax.js"}, w.threadsWith("LOW: File")[0].Context)
	assert.Contains(t, w.summary(), "LOW: Loose")
	assert.NotContains(t, w.summary(), "#12")
	assert.Contains(t, w.summary(), "Held back below `minSeverity` (low): 1.")
}

func manyFiles(count, lines int) values {
	files := values{}
	for i := range count {
		var content strings.Builder
		for line := range lines {
			fmt.Fprintf(&content, "export const value%dOf%d = compute(%d, input.length);\n", line, i, line)
		}
		files[fmt.Sprintf("src/part%d/file%d.js", i/100, i)] = content.String()
	}
	return files
}

func TestLargeChangesAreSplitAndSplitAgain(t *testing.T) {
	w := newWorld(t)
	files := manyFiles(40, 20)
	w.push("feature", files)
	answered := make(chan string, 100)
	w.reviewerDoes(model.Compute(func(turn model.Turn) model.Step {
		if strings.Count(turn.Prompt, "File: ") > 4 {
			return model.Fail(400, "This model's maximum context length is 2000 tokens.")
		}
		answered <- turn.Prompt
		return model.Say(verdict{Summary: fmt.Sprint("Part ", len(answered))}.String())
	}))
	w.review(agent.Succeeded, values{"maxInputTokens": "5000"})
	close(answered)
	var seen string
	for prompt := range answered {
		seen += prompt
	}
	for path := range files {
		assert.Equal(t, 1, strings.Count(seen, "File: "+path), path)
	}
	for _, turn := range w.model.Turns() {
		assert.LessOrEqual(t, len(turn.System+turn.Prompt), 5000*4)
	}
	assert.Contains(t, w.summary(), "All parts in one.")
}

func TestVerification(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate(), finding{File: "app/tax.js", Line: 1, Severity: "low", Title: "False alarm"})
	w.model.On("<candidate", model.Say(`{"confirmed":[0]}`))
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.onlyFinding().Comments[0].Content, "percentage")
	assert.Contains(t, last(w.model.Prompts()), "+1| const rate = 20;")

	w.model.On("<candidate", model.Say("No idea."))
	w.review(agent.SucceededWithIssues, values{"customInstructions": "Again."})
	assert.Len(t, w.findings(), 2)
	assert.Contains(t, w.summary(), "kept unverified")
}

func TestAReviewNeverFailsTheBuild(t *testing.T) {
	w := newWorld(t)
	warnings := func(inputs values) string { return joined(w.review(agent.SucceededWithIssues, inputs).Warnings) }
	assert.Contains(t, warnings(values{"aiProvider": "gpt"}), "use one of")
	assert.Contains(t, warnings(values{"apiKey": "$(KEY)"}), "apiKey is still $(KEY)")
	assert.Contains(t, warnings(values{"pullRequestId": "9999"}), "9999")
	w.reviewerDoes(model.Say("Looks fine to me."))
	assert.Contains(t, warnings(nil), "could not be read")
	assert.Len(t, w.reviewPrompts(), 2, "asked once more")
	assert.Contains(t, w.summary(), "The AI review failed")

	w.reviewerFinds(wrongRate())
	w.SetPermissions(w.BuildService, sim.Contribute)
	assert.Contains(t, warnings(nil), "Contribute to pull requests")
}

func TestWhichPullRequestIsReviewed(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	w.expect(agent.Succeeded, w.checkout(agent.Options{}),
		w.reviewTask(values{"pullRequestId": "$(System.PullRequest.PullRequestId)"}))
	assert.Empty(t, w.Writes())
	w.expect(agent.Succeeded, w.checkout(agent.Options{}), w.reviewTask(values{"pullRequestId": fmt.Sprint(w.pr)}))
	w.onlyFinding()

	w.check(w.CreateBranch(w.Contributor, "draft", "feature"))
	w.pr = must(w.CreatePullRequest(w.Contributor, sim.NewPullRequest{Source: "draft", Title: "Draft", Draft: true}))
	w.review(agent.Succeeded, values{"skipDraftPullRequests": "true"})
	assert.Empty(t, w.findings())
	step := w.reviewTask(values{"pullRequestId": fmt.Sprint(w.pr), "repositoryId": sim.RepositoryID})
	step.Env = values{"BUILD_REPOSITORY_ID": "another", "BUILD_REPOSITORY_NAME": "another"}
	w.expect(agent.Succeeded, w.checkout(agent.Options{NoCheckout: true}), step)
	w.onlyFinding()
}

func TestReviewAsAStageOfTheAgent(t *testing.T) {
	w := newWorld(t)
	w.reviewerFinds(wrongRate())
	w.run(agent.Succeeded, values{"useAIGeneration": "true", "dryRun": "true"})
	assert.Empty(t, w.Writes())
	w.askFor("a.txt")
	w.run(agent.Succeeded, values{"useAIGeneration": "true"})
	w.onlyFinding()
	assert.Len(t, w.ourCommits("feature"), 1)
	w.run(agent.SucceededWithIssues, values{"useAIGeneration": "true", "maxTokens": "lots"})
}

func TestReviewThroughThePackagedShim(t *testing.T) {
	w := newWorld(t)
	step := packaged(t, w.reviewTask(nil))
	w.reviewerFinds(wrongRate())
	w.expect(agent.Succeeded, w.prBuild(), step)
	w.onlyFinding()
}

func TestPerFileMode(t *testing.T) {
	w := newWorld(t)
	w.push("feature", values{
		"app/cart.js": "const a = 1;\nconst b = 3; // {standards}\n", "notes.md": "x\n", "app/skip.JS": "// no-review\n",
	})
	w.model.On("app/tax.js", model.Say("**No-Comments.**"))
	w.model.On("app/cart.js", model.Say("<think>hm</think>Why 3?"))
	inputs := values{
		"reviewMode": "PERFILE", "promptTemplate": "Mode {analysisMode}, rules [{standards}]\n{diff}",
		"analyzeChangesOnly":   "true",
		"enableInlineComments": "true", "allowedFileExtensions": "js, .ts", "exclusionString": "no-review",
	}
	w.review(agent.Succeeded, inputs)
	assert.Len(t, w.model.Prompts(), 2)
	assert.Contains(t, w.model.Prompts(),
		"Mode diff, rules []\nFile: /app/cart.js\n\n const a = 1;\n-const b = 2;\n+const b = 3; // {standards}\n")
	writes := len(w.Writes())
	w.review(agent.Succeeded, inputs)
	assert.Len(t, w.Writes(), writes)

	w.model.On("app/cart.js", model.Say("Whole file."))
	w.review(agent.Succeeded, values{"reviewMode": "perFile", "includePaths": "cart.js"})
	assert.Contains(t, last(w.model.Prompts()), "\nconst a = 1;\nconst b = 3;")
	threads := w.threadsWith("AI Review for")
	require.Len(t, threads, 1)
	assert.Equal(t, 2, threads[0].Context.RightStart.Line)
	assert.Contains(t, threads[0].Comments[0].Content, "**AI Review for /app/cart.js**\n\nWhole file.")

	w.check(w.SetThreadStatus(w.pr, threads[0].ID, "fixed"))
	w.push("feature", values{"app/cart.js": "eval(x);\n"})
	w.model.On("app/cart.js", model.Say("Code injection."))
	w.review(agent.Succeeded, values{"reviewMode": "perFile", "includePaths": "cart.js"})
	assert.Len(t, w.threadsWith("AI Review for"), 2, "news is not hidden in a resolved thread")

	w.model.On("app/cart.js", model.Fail(400, "unwell"))
	w.review(agent.SucceededWithIssues, inputs)
}

func TestStaticComments(t *testing.T) {
	w := newWorld(t)
	builds := 0
	post := func(result string, inputs values) {
		builds++
		w.expect(result, w.checkout(agent.Options{PullRequest: w.pr, BuildID: builds, NoCheckout: true}),
			task("prAiProvider", inputs))
	}
	post(agent.Succeeded, values{"comment": "Note for #12"})
	post(agent.Succeeded, values{"comment": "Note for #12", "active": "true"})
	post(agent.Succeeded, values{"comment": "Note three", "addCommentOnlyOnce": "true", "updatePreviousComment": "true"})
	post(agent.Succeeded, values{"comment": ""})
	post(agent.Failed, values{"markdownFile": "missing.md"})
	file := filepath.Join(t.TempDir(), "note.md")
	w.check(os.WriteFile(file, []byte("\xff\xfeN\x00o\x00t\x00e\x00 \x00\xe9\x00\r\x00\n\x00"), 0o600))
	post(agent.Succeeded, values{"markdownFile": file, "updatePreviousComment": "true"})

	threads := w.threadsWith("")
	require.Len(t, threads, 2)
	assert.True(t, strings.HasPrefix(threads[0].Comments[0].Content, "Note é\n\n<!--"), threads[0].Comments[0].Content)
	assert.Contains(t, threads[1].Comments[0].Content, "Note for #12")
	assert.Equal(t, []string{"closed", "active"}, []string{threads[0].Status, threads[1].Status})
}
