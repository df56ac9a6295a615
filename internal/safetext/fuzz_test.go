package safetext

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func seed(f *testing.F) {
	for _, text := range []string{
		"##v\x1b[0mso[task.complete]\r##[error]", "ask " + person + " about #1 ![x](y) <img a>",
		"- a\n  ```suggestion\n  <b>\n\t```\n#2",
		"> ~~~\n| `a|<b>` |\n-|-\n[a]: b\n[c](`) `", " Adoagent-Request: v1\n---\n[skip ci] 😀\xff",
		"<!-- adoagent:v1 e30= -->",
	} {
		f.Add(text)
	}
}

func FuzzLogAndCommit(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		plain := Plain(text)
		require.True(t, utf8.ValidString(plain))
		require.NotRegexp(t, `[\x00-\x08\x0b-\x1f\x7f-\x9f]`, plain)
		require.Equal(t, plain, Plain(plain))
		require.NotRegexp(t, `(?i)##(vso)?\[`, Log(text))
		require.NotRegexp(t, `(?im)##(vso)?\[|[#!]\d|@<[0-9a-f]{8}-|\[skip ci\]|\*\*\*NO_CI|^(---|Adoagent-)`, Commit(text))
		require.NotRegexp(t, `[<>]|[#!]\d+([^;\d]|$)`, strings.ReplaceAll(HTML(text), "<br>", "\n"))
		require.Equal(t, 1, strings.Count(Tagged("data", text), "</data>"))
	})
}

// outsideBlocks reads fences as CommonMark does at the top level, and tells whether one stays open.
func outsideBlocks(markdown string) (lines, languages []string, open bool) {
	fence := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		start := strings.TrimLeft(line, " ")
		run := ""
		if len(line)-len(start) < 4 && (strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~")) {
			run = start[:len(start)-len(strings.TrimLeft(start, start[:1]))]
		}
		info := strings.Trim(start[len(run):], " \t")
		switch {
		case fence != "":
			if strings.HasPrefix(run, fence) && info == "" {
				fence = ""
			}
		case run != "" && (run[0] == '~' || !strings.Contains(info, "`")):
			fence, languages = run, append(languages, info)
		default:
			lines = append(lines, line)
		}
	}
	return lines, languages, fence != ""
}

// outsideSpans drops a line's code spans. A backtick without a partner stays.
func outsideSpans(line string) string {
	runs := backtickRun.FindAllStringIndex(line, -1)
	for i := 1; i < len(runs); i++ {
		if runs[i][1]-runs[i][0] == runs[0][1]-runs[0][0] {
			return line[:runs[0][0]] + " " + outsideSpans(line[runs[i][1]:])
		}
	}
	return line
}

func FuzzComment(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		const limit = 40
		short, cell := CommentWithin(text, limit), Cell(text, limit)
		require.LessOrEqual(t, len(utf16.Encode([]rune(short))), limit)
		require.NotRegexp(t, `\n|(^|[^\\])\|`, cell)
		for _, cleaned := range []string{Comment(text), short, cell, "in " + Code(text), Block("", text)} {
			require.NotRegexp(t, `(?i)@<[0-9a-f]{8}-`, cleaned)
			lines, languages, open := outsideBlocks(cleaned)
			require.False(t, open, "the marker that follows would be code: %q", cleaned)
			require.NotRegexp(t, `(?im)^suggestion`, strings.Join(languages, "\n"))
			for _, line := range lines {
				require.NotRegexp(t, "[#!][0-9]|!\\[|<[A-Za-z!/?]|`|~~~", outsideSpans(line), "%q", cleaned)
			}
		}
	})
}
