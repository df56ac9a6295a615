package safetext

import (
	"regexp"
	"strings"
	"unicode"
)

var thinkingTag = regexp.MustCompile(`(?i)<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)think\]|◁(/?)think▷`)

// WithoutThinking removes the reasoning that some models write into their answer. It is empty if
// there is nothing else. A tag in code or in quotes is spoken of, and stays.
func WithoutThinking(answer string) string {
	answer = withoutLeadingThinking(strings.TrimPrefix(answer, "\ufeff"))
	if !thinkingTag.MatchString(answer) {
		return answer
	}
	var kept strings.Builder
	done, opening := 0, -1
	for _, at := range thinkingTag.FindAllStringIndex(Unquoted(answer), -1) {
		before, tag, after := answer[:at[0]], answer[at[0]:at[1]], answer[at[1]:]
		switch {
		case !strings.Contains(tag, "/"):
			if opening < 0 && (startsLine(before) || !strings.HasPrefix(after, " ")) {
				opening = at[0]
			}
		case opening >= 0:
			// A pair around nothing but dots is an illustration.
			inside := thinkingTag.ReplaceAllString(before[opening:], "")
			if strings.ContainsFunc(inside, unicode.IsLetter) || strings.Contains(inside, "\n") {
				kept.WriteString(answer[done:opening])
				done = at[1]
			}
			opening = -1
		case done == 0 && (startsLine(before) || !strings.HasSuffix(before, " ")):
			// Some chat templates open the block themselves, so that only its end is in the answer.
			done = at[1]
		}
	}
	if opening >= 0 && startsLine(answer[:opening]) {
		answer = answer[:opening]
	}
	return strings.TrimSpace(kept.String() + answer[done:])
}

// withoutLeadingThinking pays no heed to quotes and fences, which reasoning often leaves open.
func withoutLeadingThinking(answer string) string {
	for {
		answer = strings.TrimSpace(answer)
		at := thinkingTag.FindStringIndex(answer)
		if at == nil || at[0] > 0 || strings.Contains(answer[:at[1]], "/") {
			return answer
		}
		opening := answer[:at[1]]
		for closed := false; !closed; {
			answer = answer[at[1]:]
			if at = thinkingTag.FindStringIndex(answer); at == nil {
				return ""
			}
			tag := answer[at[0]:at[1]]
			inCode := strings.HasSuffix(answer[:at[0]], "`") && strings.HasPrefix(answer[at[1]:], "`") &&
				!strings.HasPrefix(answer[at[1]:], "```")
			closed = !inCode && len(tag) > len(opening) && strings.EqualFold(strings.Replace(tag, "/", "", 1), opening)
		}
		answer = answer[at[1]:]
	}
}

func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}
