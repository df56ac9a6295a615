package safetext

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	mention     = regexp.MustCompile(`(?i)@((?:<|&lt;)[0-9a-f]{8}-)`)
	reference   = regexp.MustCompile(`([#!])([0-9])`)
	markup      = regexp.MustCompile(`<([A-Za-z!/?])`)
	fenceLine   = regexp.MustCompile("^([ \t]*)(`{3,}|~{3,})(.*)$")
	backtickRun = regexp.MustCompile("`+")
	tildeRun    = regexp.MustCompile(`~{3,}`)
	tableRule   = regexp.MustCompile(`(?m)^[ \t>|:-]*-[ \t|:]*$`)
	cellEnd     = regexp.MustCompile(`(?:[^\\]|\\\\)\|`)
	// linkTarget matches a plain target whole, and of any other only the opening.
	linkTarget = regexp.MustCompile(`\]\((?:(?:[^\s()\]\\<\x60]|\(\w*\))*\))?`)
	// openAddress matches an address at the end of a text, which would run on into a code span that follows it.
	openAddress = regexp.MustCompile(`(?i)(?:://|www\.|<)\S*$`)
	// endsLabel finds code that could complete a link definition.
	endsLabel = regexp.MustCompile(`^(?:[^\[]|\\\[)*\]:`)
)

func unmention(text string) string { return mention.ReplaceAllString(text, "@"+zeroWidthSpace+"$1") }
func unlink(text string) string    { return reference.ReplaceAllString(text, "$1"+zeroWidthSpace+"$2") }

// Comment returns Markdown that mentions nobody, links no work item, loads no image, hides
// nothing in HTML and leaves no code block open. Code keeps its characters, so it can be copied.
func Comment(text string) string {
	text = unmention(Plain(text))
	lines, hasTable := strings.Split(text, "\n"), tableRule.MatchString(text)
	var indent, fence string
	for i, line := range lines {
		match := fenceLine.FindStringSubmatch(line)
		bare := match != nil && strings.TrimSpace(match[3]) == ""
		switch {
		case fence != "" && strings.Trim(line, " \t") != "" && !strings.HasPrefix(line, indent):
			// A line with less indentation ends the list item and its code block for some renderers.
			// Close the block explicitly, so that all of them agree.
			if lines[i] = indent + fence; !bare {
				lines[i] += "\n" + cleanLine(line, hasTable)
			}
			fence = ""
		case fence != "":
			if bare && strings.HasPrefix(match[2], fence) && columns(match[1]) < len(indent)+4 {
				// How far a closing fence may be indented depends on the list around it.
				lines[i], fence = indent+fence, ""
			}
		case match != nil && columns(match[1]) < 4 && !strings.Contains(match[3], "`"):
			indent, fence = match[1], match[2]
			// A "suggestion" block is a one-click change, which only we may offer, on a range that we checked.
			// An HTML entity could spell that word too.
			if strings.Contains(strings.ToLower(match[3]), "suggestion") || strings.Contains(match[3], "&") {
				match[3] = ""
			}
			lines[i] = indent + fence + escapeProse(match[3])
		default:
			lines[i] = cleanLine(line, hasTable)
		}
	}
	if fence != "" {
		lines = append(lines, indent+fence)
	}
	return strings.TrimRight(strings.TrimLeft(strings.Join(lines, "\n"), "\n"), " \t\n")
}

// columns is the width of an indentation.
func columns(indent string) (width int) {
	for _, c := range indent {
		if width++; c == '\t' {
			width = (width + 3) / 4 * 4
		}
	}
	return width
}

// CommentWithin is Comment for a field of at most limit UTF-16 units. It cuts before it cleans, so
// that the cut leaves no code block open.
func CommentWithin(text string, limit int) string {
	for room := limit; ; room = room * 9 / 10 {
		if cleaned := Comment(Truncate(text, room)); room == 0 || Truncate(cleaned, limit) == cleaned {
			return cleaned
		}
	}
}

// cleanLine escapes one line, except for the code spans that a renderer is sure to take for code.
func cleanLine(line string, hasTable bool) string {
	spans := codeSpans(line)
	// A table cuts its rows into cells first, and the backticks then pair anew.
	cut := hasTable && slices.ContainsFunc(spans, func(span [2]int) bool {
		return cellEnd.MatchString(line[span[0]:span[1]])
	})
	var out strings.Builder
	done := 0
	for _, span := range spans {
		before, code := line[done:span[0]], line[span[0]:span[1]]
		out.WriteString(escapeProse(before))
		if openAddress.MatchString(before) {
			out.WriteByte(' ')
		}
		if cut || endsLabel.MatchString(code) {
			code = breakMarkup(code)
		}
		out.WriteString(code)
		done = span[1]
	}
	return out.String() + escapeProse(line[done:])
}

// codeSpans gives the start and the end of each code span in a line, backticks included.
func codeSpans(line string) (spans [][2]int) {
	runs := backtickRun.FindAllStringIndex(line, -1)
	closer := make([]int, len(runs))
	nextOfLength := map[int]int{}
	for i := len(runs) - 1; i >= 0; i-- {
		length := runs[i][1] - runs[i][0]
		closer[i], nextOfLength[length] = nextOfLength[length], i
	}
	for i := 0; i < len(runs); i++ {
		if start := runs[i][0]; closer[i] != 0 && !strings.HasSuffix(line[:start], `\`) {
			i = closer[i]
			spans = append(spans, [2]int{start, runs[i][1]})
		}
	}
	return spans
}

// escapeProse is for text outside code. It keeps the text from opening code, and breaks its markup.
func escapeProse(text string) string {
	// A lone backtick could pair with one on the next line, and turn that line's code back into prose.
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\\`", "`"), "`", "ˋ")
	// In a quote or a list, tildes open a block wherever they stand.
	text = tildeRun.ReplaceAllStringFunc(text, func(run string) string {
		return strings.Join(strings.Split(run, ""), zeroWidthSpace)
	})
	return breakMarkup(text)
}

// breakMarkup disables images, HTML and references, and the link syntax that hides text or swallows a backtick.
func breakMarkup(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "![", "!"+zeroWidthSpace+"["), "]:", "]"+zeroWidthSpace+":")
	text = linkTarget.ReplaceAllStringFunc(text, func(target string) string {
		if target == "](" {
			return "]" + zeroWidthSpace + "("
		}
		return target
	})
	return markup.ReplaceAllString(unlink(text), "<"+zeroWidthSpace+"$1")
}

// Cell is Comment for a heading, a list item or a table cell: one line of at most limit characters.
func Cell(text string, limit int) string {
	return strings.ReplaceAll(cleanLine(unmention(Line(text, limit)), false), "|", `\|`)
}

// Code shows a name or a path as a code span.
func Code(text string) string {
	text = cmp.Or(unmention(strings.ReplaceAll(Plain(text), "\n", " ")), " ")
	ticks := longerRun(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Block shows text as a code block that it cannot close.
func Block(language, text string) string {
	text = unmention(Plain(text))
	ticks := longerRun(text, 3)
	return ticks + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks
}

func longerRun(text string, atLeast int) string {
	for _, run := range backtickRun.FindAllString(text, -1) {
		atLeast = max(atLeast, len(run)+1)
	}
	return strings.Repeat("`", atLeast)
}
