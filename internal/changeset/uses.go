package changeset

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"adoagent/internal/diff"
	"adoagent/internal/git"
)

// MaxUses is how many uses of one name are listed.
const MaxUses = 6

// Uses are the places outside the change that mention a name.
type Uses struct {
	// Total counts every mention, listed or not.
	Total int

	// extension is that of the file that declares the name, and stands for its language.
	extension                    string
	sameLanguage, otherLanguages []Use
}

// Use is a mention of a name, with the lines around it.
type Use struct {
	Path  string
	Lines []diff.Line
}

// List gives up to MaxUses uses, first those in the language of the declaration.
func (u *Uses) List() []Use {
	all := slices.Concat(u.sameLanguage, u.otherLanguages)
	return all[:min(len(all), MaxUses)]
}

// FindUses reads the repository once for all the names that the parts alter, and gives the uses of each in other
// files. After an error, it gives those that it had found.
func (r *Repository) FindUses(ctx context.Context, parts []Part) (map[string]*Uses, error) {
	finder := useFinder{byName: map[string]*Uses{}}
	shown := map[string]bool{}
	for _, part := range parts {
		shown[part.File.Path] = true
		for _, name := range part.File.Altered {
			finder.lookFor(name, path.Ext(part.File.Path))
		}
	}
	if len(finder.byName) == 0 {
		return nil, nil
	}
	entries, err := r.files(ctx)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry git.Entry) bool { return shown[entry.Path] })
	_, err = scanText(ctx, r.commits.Store, entries, func(file, text string) bool {
		finder.read(file, text)
		return true
	})
	return finder.byName, err
}

// useFinder collects the uses of some names, file by file.
type useFinder struct {
	byName map[string]*Uses
	// lengths has, for each first byte of a name, a bit for the name's length. That rules out most words faster than
	// a look-up in byName.
	lengths [256]uint64
}

func lengthBit(word string) uint64 { return 1 << (len(word) % 64) }

func (f *useFinder) lookFor(name, extension string) {
	f.byName[name] = &Uses{extension: extension}
	f.lengths[name[0]] |= lengthBit(name)
}

func (f *useFinder) read(file, text string) {
	const above, below, longestLine = 1, 2, 200
	var lines []string
	lastListed := map[*Uses]int{}
	eachWord(text, func(word string, offset int) {
		if f.lengths[word[0]]&lengthBit(word) == 0 {
			return
		}
		uses := f.byName[word]
		if uses == nil {
			return
		}
		uses.Total++
		list := &uses.otherLanguages
		if path.Ext(file) == uses.extension {
			list = &uses.sameLanguage
		}
		if len(*list) >= MaxUses {
			return
		}
		line := strings.Count(text[:offset], "\n") + 1
		if last, found := lastListed[uses]; found && line <= last+below {
			return // The last excerpt shows this line too.
		}
		if lines == nil {
			lines = diff.Split(text)
		}
		*list = append(*list, Use{file, excerpt(lines, line-above, line+below, longestLine)})
		lastListed[uses] = line
	})
}

// inWord reports whether a byte can be part of an identifier. All bytes outside ASCII can.
func inWord(c byte) bool {
	isLetter, isDigit := c|0x20-'a' < 26, c-'0' < 10
	return isLetter || isDigit || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// eachWord calls visit for every identifier. Two that a hyphen joins, as in PowerShell's Get-Item, are also visited
// as one.
func eachWord(text string, visit func(word string, offset int)) {
	previous := 0
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && inWord(text[end]) {
			end++
		}
		if end == start {
			continue
		}
		visit(text[start:end], start)
		if start > 1 && text[start-1] == '-' && inWord(text[start-2]) {
			visit(text[previous:end], previous)
		}
		previous = start
	}
}
