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
	family      string
	reach       reach
	lineComment string
	blocks      blocks
	quotes      string
}

// block is a comment or a string that may span lines.
type block struct{ start, end string }

// blocks is an array, so that languages can be compared.
type blocks [2]block

// languageOf is zero for a file that is not code.
func languageOf(file string) language {
	slashStar, tripleQuotes, backticks := block{"/*", "*/"}, block{`"""`, `"""`}, block{"`", "`"}
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return language{"go", byFolder, "//", blocks{slashStar, backticks}, `"'`}
	case ".py", ".pyi":
		return language{"py", byModule, "#", blocks{tripleQuotes, {"'''", "'''"}}, `"'`}
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return language{"js", byModule, "//", blocks{slashStar, backticks}, `"'`}
	case ".rs":
		return language{"rs", byModule, "//", blocks{slashStar}, `"`}
	case ".dart":
		return language{"dart", byModule, "//", blocks{slashStar}, `"'`}
	case ".cs", ".fs", ".razor", ".cshtml":
		return language{"cs", byNamespace, "//", blocks{slashStar, tripleQuotes}, `"'`}
	case ".java", ".kt", ".kts", ".scala", ".groovy":
		return language{"java", byNamespace, "//", blocks{slashStar, tripleQuotes}, `"'`}
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm":
		return language{"c", everywhere, "//", blocks{slashStar}, `"'`}
	case ".swift":
		return language{"swift", everywhere, "//", blocks{slashStar, tripleQuotes}, `"`}
	case ".php":
		return language{"php", everywhere, "//", blocks{slashStar}, `"'`}
	case ".proto":
		return language{"proto", everywhere, "//", blocks{slashStar}, `"`}
	case ".al":
		return language{"al", everywhere, "//", blocks{slashStar}, `'`}
	case ".rb", ".rake":
		return language{"rb", everywhere, "#", blocks{}, `"'`}
	case ".ex", ".exs":
		return language{"ex", everywhere, "#", blocks{tripleQuotes}, `"`}
	case ".pl", ".pm":
		return language{"pl", everywhere, "#", blocks{}, `'`}
	case ".r":
		return language{"r", everywhere, "#", blocks{}, `"'`}
	case ".sh", ".bash", ".zsh":
		// Here and in PowerShell, a name within double quotes is often a use.
		return language{"sh", everywhere, "#", blocks{}, `'`}
	case ".ps1", ".psm1":
		return language{"ps1", everywhere, "#", blocks{{"<#", "#>"}}, `'`}
	case ".sql":
		return language{"sql", everywhere, "--", blocks{slashStar}, `'`}
	case ".lua":
		return language{"lua", everywhere, "--", blocks{}, `"'`}
	case ".vb":
		return language{"vb", everywhere, "'", blocks{}, `"`}
	}
	return language{}
}

func (l language) isCode() bool { return l.family != "" }

// code turns a text's comments, and what is within its strings, into spaces. Everything else keeps its offset.
func (l language) code(text string) string {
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
		startsHere := func(b block) bool { return b.start != "" && strings.HasPrefix(rest, b.start) }
		opened := slices.IndexFunc(l.blocks[:], startsHere)
		switch {
		case opened >= 0:
			start, end := l.blocks[opened].start, l.blocks[opened].end
			inside, _, _ := strings.Cut(rest[len(start):], end)
			next := min(len(text), at+len(start)+len(inside)+len(end))
			blank(at, next, start == "`" && l.reach == byModule)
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
