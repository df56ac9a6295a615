package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func TestAFilePastALimitIsNamed(t *testing.T) {
	w := newWorld(t)
	w.push("feature", values{
		"large.txt": strings.Repeat("x", 4<<20+1), "long.txt": strings.Repeat("x\n", 200_001),
		"longest.txt": strings.Repeat("y\n", 200_000),
	})
	w.reviewerFinds(finding{File: "long.txt", Line: 9, Severity: "high", Title: "A guess", Snippet: "x"})
	w.review(agent.Succeeded, nil)
	for _, want := range []string{
		"larger than 4 MiB: `large.txt`", "longer than 200,000 lines: `long.txt`", "(maxFileSizeInLines): `longest.txt`",
		"Read 2 of 4 files",
	} {
		assert.Contains(t, w.summary(), want)
	}
}

func TestAnAnswerPastALimitIsNoReview(t *testing.T) {
	for cause, answer := range (values{
		"over 16 MiB":            verdict{Summary: strings.Repeat("a", 16<<20)}.String(),
		"more than 500 findings": "[" + strings.Repeat(`{"title":"T"},`, 500) + `{"title":"T"}]`,
	}) {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			w.reviewerDoes(model.Say(answer))
			w.review(agent.SucceededWithIssues, nil)
			assert.Contains(t, w.summary(), cause)
			assert.Empty(t, w.findings())
		})
	}
}

func TestALegacyCodePageIsNeverGarbledSilently(t *testing.T) {
	const legacy = "Rules\r\nCaf\xe9 au lait\r\n"
	w := newWorld(t)
	w.push("main", values{"STANDARDS.md": legacy, "AGENTS.md": legacy, "app/AGENTS.md": "Round once."})
	w.push("feature", values{"menu.txt": "Cr\xe8me\n"})
	w.reviewerFinds()
	build := w.prBuild()
	log := w.expect(agent.SucceededWithIssues, build, w.reviewTask(values{"codingStandardsFile": "STANDARDS.md"})).Log
	assert.Contains(t, log, "STANDARDS.md: line 2 is not UTF-8")
	assert.Contains(t, log, "AGENTS.md of the target branch: line 2 is not UTF-8")
	prompt := w.reviewPrompts()[0]
	assert.NotContains(t, prompt, "au lait")
	assert.Contains(t, prompt, "menu.txt (added; in a legacy code page")
	assert.Contains(t, w.summary(), "could not be decoded: `menu.txt`")

	comment := filepath.Join(w.TempDir(), "comment.md")
	w.write(comment, legacy)
	assert.Contains(t, w.expect(agent.Failed, build, task("prAiProvider", values{"markdownFile": comment})).Log,
		"save the file as UTF-8")
	assert.Empty(t, w.threadsWith("au lait"))
}

func TestAHugeFileFromTheModelIsRefused(t *testing.T) {
	w := newWorld(t)
	id := w.ask("AI: dump")
	w.model.On("dump", model.Bash("dd if=/dev/zero of=dump.bin bs=1 count=1 seek=110000000"), model.Say("Dumped."))
	w.run(agent.SucceededWithIssues, nil)
	assert.Contains(t, w.onlyReply(id), "over 100 MiB")
}
