package changeset

import (
	"context"
	"errors"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

// The limits of a search. Matching takes time in proportion to a line's length times the pattern's steps.
const (
	maxPatternBytes = 500
	maxPatternSteps = 3_000
	maxSearchedLine = 5_000
	maxSearchTime   = 10 * time.Second
	// maxMatchesInFile keeps one file from using up a search of many.
	maxMatchesInFile = 8
	maxMatchingPaths = 10
)

// Query is what to search the head commit for.
type Query struct {
	// Pattern is a regular expression. It also finds itself as plain text, even if it is not a valid one.
	Pattern string
	// Path is a file, a folder or a glob. If it is empty, all files are searched.
	Path string
	// Limit is for the matching lines, and Context is the number of lines to show on each side of one.
	Limit, Context int
}

// Found is the result of a search.
type Found struct {
	// Paths are those that match the pattern themselves.
	Paths []string
	Files []Matches
	// Searched counts the files that Query.Path covers.
	Searched int
	// Partial is set if there may be more, and AsText if the pattern was not a valid expression.
	Partial, AsText bool
}

// Matches are the lines that match in one file, alone and with their context.
type Matches struct {
	Path               string
	Lines, WithContext []diff.Line
}

// Search looks at files only with their secrets masked, so that it cannot confirm a guess at one.
func (r *Repository) Search(ctx context.Context, query Query, secrets *safetext.Secrets) (Found, error) {
	wanted, err := compilePattern(query.Pattern)
	if err != nil {
		return Found{}, err
	}
	entries, err := r.filesAt(ctx, query.Path)
	if err != nil {
		return Found{}, err
	}
	found := Found{Searched: len(entries), AsText: wanted.isText}
	deadline, room := time.Now().Add(maxSearchTime), query.Limit
	readAll, err := scanText(ctx, r.change.Store, entries, func(file, text string) bool {
		if len(found.Paths) < maxMatchingPaths && wanted.mayBeIn(file) && wanted.matches(secrets.Mask(file)) {
			found.Paths = append(found.Paths, file)
		}
		if wanted.mayBeIn(text) {
			limit := room
			if len(entries) > 1 {
				limit = min(room, maxMatchesInFile)
			}
			lines := diff.Split(secrets.Mask(text))
			numbers := wanted.linesIn(lines, limit+1, deadline)
			if len(numbers) > limit {
				found.Partial, numbers = true, numbers[:limit]
			}
			if room -= len(numbers); len(numbers) > 0 {
				found.Files = append(found.Files,
					Matches{file, excerpts(lines, numbers, 0), excerpts(lines, numbers, query.Context)})
			}
		}
		return room > 0 && time.Now().Before(deadline)
	})
	found.Partial = found.Partial || !readAll || room == 0 || time.Now().After(deadline)
	return found, err
}

// filesAt lists the readable files at a path or below it, or those that match it as a glob. A glob without a slash
// is for the file's name.
func (r *Repository) filesAt(ctx context.Context, filter string) ([]git.Entry, error) {
	const mostBraces, mostStars = 2, 10 // Each multiplies the work of a match.
	if len(filter) > maxPatternBytes || strings.Count(filter, "{") > mostBraces || strings.Count(filter, "*") > mostStars {
		return nil, errors.New("the path is too intricate: give a folder or a simple glob")
	}
	entries, err := r.files(ctx, Head)
	if filter = strings.TrimSuffix(filter, "/"); filter == "" {
		return entries, err
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry git.Entry) bool {
		return !strings.HasPrefix(entry.Path+"/", filter+"/") && !doublestar.MatchUnvalidated(filter, entry.Path) &&
			!doublestar.MatchUnvalidated(filter, path.Base(entry.Path))
	}), err
}

// excerpts gives the lines of some numbers, with their context and each only once.
func excerpts(lines []string, numbers []int, context int) (shown []diff.Line) {
	const longestLine = 200
	next := 1
	for _, number := range numbers {
		shown = append(shown, excerpt(lines, max(next, number-context), number+context, longestLine)...)
		next = number + context + 1
	}
	return shown
}

// pattern is a regular expression with a quick test that spares most texts both it and the masking.
type pattern struct {
	expression *regexp.Regexp
	isText     bool
	// clues are texts of which every match holds one. None holds an asterisk, so a masked text that has a clue had it
	// before: whether a secret holds one makes no difference to the result.
	clues       []string
	ignoresCase bool
}

func compilePattern(text string) (pattern, error) {
	tooLarge := errors.New("the pattern is too large: give a shorter one, with fewer repeats")
	if len(text) > maxPatternBytes {
		return pattern{}, tooLarge
	}
	source := regexp.QuoteMeta(text)
	_, invalid := syntax.Parse(text, syntax.Perl)
	if invalid == nil {
		source += "|" + text
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxPatternSteps {
		return pattern{}, tooLarge
	}
	p := pattern{isText: invalid != nil}
	if p.clues = p.cluesOf(parsed); p.ignoresCase {
		for i, clue := range p.clues {
			p.clues[i] = strings.ToLower(clue)
		}
	}
	p.expression, err = regexp.Compile(source)
	return p, err
}

// cluesOf gives texts of which every match of an expression holds one. The empty text is a clue that says nothing.
func (p *pattern) cluesOf(e *syntax.Regexp) []string {
	byLength := func(a, b string) int { return len(a) - len(b) }
	clues := []string{""}
	switch e.Op {
	case syntax.OpLiteral:
		p.ignoresCase = p.ignoresCase || e.Flags&syntax.FoldCase != 0
		clues[0] = slices.MaxFunc(strings.Split(string(e.Rune), "*"), byLength)
	case syntax.OpAlternate:
		clues = nil
		for _, choice := range e.Sub {
			clues = append(clues, p.cluesOf(choice)...)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range e.Sub {
			if own := p.cluesOf(part); len(slices.MinFunc(own, byLength)) > len(slices.MinFunc(clues, byLength)) {
				clues = own
			}
		}
	default:
	}
	return clues
}

func (p pattern) mayBeIn(text string) bool {
	if p.ignoresCase {
		text = strings.ToLower(text)
	}
	return slices.ContainsFunc(p.clues, func(clue string) bool { return strings.Contains(text, clue) })
}

func (p pattern) matches(line string) bool {
	return p.mayBeIn(line) && p.expression.MatchString(line[:min(len(line), maxSearchedLine)])
}

// linesIn gives the numbers of the first lines that match.
func (p pattern) linesIn(lines []string, limit int, deadline time.Time) (numbers []int) {
	for i, line := range lines {
		if len(numbers) == limit || time.Now().After(deadline) {
			break
		} else if p.matches(line) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}
