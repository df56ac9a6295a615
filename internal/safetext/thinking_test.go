package safetext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThinkingIsRemoved(t *testing.T) {
	for answer, want := range map[string]string{
		"<think>hm</think>Done.":                           "Done.",
		"\ufeff <THINKING>\n```\n\"</THINKING>\n\nDone.":   "Done.",
		"<think>a</think>\n<thought>b</thought>Done.":      "Done.",
		"<think>The tag is `</think>`, so</think>Done.":    "Done.",
		"[THINK]hm[/THINK]Done.":                           "Done.",
		"◁think▷hm◁/think▷Done.":                           "Done.",
		"I wonder.\r\n</think>\r\nDone.":                   "Done.",
		"I wonder.</think>Done.":                           "Done.",
		"One.\n<think>\nhm\n</think>Two.":                  "One.\nTwo.",
		"One. <think>and more?</think>Two.":                "One. Two.",
		"Done.\n<think>But wait":                           "Done.",
		"<think>hm</think>It cuts `<think>a</think>` off.": "It cuts `<think>a</think>` off.",
		"<think>never ends":                                "",
		"<think>only</think>":                              "",
	} {
		assert.Equal(t, want, WithoutThinking(answer), answer)
	}
}

func TestAnAnswerMaySpeakOfThinking(t *testing.T) {
	for _, answer := range []string{
		"`<think>` opens it, and `</think>` ends it.",
		"Like this:\n```xml\n<think>\nhm\n</think>\n```\nThat is all.",
		"It looks for <think> and </think> tags.",
		"It strips <think>…</think> blocks.",
		"It ignores a lone <think>.",
		`{"snippet":"cut(\"<think>a</think>\")","body":"x</think>y"}`,
	} {
		assert.Equal(t, answer, WithoutThinking(answer))
	}
}
