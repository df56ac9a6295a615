package changeset

import (
	"path"
	"slices"
	"strings"
)

// reach says how one file of a language comes to see the names of another.
type reach int

const (
	// everywhere is for languages whose names need no import, or whose imports say little, such as C and SQL.
	everywhere reach = iota
	// byModule is for languages that import a file, such as Python.
	byModule
	// byNamespace is for languages whose files declare a package or a namespace, such as Java.
	byNamespace
	// byFolder is for Go, whose packages are folders.
	byFolder
)

// language is what must be known of a family of languages to tell code from prose, and a name from its namesakes.
type language struct {
	extensions  string
	reach       reach
	lineComment string
	// blocks are the comments and strings that may span lines, as pairs of their start and end.
	blocks [][2]string
	quotes string
}

var (
	slashStar    = [2]string{"/*", "*/"}
	tripleQuotes = [2]string{`"""`, `"""`}
	backticks    = [2]string{"`", "`"}

	languages = []language{
		{".go", byFolder, "//", [][2]string{slashStar, backticks}, `"'`},
		{".py .pyi", byModule, "#", [][2]string{tripleQuotes, {"'''", "'''"}}, `"'`},
		{".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", byModule, "//", [][2]string{slashStar, backticks}, `"'`},
		{".rs", byModule, "//", [][2]string{slashStar}, `"`},
		{".dart", byModule, "//", [][2]string{slashStar}, `"'`},
		{".cs .fs .razor .cshtml", byNamespace, "//", [][2]string{slashStar, tripleQuotes}, `"'`},
		{".java .kt .kts .scala .groovy", byNamespace, "//", [][2]string{slashStar, tripleQuotes}, `"'`},
		{".c .h .cc .cpp .cxx .hh .hpp .m .mm", everywhere, "//", [][2]string{slashStar}, `"'`},
		{".swift", everywhere, "//", [][2]string{slashStar, tripleQuotes}, `"`},
		{".php", everywhere, "//", [][2]string{slashStar}, `"'`},
		{".proto", everywhere, "//", [][2]string{slashStar}, `"`},
		{".al", everywhere, "//", [][2]string{slashStar}, `'`},
		{".rb .rake", everywhere, "#", nil, `"'`},
		{".ex .exs", everywhere, "#", [][2]string{tripleQuotes}, `"`},
		{".pl .pm", everywhere, "#", nil, `'`},
		{".r", everywhere, "#", nil, `"'`},
		// In these, a name within double quotes is often a use.
		{".sh .bash .zsh", everywhere, "#", nil, `'`},
		{".ps1 .psm1", everywhere, "#", [][2]string{{"<#", "#>"}}, `'`},
		{".sql", everywhere, "--", [][2]string{slashStar}, `'`},
		{".lua", everywhere, "--", nil, `"'`},
		{".vb", everywhere, "'", nil, `"`},
	}
	languageByExtension = indexLanguages()
)

func indexLanguages() map[string]*language {
	index := map[string]*language{}
	for i := range languages {
		for extension := range strings.FieldsSeq(languages[i].extensions) {
			index[extension] = &languages[i]
		}
	}
	return index
}

// languageOf is nil for a file that is not code.
func languageOf(file string) *language { return languageByExtension[strings.ToLower(path.Ext(file))] }

// code turns a text's comments, and what is within its strings, into spaces. Everything else keeps its offset.
func (l *language) code(text string) string {
	code := []byte(text)
	blank := func(from, to int, keepsBraces bool) {
		depth := 0
		for i := from; i < to; i++ {
			if keepsBraces && text[i] == '{' {
				depth++
			}
			if depth == 0 && text[i] != '\n' {
				code[i] = ' '
			} else if text[i] == '}' {
				depth--
			}
		}
	}
	for at := 0; at < len(text); at++ {
		if inWord(text[at]) || text[at] <= ' ' {
			continue
		}
		rest := text[at:]
		block := slices.IndexFunc(l.blocks, func(ends [2]string) bool { return strings.HasPrefix(rest, ends[0]) })
		switch {
		case block >= 0:
			start, end := l.blocks[block][0], l.blocks[block][1]
			inside, _, _ := strings.Cut(rest[len(start):], end)
			next := min(len(text), at+len(start)+len(inside)+len(end))
			blank(at, next, l.blocks[block] == backticks && l.reach == byModule)
			at = next - 1
		case strings.HasPrefix(rest, l.lineComment):
			comment, _, _ := strings.Cut(rest, "\n")
			blank(at, at+len(comment), false)
			at += len(comment)
		case strings.IndexByte(l.quotes, rest[0]) >= 0:
			end := at + endOfString(rest)
			isInterpolated := at > 0 && (text[at-1] == 'f' || text[at-1] == '$')
			blank(at+1, end, isInterpolated)
			at = end
		}
	}
	return string(code)
}

// endOfString is the offset of the quote that closes the one with which a text starts, or else of the line's end.
func endOfString(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0], '\n':
			return i
		}
	}
	return len(text)
}
