// Package safetext makes text from people, models and programs harmless in
// logs, comments, commit messages and queries.
package safetext

import (
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/acarl005/stripansi"
)

// zeroWidthSpace is invisible to readers, but breaks a token for the program that scans for it.
const zeroWidthSpace = "\u200b"

var (
	// stripansi alone mangles hyperlinks, titles and colon colours, and eats the letter after ESC 7.
	escapeSequence = regexp.MustCompile(`\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|` +
		`\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]`)
	loggingCommand = regexp.MustCompile(`(?i)#(#(?:vso|\[))`)
	skipsCI        = regexp.MustCompile(`(?i)(\[)((?:skip[ -]\w+|\w+ skip|no ci)\])|(\*)(\*\*NO_CI)|(skip-)(checks)`)
	// These would end the message for git am, or pass for one of our trailers.
	commitSyntax = regexp.MustCompile(`(?im)^(---|diff -|Index: |From |Adoagent-)`)
)

// Plain removes terminal codes and control characters, and makes every line end LF.
func Plain(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if strings.ContainsAny(text, "\x1b\u009b") {
		text = stripansi.Strip(escapeSequence.ReplaceAllString(text, ""))
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Log returns text that a build agent prints and does not obey.
func Log(text string) string {
	return loggingCommand.ReplaceAllString(Plain(text), "# $1")
}

// Line folds text onto one line of at most limit characters.
func Line(text string, limit int) string {
	return Truncate(strings.Join(strings.Fields(Plain(text)), " "), limit)
}

// Truncate keeps at most limit UTF-16 units, which is how the service counts, and marks a cut.
func Truncate(text string, limit int) string {
	units, cut := 0, 0
	for offset, r := range text {
		if units < limit {
			cut = offset
		}
		if units++; r > 0xFFFF {
			units++
		}
		if units > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// Tail keeps the last limit bytes of a program's output, which is where it says what went wrong.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start := len(text) - limit
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return "…" + text[start:]
}

// Commit returns text for a commit message that links, mentions and skips nothing.
func Commit(text string) string {
	text = unlink(unmention(Plain(text)))
	text = skipsCI.ReplaceAllString(text, "${1}${3}${5}"+zeroWidthSpace+"${2}${4}${6}")
	text = loggingCommand.ReplaceAllString(text, "#"+zeroWidthSpace+"$1")
	return commitSyntax.ReplaceAllString(strings.TrimSpace(text), zeroWidthSpace+"$1")
}

// HTML returns text for a work item's discussion.
func HTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(unlink(unmention(Plain(text)))), "\n", "<br>")
}

// WIQL returns a string literal for a work item query.
func WIQL(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Tagged wraps foreign text for a prompt, so that it cannot close its own element or open a request.
func Tagged(tag, text string) string {
	name, _, _ := strings.Cut(tag, " ")
	boundary := regexp.MustCompile(`(?i)<(/?(?:request|` + regexp.QuoteMeta(name) + `)\s*>)`)
	text = boundary.ReplaceAllString(strings.Trim(text, "\n"), "<"+zeroWidthSpace+"$1")
	return "<" + tag + ">\n" + text + "\n</" + name + ">\n"
}
