package safetext

import (
	"regexp"
	"strings"
)

var quotedString = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)

// Section is a fenced code block with its fences, or the text between two.
type Section struct {
	Text   string
	Fenced bool
}

// Sections cuts Markdown at its fences. Joined, they are the text again.
func Sections(markdown string) []Section {
	var sections []Section
	start, offset, fence := 0, 0, ""
	endAt := func(end int) {
		if end > start {
			sections, start = append(sections, Section{markdown[start:end], fence != ""}), end
		}
	}
	for line := range strings.Lines(markdown) {
		switch match := fenceLine.FindStringSubmatch(strings.TrimRight(line, " \t\r\n")); {
		case match == nil:
		case fence == "" && !strings.Contains(match[3], "`"):
			endAt(offset)
			fence = match[2]
		case fence != "" && strings.HasPrefix(match[2], fence) && match[3] == "":
			endAt(offset + len(line))
			fence = ""
		}
		offset += len(line)
	}
	endAt(offset)
	return sections
}

// WithoutCode overwrites the code blocks and spans of Markdown. All else keeps its offset.
func WithoutCode(markdown string) string {
	var out strings.Builder
	for _, section := range Sections(markdown) {
		if section.Fenced {
			out.WriteString(overwritten(section.Text))
			continue
		}
		for line := range strings.Lines(section.Text) {
			done := 0
			for _, span := range codeSpans(line) {
				out.WriteString(line[done:span[0]] + overwritten(line[span[0]:span[1]]))
				done = span[1]
			}
			out.WriteString(line[done:])
		}
	}
	return out.String()
}

// Unquoted is WithoutCode, and overwrites what stands in double quotes too.
func Unquoted(markdown string) string {
	return WithoutCode(quotedString.ReplaceAllStringFunc(markdown, overwritten))
}

func overwritten(text string) string { return strings.Repeat("_", len(text)) }
