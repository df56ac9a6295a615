package changeset

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// maxQuote bounds a quote in a marker, in bytes.
const maxQuote = 1_500

var (
	// codeToken leaves out the marks that formatters add and take away, and the asterisks that stand for a secret.
	codeToken       = regexp.MustCompile("[\\pL\\pN_]+|[^\\s;,'\"`*]")
	trailingComment = regexp.MustCompile(`(\S)\s+(?://|#|/\*|--|<!--).*`)
	word            = regexp.MustCompile(`[\pL\pN]`)
)

// quoteOf is the code that a finding is about: the model's snippet if that is in the lines, else the lines.
func quoteOf(lines []diff.Line, snippet string) string {
	quoted := squeezed(lines)
	for _, form := range snippetForms(snippet) {
		if strings.Contains(strings.Join(quoted, "\n"), strings.Join(form, "\n")) && len(form) == len(lines) {
			quoted = form
			break
		}
	}
	return safetext.Head(strings.Join(quoted, "\n"), maxQuote)
}

// quoteTokens cuts a quote into the tokens of each line. A line without a word, such as a bracket, proves nothing.
func quoteTokens(quote string) (lines [][]string) {
	for line := range strings.Lines(strings.TrimSuffix(quote, "…")) {
		if line = trailingComment.ReplaceAllString(line, "$1"); word.MatchString(line) {
			lines = append(lines, codeToken.FindAllString(line, -1))
		}
	}
	return lines
}

// shareFound is the share of a quote's tokens whose lines are still in some code. A line counts whatever has been
// put around it or into it, and however it is wrapped.
func shareFound(quote [][]string, code []diff.Line) float64 {
	tokens := sync.OnceValue(func() (tokens []string) {
		for _, line := range code {
			tokens = append(tokens, codeToken.FindAllString(line.Text, -1)...)
		}
		return tokens
	})
	found, total := 0, 0
	for _, line := range quote {
		total += len(line)
		// Most files of a large change lack even the longest token, and need not be cut up.
		longest := slices.MaxFunc(line, func(a, b string) int { return len(a) - len(b) })
		hasLongest := func(l diff.Line) bool { return strings.Contains(l.Text, longest) }
		if slices.ContainsFunc(code, hasLongest) && holdsInOrder(tokens(), line) {
			found += len(line)
		}
	}
	return float64(found) / float64(max(1, total))
}

// holdsInOrder reports whether the wanted tokens follow each other closely somewhere.
func holdsInOrder(tokens, wanted []string) bool {
	const inserted = 12
	for start, token := range tokens {
		if token != wanted[0] {
			continue
		}
		window, rest := tokens[start:min(len(tokens), start+len(wanted)+inserted)], wanted
		for len(rest) > 0 {
			at := slices.Index(window, rest[0])
			if at < 0 {
				break
			}
			window, rest = window[at+1:], rest[1:]
		}
		if len(rest) == 0 {
			return true
		}
	}
	return false
}

// withOp picks the lines that were added, or removed.
func withOp(lines []diff.Line, op diff.Op) []diff.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(line diff.Line) bool { return line.Op != op })
}
