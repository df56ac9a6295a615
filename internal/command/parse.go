// Package command tells the comments that ask something of the agent from all others.
package command

import (
	"regexp"
	"strings"
)

var (
	leadingQuotes = regexp.MustCompile(`^(?:[\s\p{Z}\p{Cf}]*>.*(?:\n|$))*`)
	// The groups are the emphasis that opens before the prefix, and where it may close.
	prefix = regexp.MustCompile(`^(?:[\s\p{Z}\p{Cf}]|&nbsp;)*([*_]{0,3})[AaＡａ][IiＩｉ]([*_]{0,3})[\p{Zs}]*[:：]`)
)

// Parse returns what a comment asks for, if it is a request.
func Parse(comment string) (text string, isRequest bool) {
	comment = strings.ReplaceAll(comment, "\r\n", "\n")
	comment = comment[len(leadingQuotes.FindString(comment)):]
	match := prefix.FindStringSubmatch(comment)
	if match == nil {
		return "", false
	}
	text = comment[len(match[0]):]
	if emphasis := match[1]; emphasis != "" && match[2] == "" {
		text = closeEmphasis(strings.TrimSpace(text), emphasis)
	}
	return strings.TrimSpace(text), true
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
