package command

import (
	"regexp"
	"strings"
)

var (
	politeStart = regexp.MustCompile(`(?i)^(?:(?:hi|hey|hello|ok|okay|now|please|pls|plz|kindly|` +
		`(?:can|could|would|will) you)[\s,!]+)+`)
	politeEnd = regexp.MustCompile(`(?i)(?:[\s,.!?;]+(?:please|pls|plz|now|for me|(?:many )?thanks|thank you|thx|ty)|` +
		`[\s,.!?;\p{So}\p{Sk}\x{FE0F}])+$`)
)

// Bare is a request on one line, without its politeness and its final punctuation. A command must match all of that.
func Bare(text string) string {
	text = strings.Trim(strings.Join(strings.Fields(text), " "), "`")
	return politeEnd.ReplaceAllString(politeStart.ReplaceAllString(text, ""), "")
}
