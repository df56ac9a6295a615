package changeset

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

const maxRangeLines = 60

var linePrefix = regexp.MustCompile(`^\s*[+-]?\d+\|`)

// Citation is where a model says that a finding is. Any part of it may be wrong.
type Citation struct {
	Path          string
	Line, EndLine int
	// Snippet is the code that the model quoted, and Suggestion is what it would put there.
	Snippet, Suggestion string
}

// Location is a citation that was checked against the change. Its fields are as in finding.Finding.
type Location struct {
	Place      marker.Place
	EndOffset  int
	Applicable bool
}

// CleanPath turns a path as a model writes it into one as git does.
func CleanPath(name string) string {
	name = strings.ReplaceAll(strings.Trim(name, " `\""), `\`, "/")
	return strings.TrimLeft(strings.TrimPrefix(name, "./"), "/")
}

// Locate finds the lines that a citation means. The place has no path if it means no file of the change.
func (c *Change) Locate(ctx context.Context, cited Citation) Location {
	file := c.citedFile(ctx, cited)
	if file == nil {
		return Location{}
	}
	lines := c.allLines(ctx, file)
	at := citedSpan(lines, file.Lines, cited)
	found := Location{Place: fingerprint(file.Path, lines, at)}
	if at.line == 0 {
		return found
	}
	placed := at.of(lines)
	found.Place.Quote = quoteOf(placed, cited.Snippet)
	found.EndOffset = len(utf16.Encode([]rune(placed[at.count-1].Text))) + 1
	found.Applicable = suggestionFits(file, lines, at, cited) && offsetsAgree(ctx, c.Store, file.New, at)
	return found
}

// citedFile matches a citation's path to a changed file. A shortened path counts only if one file ends with it and
// holds the snippet, and if the model did not mean an unchanged file of exactly that path.
func (c *Change) citedFile(ctx context.Context, cited Citation) *File {
	name := CleanPath(cited.Path)
	withoutDiffPrefix := strings.TrimPrefix(strings.TrimPrefix(name, "a/"), "b/")
	if file := cmp.Or(c.fileNamed(name), c.fileNamed(withoutDiffPrefix)); file != nil {
		return file
	}
	var candidates []*File
	for _, file := range c.Files {
		if strings.HasSuffix("/"+strings.ToLower(file.Path), "/"+strings.ToLower(name)) {
			candidates = append(candidates, file)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	hasSnippet := snippetForms(cited.Snippet) != nil
	if entries, _ := c.Store.Entries(ctx, c.Head, name); len(entries) == 1 && entries[0].Path == name {
		unchanged, _ := compare(ctx, c.Store, git.FileChange{New: entries[0]})
		if !hasSnippet || holdsSnippet(unchanged, cited) {
			return nil
		}
	}
	if hasSnippet {
		lacksSnippet := func(file *File) bool { return !holdsSnippet(c.allLines(ctx, file), cited) }
		candidates = slices.DeleteFunc(candidates, lacksSnippet)
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}

func holdsSnippet(lines []diff.Line, cited Citation) bool {
	return slices.ContainsFunc(snippetForms(cited.Snippet), func(snippet []string) bool {
		_, found := findSnippet(lines, snippet, cited.Line)
		return found
	})
}

// span is some lines of the new file, or with left of the old one. Its line is zero for the whole file.
type span struct {
	line, count int
	left        bool
}

// of picks the span's lines from a comparison.
func (s span) of(lines []diff.Line) []diff.Line { return side(lines, s.left)[s.line-1:][:s.count] }

// citedSpan lets the snippet overrule the line number. Without a snippet that is in the file, the
// number stands only if the model was shown that line.
func citedSpan(lines, shown []diff.Line, cited Citation) span {
	count := min(max(1, cited.EndLine-cited.Line+1), maxRangeLines)
	for _, snippet := range snippetForms(cited.Snippet) {
		match, found := findSnippet(lines, snippet, cited.Line)
		if !found {
			continue
		}
		at := span{match.line, count, match.left}
		if cited.Line < match.line+match.count && match.line < cited.Line+count {
			at.line = max(1, cited.Line) // The number agrees with the snippet.
		}
		at.count = min(at.count, len(side(lines, at.left))-at.line+1)
		return at
	}
	for _, left := range []bool{false, true} {
		isCited := func(l diff.Line) bool { return (l.Op == diff.Removed) == left && l.Number() == cited.Line }
		if slices.ContainsFunc(shown, isCited) {
			return span{cited.Line, min(count, len(side(lines, left))-cited.Line+1), left}
		}
	}
	return span{}
}

// snippetForms lists readings of a snippet: as it is, without diff marks, and its first line alone.
func snippetForms(snippet string) [][]string {
	var plain, unmarked []string
	for _, line := range diff.Split(snippet) {
		line = diff.Squeeze(linePrefix.ReplaceAllString(line, ""))
		isFence, isLeadingBlank := strings.HasPrefix(line, "```"), line == "" && plain == nil
		if !isFence && !isLeadingBlank {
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
				contained = strings.Contains(text, snippet[i])
				whole = whole && text == snippet[i]
				changed = changed || diff.Changed(own[start+i])
			}
			// Unchanged lines are on both sides, and count on the new one.
			if !contained || left && !changed {
				continue
			}
			named := start < near && near <= start+len(snippet)
			rank := [5]int{oneIf(!named), oneIf(!whole), oneIf(!changed), oneIf(left), distance(start+1, near)}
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

func distance(line, other int) int { return max(line-other, other-line) }
