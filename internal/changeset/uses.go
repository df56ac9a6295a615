package changeset

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"adoagent/internal/diff"
	"adoagent/internal/git"
)

// MaxUses is how many uses of one declaration are listed.
const MaxUses = 6

// These keep the search linear, however often a name is declared or mentioned.
const (
	maxOfOneWord      = 24
	maxMentionsInFile = 40
	maxFilesOfName    = 400
)

var testPath = regexp.MustCompile(`(?i:(^|[/._-])(tests?|specs?|mocks?|examples?|samples?)[/._-])|Tests?[./]`)

// Uses are the places that are likely to mean a declaration, and that the review does not show already.
type Uses struct {
	// Total counts them, listed or not.
	Total int
	// List has the most telling first.
	List []Use
	// Rewritten is set if the declaring line changed or went, and not only what is within it.
	Rewritten bool
}

// Use is a mention of a name, with the lines that go on from it.
type Use struct {
	Path  string
	Lines []diff.Line

	// rank is lower for a use that tells more.
	rank [4]int
}

// FindUses reads the repository once for all that the parts alter. After an error, it gives the uses that it had found.
func (r *Repository) FindUses(ctx context.Context, parts []Part) (map[Declaration]Uses, error) {
	if !slices.ContainsFunc(parts, func(part Part) bool { return len(part.Altered) > 0 }) {
		return nil, nil
	}
	entries, err := r.files(ctx, Head)
	if err != nil {
		return nil, err
	}
	finder := newUseFinder(parts, entries)
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry git.Entry) bool { return !finder.reads(entry.Path) })
	_, err = scanText(ctx, r.change.Store, entries, func(file, text string) bool {
		finder.read(file, text)
		return true
	})
	found := map[Declaration]Uses{}
	for _, searches := range finder.byWord {
		for _, search := range searches {
			if uses := search.result(); uses.Total > 0 {
				found[search.Declaration] = uses
			}
		}
	}
	return found, err
}

// useFinder collects the uses of some declarations, file by file.
type useFinder struct {
	// byWord has the searches by the first word of their name, since a key or a command may have several.
	byWord map[string][]*useSearch
	// lengths has, for each first byte of such a word, a bit for its length. That rules out most words faster than
	// a look-up in byWord.
	lengths [256]uint64
	// languages are those of the declarations. The zero one stands for configuration, which any language may read.
	languages map[language]bool
	shown     map[string][]diff.Line
}

func newUseFinder(parts []Part, entries []git.Entry) *useFinder {
	f := &useFinder{byWord: map[string][]*useSearch{}, languages: map[language]bool{}, shown: map[string][]diff.Line{}}
	goModules := map[string]bool{".": true}
	for _, entry := range entries {
		if path.Base(entry.Path) == "go.mod" {
			goModules[path.Dir(entry.Path)] = true
		}
	}
	for _, part := range parts {
		f.shown[part.File.Path] = part.Lines
		for _, d := range part.Altered {
			first, _, _ := strings.Cut(strings.ReplaceAll(d.Name, ".", "-"), "-")
			if len(f.byWord[first]) < maxOfOneWord {
				search := &useSearch{Declaration: d, language: languageOf(d.path), goImport: goImportOf(d, goModules)}
				f.byWord[first] = append(f.byWord[first], search)
				f.lengths[first[0]] |= lengthBit(first)
				f.languages[search.language] = true
			}
		}
	}
	return f
}

// goImportOf gives the end of the path by which Go imports a declaration's package.
func goImportOf(d Declaration, modules map[string]bool) string {
	below := ""
	for dir := path.Dir(d.path); !modules[dir]; dir = path.Dir(dir) {
		below = "/" + path.Base(dir) + below
	}
	return cmp.Or(below, "/"+d.namespace)
}

func lengthBit(word string) uint64 { return 1 << (len(word) % 64) }

func (f *useFinder) reads(file string) bool {
	own := languageOf(file)
	return own.isCode() && (f.languages[own] || f.languages[language{}])
}

func (f *useFinder) read(file, text string) {
	language := languageOf(file)
	offsets := map[*useSearch][]int{}
	eachWord(text, func(word string, offset int) {
		if f.lengths[word[0]]&lengthBit(word) == 0 {
			return
		}
		for _, search := range f.byWord[word] {
			hasRoom := len(offsets[search]) < maxMentionsInFile && search.files < maxFilesOfName
			isReader := search.kind == aKey || search.language == language
			if hasRoom && isReader && startsWithWord(text[offset:], search.Name) {
				offsets[search] = append(offsets[search], offset)
			}
		}
	})
	if len(offsets) > 0 {
		from := newSource(file, text)
		for search, at := range offsets {
			search.read(from, at, f.shown[file])
		}
	}
}

// useSearch collects the uses of one declaration.
type useSearch struct {
	Declaration
	language     language
	goImport     string
	files        int
	hasNamesake  bool
	byLikelihood [likely + 1]Uses
}

func (s *useSearch) read(from *source, offsets []int, shown []diff.Line) {
	visibility := from.visibilityOf(s.Declaration, s.goImport)
	if visibility.seesNothing() {
		return
	}
	mentions := make([]mention, len(offsets))
	for i, offset := range offsets {
		mentions[i] = from.mentionAt(offset, s.Name)
	}
	hasOwn := from.path != s.path && slices.ContainsFunc(mentions, func(m mention) bool { return m.declares })
	s.hasNamesake = s.hasNamesake || hasOwn
	found, lastLine := 0, 0
	for _, m := range mentions {
		likelihood := visibility.judge(m, hasOwn)
		if likelihood == unrelated || m.declares && from.path == s.path {
			continue
		}
		line := strings.Count(from.text[:m.offset], "\n") + 1
		isShown := func(l diff.Line) bool { return l.New == line && l.Op != diff.Removed }
		if line <= lastLine || slices.ContainsFunc(shown, isShown) {
			continue
		}
		isCall := strings.HasPrefix(m.after, "(") || strings.HasPrefix(m.after, "{")
		use := Use{Path: from.path, Lines: from.excerptAt(line, isCall)}
		use.rank = [4]int{oneIf(testPath.MatchString(from.path)), oneIf(!isCall), found, -int(likelihood)}
		uses := &s.byLikelihood[likelihood]
		uses.Total, uses.List = uses.Total+1, best(append(uses.List, use))
		found, lastLine = found+1, use.Lines[len(use.Lines)-1].New
	}
	s.files += oneIf(found > 0)
}

// excerptAt gives a line. For a call it adds the next ones, which show the arguments or what becomes of the result.
func (s *source) excerptAt(line int, isCall bool) []diff.Line {
	const below, longestLine = 2, 160
	last := line
	for isCall && last < min(line+below, len(s.lines)) && word.MatchString(s.lines[last]) {
		last++
	}
	lines := excerpt(s.lines, line, last, longestLine)
	margin := lines[0].Text[:indentation(lines[0].Text)]
	for i := range lines {
		lines[i].Text = strings.TrimPrefix(lines[i].Text, margin)
	}
	return lines
}

func best(uses []Use) []Use {
	slices.SortStableFunc(uses, func(a, b Use) int { return slices.Compare(a.rank[:], b.rank[:]) })
	return uses[:min(len(uses), MaxUses)]
}

// result lists fewer uses of a declaration that changed only within, since they are less likely to break.
func (s *useSearch) result() Uses {
	uses := s.byLikelihood[likely]
	if more := s.byLikelihood[ifUnique]; !s.hasNamesake {
		uses.Total, uses.List = uses.Total+more.Total, best(append(uses.List, more.List...))
	}
	if uses.Rewritten = s.rewritten; !s.rewritten {
		uses.List = uses.List[:min(len(uses.List), MaxUses/2)]
	}
	// One test shows how a thing is used, and more add little.
	if first := slices.IndexFunc(uses.List, func(use Use) bool { return use.rank[0] > 0 }); first >= 0 {
		uses.List = uses.List[:first+1]
	}
	return uses
}

// Compare orders uses by their claim to room: those of a rewritten declaration first, and then those of a rare one.
func (u Uses) Compare(other Uses) int {
	return cmp.Or(oneIf(other.Rewritten)-oneIf(u.Rewritten), u.Total-other.Total)
}

// inWord reports whether a byte can be part of an identifier. All bytes outside ASCII can.
func inWord(c byte) bool {
	isLetter, isDigit := c|0x20-'a' < 26, c-'0' < 10
	return isLetter || isDigit || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// eachWord calls visit for every identifier.
func eachWord(text string, visit func(word string, offset int)) {
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && inWord(text[end]) {
			end++
		}
		if end > start {
			visit(text[start:end], start)
		}
	}
}
