package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// finding is what a scripted reviewer reports.
type finding struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	EndLine    int    `json:"endLine,omitempty"`
	Severity   string `json:"severity"`
	Title      string `json:"title"`
	Body       string `json:"body"`
	Snippet    string `json:"snippet"`
	Suggestion string `json:"suggestion,omitempty"`
}

type verdict struct {
	Summary  string    `json:"summary"`
	Findings []finding `json:"findings"`
	Fixed    []int     `json:"fixed,omitempty"`
}

func (v verdict) String() string { return string(must(json.Marshal(v))) }

func wrongRate() finding {
	return finding{
		File: "app/tax.js", Line: 1, Severity: "high", Title: "The rate is a percentage",
		Body: "Totals are 100 times too large.", Snippet: "const rate = 20;",
	}
}

func confirmAll(prompt string) string {
	var numbers []string
	for _, match := range regexp.MustCompile(`<candidate number="(\d+)"`).FindAllStringSubmatch(prompt, -1) {
		numbers = append(numbers, match[1])
	}
	return `{"confirmed":[` + strings.Join(numbers, ",") + `]}`
}

// reviewerDoes scripts the review's requests; every candidate is confirmed.
func (w *world) reviewerDoes(steps ...model.Step) {
	w.model.On("<change>", steps...)
	w.model.On("<candidate", model.Compute(func(turn model.Turn) model.Step { return model.Say(confirmAll(turn.Prompt)) }))
	w.model.On("Look again.", model.Say(`{"findings":[]}`))
	w.model.On("<summaries>", model.Say(`{"summary":"All parts in one."}`))
}

func (w *world) reviewerFinds(findings ...finding) {
	w.reviewerDoes(model.Say(verdict{Summary: "It adds a tax.", Findings: findings}.String()))
}

func (w *world) reviewTask(inputs values) agent.Task {
	return task("prAiProvider", w.model.Inputs(), values{"useAIGeneration": "true"}, inputs)
}

func (w *world) review(result string, inputs values) agent.Outcome {
	w.Helper()
	return w.expect(result, w.prBuild(), w.reviewTask(inputs))
}

// threadsWith lists the threads whose first comment matches.
func (w *world) threadsWith(pattern string) []sim.Thread {
	return slices.DeleteFunc(must(w.Threads(w.pr)), func(t sim.Thread) bool {
		return t.IsSystem() || t.Comments[0].Deleted || !regexp.MustCompile(pattern).MatchString(t.Comments[0].Content)
	})
}

func (w *world) findings() []sim.Thread { return w.threadsWith(`^\*\*\S+ [A-Z]+: `) }

func (w *world) onlyFinding() sim.Thread {
	w.Helper()
	require.Len(w, w.findings(), 1)
	return w.findings()[0]
}

func (w *world) summary() string {
	w.Helper()
	summaries := w.threadsWith(`^\*\*(🤖 AI Pull Request Review|⚠️ The AI review)`)
	require.Len(w, summaries, 1)
	return summaries[0].Comments[0].Content
}

// openInSummary is the summary up to its dismissed findings.
func (w *world) openInSummary() string {
	open, _, _ := strings.Cut(w.summary(), "Dismissed finding")
	return open
}

// reviewPrompts lists the prompts that show the change.
func (w *world) reviewPrompts() []string {
	return slices.DeleteFunc(w.model.Prompts(), func(prompt string) bool { return !strings.Contains(prompt, "<change>") })
}

func last[T any](items []T) T { return items[len(items)-1] }
