// Package command tells the comments that ask something of the agent from all others.
package command

import (
	"regexp"
	"strings"

	"adoagent/internal/safetext"
)

const (
	space = `(?:[\s\p{Z}\p{Cf}]|&nbsp;)`
	// name has two groups: the emphasis that opens before the name, and where it may close.
	name = `^` + space + `*([*_]{0,3})[AaＡａ][IiＩｉ]([*_]{0,3})`
	// verbs may follow the name with no sign between.
	verbs = `please|pls|can you|could you|fix|review|re-?review|describe|help|resolve|address|explain|` +
		`add|remove|delete|rename|update|change|write|make|use|move|refactor|implement`
)

var (
	quote     = regexp.MustCompile(`^` + space + `*>`)
	blank     = regexp.MustCompile(`^` + space + `*$`)
	indented  = regexp.MustCompile(`^( {4}|\t)`)
	withColon = regexp.MustCompile(name + `\p{Zs}*[:：]`)
	withSlash = regexp.MustCompile(`^` + space + `*/[Aa][Ii](?:[:,]|` + space + `|$)`)
	withComma = regexp.MustCompile(name + `\p{Zs}*[,，、]`)
	withVerb  = regexp.MustCompile(name + `\p{Zs}+((?i:` + verbs + `))(?:$|[\s.,!?])`)
	// casual matches a greeting, a bullet or an @ before the name.
	casual         = regexp.MustCompile(`(?i)^` + space + `*(?:(?:(?:hey|hi|hello|ok|okay)[, ]+@?|[-*+] +)AI[,:]|(?:hey |hi )?@AI[,: ])`)
	startsWithVerb = regexp.MustCompile(`(?i)^(?:` + verbs + `)\b`)
	mention        = regexp.MustCompile(`@<([0-9A-Fa-f-]{36})>[:,]?`)
)

// Call is what a comment asks of the agent.
type Call struct {
	Text string
	// Before is what the comment says ahead of the request.
	Before string
	// Doubtful is set for a form that talk about AI has too, such as "AI, in my view, is overrated".
	Doubtful bool
}

// Parse returns what a comment asks for, if it is a request beyond doubt.
func Parse(comment string) (text string, isRequest bool) {
	if call, found := Read(comment, ""); found && !call.Doubtful {
		return call.Text, true
	}
	return "", false
}

// HasMention reports whether Read needs to know the agent's identity for a comment.
func HasMention(comment string) bool { return mention.MatchString(comment) }

// IsOrder reports whether a request starts by telling the agent what to do.
func (c Call) IsOrder() bool { return startsWithVerb.MatchString(c.Text) }

// IsAll reports whether the comment says nothing of its own before the request.
func (c Call) IsAll() bool { return len(ownLines(c.Before)) == 0 }

// Anyone stands for an agent's id where a comment is known to be a request.
const Anyone = "*"

// Read finds the request in a comment. A mention of agentID counts, unless that is empty.
func Read(comment, agentID string) (call Call, found bool) {
	comment = strings.ReplaceAll(comment, "\r\n", "\n")
	for _, line := range ownLines(comment) {
		now, isRequest := line.read(comment, agentID)
		if isRequest && !now.Doubtful {
			return now, true
		} else if isRequest && !found {
			call, found = now, true
		}
	}
	return call, found
}

// line is a line of a comment that is not quoted.
type line struct {
	start int
	// prose has its code overwritten.
	prose string
	// isFirst is set where only quotes and blank lines come before.
	isFirst bool
}

func ownLines(comment string) (lines []line) {
	start, afterBlank, inCode := 0, false, false
	for prose := range strings.Lines(withoutCode(comment)) {
		isBlank := blank.MatchString(prose)
		// Spaces before a comment's first word are a slip, and not code.
		inCode = len(lines) > 0 && indented.MatchString(prose) && (afterBlank || inCode)
		if !isBlank && !inCode && !quote.MatchString(prose) {
			lines = append(lines, line{start, prose, len(lines) == 0})
		}
		start, afterBlank = start+len(prose), isBlank
	}
	return lines
}

// withoutCode keeps every offset and line end. Code must not read as emphasis, so it becomes backticks.
func withoutCode(comment string) string {
	prose := []byte(safetext.WithoutCode(comment))
	for i := range prose {
		if comment[i] == '\n' {
			prose[i] = '\n'
		} else if prose[i] != comment[i] || comment[i] == '`' {
			prose[i] = '`'
		}
	}
	return string(prose)
}

// read takes a request that starts in this line. It runs to the end of the comment.
func (l line) read(comment, agentID string) (Call, bool) {
	before, rest := strings.TrimSpace(comment[:l.start]), comment[l.start:]
	if match := withColon.FindStringSubmatch(l.prose); match != nil {
		return Call{Text: afterName(rest[len(match[0]):], match), Before: before}, true
	}
	if prefix := withSlash.FindString(l.prose); prefix != "" {
		return Call{Text: strings.TrimSpace(rest[len(prefix):]), Before: before}, true
	}
	for _, at := range mention.FindAllStringSubmatchIndex(l.prose, -1) {
		if agentID != Anyone && !strings.EqualFold(l.prose[at[2]:at[3]], agentID) {
			continue
		}
		if blank.MatchString(l.prose[:at[0]]) && !blank.MatchString(rest[at[1]:]) {
			return Call{Text: strings.TrimSpace(rest[at[1]:]), Before: before}, true
		}
		return Call{Text: strings.TrimSpace(comment[:l.start+at[0]] + "AI" + rest[at[3]+1:]), Doubtful: true}, true
	}
	if !l.isFirst {
		return Call{}, false
	}
	var text string
	if match := withComma.FindStringSubmatch(l.prose); match != nil {
		text = afterName(rest[len(match[0]):], match)
	} else if match := withVerb.FindStringSubmatch(l.prose); match != nil {
		text = afterName(rest[strings.LastIndex(match[0], match[3]):], match)
	} else if prefix := casual.FindString(l.prose); prefix != "" {
		text = strings.TrimSpace(rest[len(prefix):])
	}
	return Call{Text: text, Before: before, Doubtful: true}, text != ""
}

// afterName cleans the text that follows a match of name.
func afterName(text string, match []string) string {
	if emphasis := match[1]; emphasis != "" && match[2] == "" {
		text = closeEmphasis(strings.TrimSpace(text), emphasis)
	}
	return strings.TrimSpace(text)
}

// closeEmphasis removes the end of an emphasis that covers the prefix, the first line or everything.
func closeEmphasis(text, emphasis string) string {
	first, rest, _ := strings.Cut(text, "\n")
	if after, found := strings.CutPrefix(text, emphasis); found {
		return after
	} else if before, found := strings.CutSuffix(strings.TrimSpace(first), emphasis); found {
		return before + "\n" + rest
	}
	return strings.TrimSuffix(text, emphasis)
}
