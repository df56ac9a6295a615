package command

import (
	"regexp"
	"strings"
)

var (
	politeStart = regexp.MustCompile(`(?i)^(?:(?:hi|hey|hello|ok|okay|now|please|pls|plz|kindly|` +
		`(?:can|could|would|will) you)[\s,!]+)+`)
	politeEnd = regexp.MustCompile(`(?i)(?:[\s,.!?;]+(?:please|pls|plz|now|for me|(?:many )?thanks|thank you|thx|ty)|` +
		`[:;]-?[)D]|[\s,.!?;\p{So}\p{Sk}\x{FE0F}])+$`)
)

// Bare is a request without its politeness, its spare spaces and its final punctuation. A command must match all of
// that, and so has one line.
func Bare(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	text = strings.Trim(strings.Join(lines, "\n"), "`")
	return politeEnd.ReplaceAllString(politeStart.ReplaceAllString(text, ""), "")
}
