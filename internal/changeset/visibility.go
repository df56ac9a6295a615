package changeset

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/diff"
)

// likelihood says whether a mention of a name means a certain declaration.
type likelihood int

const (
	unrelated likelihood = iota
	// ifUnique holds unless the repository declares the name a second time.
	ifUnique
	likely
)

var (
	importStatement = regexp.MustCompile(`(?m)\A[ \t]*(?:(?:import|from|export|pub use|use)\b[^\n({=]*` +
		`(?:\([^()]*\)|\{[^{}]*\}.*|$)|(?:const|let|var)\b.*\brequire\(.*)`)
	lastQualifier = regexp.MustCompile(`([\w$]*)(?:\([^()]*\))?[?!]?(?:\.|->|::)#?$`)
	inExpression  = regexp.MustCompile(`([:,=(]|\s[?&|<>]+)\s*$`)
	indexModule   = regexp.MustCompile(`^(__init__|index|mod|lib)$`)
	majorVersion  = regexp.MustCompile(`/v\d+"`)
	selfWord      = regexp.MustCompile(`^(self|this|cls|super|base|Self)$`)
)

// source is a file that mentions a name.
type source struct {
	path, namespace string
	language        language
	// text is the file as it is, and code is the same without its comments and strings.
	text, code string
	lines      []string
	imports    [][]int
}

func newSource(file, text string) *source {
	s := &source{path: file, language: languageOf(file), text: text, lines: diff.Split(text)}
	s.code = s.language.code(text)
	s.namespace = s.language.namespaceIn(s.code)
	if s.language.reach == byModule {
		s.imports = importsIn(s.code)
	}
	return s
}

// importsIn gives the start and end of each statement that may be an import.
func importsIn(code string) (spans [][]int) {
	const longestImport, mostImports = 4_000, 500
	at := 0
	for line := range strings.Lines(code) {
		first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		mayImport := slices.Contains([]string{"import", "from", "use", "pub"}, first) || strings.Contains(line, "require(") ||
			strings.HasPrefix(line, "export {")
		if mayImport && len(spans) < mostImports {
			if span := importStatement.FindStringIndex(code[at:min(len(code), at+longestImport)]); span != nil {
				spans = append(spans, []int{at, at + span[1]})
			}
		}
		at += len(line)
	}
	return spans
}

// mention is one place where a source has a name.
type mention struct {
	offset int
	// before and after are the code on its line.
	before, after string
	// qualifier is the word before the dot. It may be empty even if there is a dot.
	qualifier   string
	isQualified bool
	// declares is set where the source declares a thing of this name.
	declares bool
}

func (s *source) mentionAt(offset int, name string) mention {
	const margin = 200
	before, end := s.code[max(0, offset-margin):offset], offset+len(name)
	m := mention{offset: offset, before: before[strings.LastIndexByte(before, '\n')+1:]}
	m.after, _, _ = strings.Cut(s.code[end:min(len(s.code), end+margin)], "\n")
	endsWith := func(end string) bool { return strings.HasSuffix(m.before, end) }
	if slices.ContainsFunc([]string{".", "->", "::", ".#"}, endsWith) && !endsWith("...") {
		m.qualifier, m.isQualified = captured(lastQualifier, m.before), true
	} else if s.code[offset] != ' ' && !inExpression.MatchString(m.before) && !s.isImport(m) {
		m.declares = s.language.declarationIn(m.before+name+m.after, false).Name == name
	}
	return m
}

func (s *source) isImport(m mention) bool {
	start, _, _ := strings.Cut(strings.TrimSpace(m.before), " ")
	holds := func(span []int) bool { return span[0] <= m.offset && m.offset < span[1] }
	return start == "import" || start == "using" || slices.ContainsFunc(s.imports, holds)
}

// visibility is what one source can see of one declaration.
type visibility struct {
	Declaration
	from *source
	// isHome is set where the name needs no import, and isImported where an import brings its module.
	isHome, isImported bool
	// imports is the text of those imports, and ownerLines that of the code that names the owner.
	imports, ownerLines string
	// isHeir is set if the source declares a type that extends or implements the owner.
	isHeir bool
}

// visibilityOf takes the end of the path by which Go imports the declaration's package.
func (s *source) visibilityOf(d Declaration, goImport string) visibility {
	v := visibility{Declaration: d, from: s, isHome: s.path == d.path}
	if d.kind == aKey {
		return v
	}
	switch s.language.reach {
	case byFolder:
		v.isHome = path.Dir(s.path) == path.Dir(d.path) && s.namespace == d.namespace
		v.imports = linesWith(majorVersion.ReplaceAllString(linesWith(s.text, goImport), `"`), goImport+`"`)
		if v.imports != "" {
			v.imports += d.namespace
		}
	case byNamespace:
		v.isHome = strings.HasPrefix(s.namespace+".", d.namespace+".")
		v.isImported = strings.Contains(s.code, d.namespace+";") || strings.Contains(s.code, d.namespace+".*") ||
			strings.Contains(s.code, d.namespace+"."+d.Name)
	case byModule:
		for _, span := range s.imports {
			if statement := s.text[span[0]:span[1]]; namesModule(statement, d.path) {
				v.imports += statement + "\n"
			}
		}
	case everywhere:
		v.isImported = hasWord(s.text, path.Base(d.path))
	}
	v.isImported = v.isImported || v.imports != ""
	if d.owner != "" {
		v.ownerLines = linesWith(s.code, d.owner)
		v.isHeir = inherits(v.ownerLines, d.owner)
	}
	return v
}

// namesModule reports whether an import names a file, or the folder that may pass its names on.
func namesModule(statement, file string) bool {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return !indexModule.MatchString(stem) && hasWord(statement, stem) ||
		path.Dir(file) != "." && hasWord(statement, path.Base(path.Dir(file)))
}

// seesNothing reports whether no mention in the source can mean the declaration, or tell against another that may.
func (v visibility) seesNothing() bool {
	reach := v.from.language.reach
	if v.private {
		return v.from.path != v.path && (reach != byFolder || !v.isHome)
	}
	isNear := v.isHome || v.isImported || v.ownerLines != ""
	return !isNear && v.kind != aKey && reach != everywhere && !isDistinctive(v.Name)
}

// judge says whether a mention means the declaration. hasOwn is set if the source declares the name itself.
func (v visibility) judge(m mention, hasOwn bool) likelihood {
	switch {
	case v.kind == aKey:
		return v.judgeKey(m)
	case v.from.code[m.offset] == ' ' || v.from.isImport(m):
		return unrelated
	case v.owner != "":
		return v.judgeMember(m, hasOwn)
	case m.isQualified:
		isModule := m.qualifier != "" && hasWord(v.imports, m.qualifier)
		return likelyIf(isModule || m.qualifier != "" && strings.HasSuffix("."+v.namespace, "."+m.qualifier) &&
			v.from.language.reach == byNamespace)
	case hasOwn || v.kind == aFunction && isLabel(m):
		return unrelated
	}
	switch v.from.language.reach {
	case byFolder:
		return likelyIf(v.isHome && (v.kind == aValue || !isLabel(m)))
	case byModule:
		if v.isHome || hasWord(v.imports, v.Name) || strings.Contains(v.imports, "import *") {
			return likely
		}
	case byNamespace, everywhere:
		if v.isHome || v.isImported {
			return likely
		}
	}
	isCommand := v.from.language.reach == everywhere && v.kind == aFunction && strings.HasPrefix(m.after, "(")
	return uniqueIf(isCommand || isDistinctive(v.Name))
}

// isLabel reports whether the name is that of a key or of an argument.
func isLabel(m mention) bool {
	return strings.HasPrefix(m.after, ":") || strings.HasPrefix(m.after, "=")
}

func (v visibility) judgeMember(m mention, hasOwn bool) likelihood {
	reach, knowsOwner := v.from.language.reach, v.ownerLines != ""
	isOwnFile := v.from.path == v.path
	isWithinOwner := isOwnFile || !hasOwn && v.isHeir
	switch {
	case m.declares:
		return likelyIf(v.isHeir) // It overrides or implements the member.
	case !m.isQualified && reach == byFolder:
		return uniqueIf(v.kind == aValue && knowsOwner && isLabel(m) && isDistinctive(v.Name))
	case !m.isQualified:
		isUsedAsDeclared := v.kind != aFunction || strings.HasPrefix(m.after, "(")
		return likelyIf(reach != byModule && isWithinOwner && isUsedAsDeclared)
	case selfWord.MatchString(m.qualifier):
		return likelyIf(isWithinOwner)
	case m.qualifier != "" && v.isOfOwnersType(m.qualifier):
		return likely
	}
	return uniqueIf(isDistinctive(v.Name) && (knowsOwner || v.isHome || v.isImported))
}

// isOfOwnersType guesses a variable's type from the lines that name the owner, or from the variable's own name.
func (v visibility) isOfOwnersType(variable string) bool {
	if reach := v.from.language.reach; reach == byFolder && !v.isHome && !v.isImported {
		return false
	}
	if strings.EqualFold(strings.Trim(variable, "_$"), v.owner) {
		return v.ownerLines != "" || v.isHome || v.isImported
	}
	name, owner := regexp.QuoteMeta(variable), regexp.QuoteMeta(v.owner)
	typeAfter := `\b` + name + `\b(?:, \w+)?\s*(?::?=|\??:|\s)\s*(?:new |await )?[*&]?(?:\w+\.)?(?:[Nn]ew)?` + owner + `\b`
	typeBefore := `\b` + owner + `(?:<[^=;]*>)?[?*&]?\s+[*&]?` + name + `\b`
	return hasWord(v.ownerLines, variable) && regexp.MustCompile(typeAfter+"|"+typeBefore).MatchString(v.ownerLines)
}

// inherits reports whether one of the lines declares a type with the owner among its bases.
func inherits(lines, owner string) bool {
	for line := range strings.Lines(lines) {
		if name := captured(typeName, line); name != "" && name != owner && hasWord(line, owner) &&
			!strings.Contains(line, "<"+owner+">") {
			return true
		}
	}
	return false
}

// judgeKey accepts a key that ends a string, or follows a dot. A plain one also needs its section or its file named.
func (v visibility) judgeKey(m mention) likelihood {
	const margin = 60
	text, end := v.from.text, m.offset+len(v.Name)
	endsString := m.offset > 0 && end < len(text) && strings.Contains(`"'.:{`, text[m.offset-1:m.offset]) &&
		strings.Contains(`"'}`, text[end:end+1]) && strings.ContainsAny(m.before, `"'`)
	isCode := v.from.code[m.offset] != ' '
	if !endsString && (!isCode || !m.isQualified) || v.from.isImport(m) {
		return unrelated
	}
	before := strings.ToLower(text[m.offset-min(len(m.before), margin) : m.offset])
	namesSection := v.owner != "" && hasWord(before, strings.ToLower(v.owner))
	return likelyIf(isDistinctive(v.Name) || namesSection || endsString && hasWord(text, path.Base(v.path)))
}

func likelyIf(condition bool) likelihood { return likely * likelihood(oneIf(condition)) }
func uniqueIf(condition bool) likelihood { return ifUnique * likelihood(oneIf(condition)) }

// linesWith joins the first lines that hold a text.
func linesWith(text, wanted string) string {
	const enough, longestLine = 8_000, 400
	var found strings.Builder
	for line := range strings.Lines(text) {
		if found.Len() < enough && len(line) < longestLine && strings.Contains(line, wanted) {
			found.WriteString(line)
		}
	}
	return found.String()
}

// hasWord reports whether a text holds a word, and not only as part of a longer one.
func hasWord(text, word string) bool {
	for from := 0; word != ""; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		if from += at; (from == 0 || !inWord(text[from-1])) && startsWithWord(text[from:], word) {
			return true
		}
	}
	return false
}

func startsWithWord(text, word string) bool {
	return strings.HasPrefix(text, word) && (len(text) == len(word) || !inWord(text[len(word)]))
}
