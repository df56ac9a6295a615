package review

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/git"
)

const maxRangeLines = 60

var linePrefix = regexp.MustCompile(`^\s*[+-]?\d+\|`)

// Finding is what a review gives.
type Finding = finding.Finding

func cleanPath(name string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.ReplaceAll(strings.Trim(name, " `\""), `\`, "/"), "./"), "/")
}

// findFile matches a path as a model writes it to the change list. A shortened path counts only where the snippet
// does not speak against it, and where it is not the whole path of an unchanged file.
func (c *Change) findFile(ctx context.Context, said claim) *File {
	name := cleanPath(said.file)
	for _, spelling := range []string{name, strings.TrimPrefix(strings.TrimPrefix(name, "a/"), "b/")} {
		if file := cmp.Or(c.byPath[spelling], c.byOldPath[spelling]); file != nil {
			return file
		}
	}
	var namesakes []*File
	for _, file := range c.Files {
		if strings.HasSuffix("/"+strings.ToLower(file.Path), "/"+strings.ToLower(name)) {
			namesakes = append(namesakes, file)
		}
	}
	if len(namesakes) == 0 {
		return nil
	}
	quoted := snippetForms(said.snippet) != nil
	if entries, _ := c.Store.Entries(ctx, c.Head, name); len(entries) == 1 && entries[0].Path == name {
		if lines, _ := c.compare(ctx, git.FileChange{New: entries[0]}); !quoted || holdsSnippet(lines, said) {
			return nil
		}
	}
	if quoted {
		namesakes = slices.DeleteFunc(namesakes, func(file *File) bool { return !holdsSnippet(c.allLines(ctx, file), said) })
	}
	if len(namesakes) != 1 {
		return nil
	}
	return namesakes[0]
}

func holdsSnippet(lines []diff.Line, said claim) bool {
	return slices.ContainsFunc(snippetForms(said.snippet), func(snippet []string) bool {
		_, found := findSnippet(lines, snippet, said.line)
		return found
	})
}

func (c *Change) place(ctx context.Context, said claim) Finding {
	f := Finding{
		Severity: said.severity, Title: said.title, Body: said.body, File: said.file, Suggestion: said.suggestion,
		SaidNew: said.saidNew,
	}
	file := c.findFile(ctx, said)
	if file == nil {
		return f
	}
	lines := c.allLines(ctx, file)
	at := locate(lines, file.Lines, said)
	f.File, f.Place = file.Path, fingerprint(file, lines, at)
	f.Applicable = c.certain(ctx, file, lines, at, said)
	if at.line > 0 {
		placed := side(lines, at.left)[at.line-1:][:at.count]
		f.Place.Quote = quoteOf(placed, said.snippet)
		f.EndOffset = len(utf16.Encode([]rune(placed[at.count-1].Text))) + 1
	}
	return f
}

// span is some lines of one side. Line is zero for the whole file.
type span struct {
	line, count int
	left        bool
}

// locate lets the snippet overrule the line number. Without a snippet that is in the file, the
// number stands only if the model was shown that line.
func locate(lines, shown []diff.Line, said claim) span {
	count := min(max(1, said.endLine-said.line+1), maxRangeLines)
	for _, snippet := range snippetForms(said.snippet) {
		match, found := findSnippet(lines, snippet, said.line)
		if !found {
			continue
		}
		at := span{match.line, count, match.left}
		if said.line < match.line+match.count && match.line < said.line+count {
			at.line = max(1, said.line) // The number agrees with the snippet.
		}
		at.count = min(at.count, len(side(lines, at.left))-at.line+1)
		return at
	}
	for _, left := range []bool{false, true} {
		if slices.ContainsFunc(shown, func(l diff.Line) bool { return (l.Op == diff.Removed) == left && l.Number() == said.line }) {
			return span{said.line, min(count, len(side(lines, left))-said.line+1), left}
		}
	}
	return span{}
}

// snippetForms lists readings of a snippet: as it is, without diff marks, and its first line alone.
func snippetForms(snippet string) [][]string {
	var plain, unmarked []string
	for _, line := range diff.Split(snippet) {
		if line = diff.Squeeze(linePrefix.ReplaceAllString(line, "")); !strings.HasPrefix(line, "```") && (line != "" || plain != nil) {
			plain, unmarked = append(plain, line), append(unmarked, strings.TrimSpace(strings.TrimLeft(line, "+-")))
		}
	}
	for len(plain) > 0 && plain[len(plain)-1] == "" {
		plain, unmarked = plain[:len(plain)-1], unmarked[:len(plain)-1]
	}
	if len(plain) == 0 || unmarked[0] == "" {
		return nil
	}
	limit := min(len(plain), maxRangeLines)
	return [][]string{plain[:limit], unmarked[:limit], unmarked[:1]}
}

// findSnippet prefers, in this order: the line that the model named, whole lines, changed lines,
// the new side, and nearness.
func findSnippet(lines []diff.Line, snippet []string, near int) (best span, found bool) {
	var bestRank [5]int
	for _, left := range []bool{false, true} {
		own := side(lines, left)
		texts := squeezed(own)
		for start := 0; start+len(snippet) <= len(own); start++ {
			contained, whole, changed := true, true, false
			for i := 0; contained && i < len(snippet); i++ {
				text := texts[start+i]
				contained, whole, changed = strings.Contains(text, snippet[i]), whole && text == snippet[i], changed || diff.Changed(own[start+i])
			}
			if !contained || left && !changed {
				continue
			}
			named := start < near && near <= start+len(snippet)
			rank := [5]int{oneIf(!named), oneIf(!whole), oneIf(!changed), oneIf(left), max(start+1-near, near-start-1)}
			if !found || slices.Compare(rank[:], bestRank[:]) < 0 {
				best, bestRank, found = span{start + 1, len(snippet), left}, rank, true
			}
		}
	}
	return best, found
}

// oneIf counts a condition, for a rank or a score.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
