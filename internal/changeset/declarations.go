package changeset

import (
	"cmp"
	"regexp"
	"strings"
)

const identifier = `[\pL_$][\pL\pN_$]*`

// These read the declarations of most languages well enough: a wrong guess only costs prompt room.
var (
	byKeyword = regexp.MustCompile(`^\s*(?:[\w()@]+\s+)*?` +
		`(?i:func|function\*?|def|defp|fn|fun|sub|proc|procedure|class|interface|struct|enum|trait|record|type|` +
		`module|object|protocol|message|rpc|table|view|#\s*define)\s+` +
		`(?:\([^)]*\)\s*|<[^>]*>\s*|(?i:if not exists)\s+)?(?:\[?\w+\]?\.)*\[?(` + identifier + `(?:-\pL+)?)`)
	byTypeAndBrackets = regexp.MustCompile(`^\s*((?:[\w$.:<>\[\],?*&]+\s+)+)[*&]*(?:\w+::)*(` + identifier + `)` +
		`\s*(?:<[^()]*>)?\s*(?:\([^;]*$|\(.*\)\s*(?:const\s*)?(?:;|=>|\{)|\{\s*get)`)
	byBody  = regexp.MustCompile(`^\s*(` + identifier + `)\s*\([^()]*\)\s*(?::[^={;]+)?\{\s*$`)
	byValue = regexp.MustCompile(`^(?:\s*(?:export|public|pub|protected|internal|static)\s+)?` +
		`(?:[\w<>\[\],.?]+\s+)*?(` + identifier + `)\s*(?::[^=]+)?(?:=[^=]|;)`)
	statementWord = regexp.MustCompile(`^(return|await|new|throw|else|if|for|foreach|while|switch|catch|using|lock|` +
		`yield|case|go|defer|import|from|assert|raise|not|in|and|or|print|echo|` +
		`namespace|package|with|elif|except|do|typeof)$`)
	notAName = regexp.MustCompile(`^(function|func|const|var)$`)

	// These read the lines directly within a type, where anything with a name is a member.
	method = regexp.MustCompile(`^\s*(?:[\w<>\[\],.?]+\s+)*?[#*]?(` + identifier + `)\??\s*(?:<[^()]*>)?\(`)
	field  = regexp.MustCompile(`^\s*(?:[\w<>\[\],.?*]+\s+)*?[#*]?(` + identifier + `)[?!]?\s*(?:[:=;{]|,?\s*$)`)
	// leadingName reads a field or a constant of Go, whose type comes last.
	leadingName = regexp.MustCompile(`^\s*(?:(?:var|const)\s+)?(` + identifier + `)(?:[\s,]|$)`)

	typeName = regexp.MustCompile(`^\s*(?:[\w()@]+\s+)*?(?:(?:class|interface|struct|enum|trait|record|type|module|` +
		`object|protocol|message|extension|impl(?:<[^>]*>)?(?:\s+\S+\s+for)?)\s+)+(` + identifier + `)`)
	receiver     = regexp.MustCompile(`^func\s*\((?:\w+\s+)?\*?(\w+)`)
	functionSign = regexp.MustCompile(`^[^=]*\(|=>|\b(?i:function|def|sub|procedure)\b`)
)

// declared gives the name that a line declares. It is empty if the line declares none.
func declared(line string) string {
	words := strings.Fields(line)
	if len(line) > 400 || len(words) == 0 {
		return ""
	}
	isComment := strings.HasPrefix(words[0], "*")
	if isComment || statementWord.MatchString(words[0]) {
		return ""
	}
	for _, pattern := range []*regexp.Regexp{byKeyword, byTypeAndBrackets, byBody, byValue} {
		if match := pattern.FindStringSubmatch(line); match != nil {
			name := match[len(match)-1]
			if len(name) > 2 && !statementWord.MatchString(name) && !notAName.MatchString(name) {
				return name
			}
		}
	}
	return ""
}

// kind is what a name stands for.
type kind int

const (
	aValue kind = iota
	aFunction
	aType
	// aKey is a key of a configuration file.
	aKey
)

// Declaration is a name whose meaning a change may have altered.
type Declaration struct {
	Name string

	kind kind
	// path is the file that declares it, and namespace is the package or namespace that this file names, if any.
	path, namespace string
	// owner is the type of a member, or the section of a key.
	owner string
	// private is set if no other file can see it or, in Go, no other folder.
	private bool
	// rewritten is set if the declaring line itself changed or went, and not only what is within it.
	rewritten bool
}

// declarationIn reads a line of code. Its Name is empty if the line declares nothing.
func (l language) declarationIn(line string, isMember bool) Declaration {
	const longestLine = 400
	line = line[:min(len(line), longestLine)]
	if name := captured(typeName, line); name != "" {
		return Declaration{Name: name, kind: aType}
	}
	if isMember {
		if name := captured(method, line); name != "" && !notAName.MatchString(name) {
			return Declaration{Name: name, kind: aFunction}
		}
	}
	var name string
	switch {
	case l.reach == byFolder && (isMember || !strings.HasPrefix(line, "func")):
		if isMember || strings.HasPrefix(line, "var ") || strings.HasPrefix(line, "const ") {
			name = captured(leadingName, line)
		}
	case isMember:
		name = cmp.Or(captured(field, line), declared(line))
	default:
		name = declared(line)
	}
	if name == "" || notAName.MatchString(name) || statementWord.MatchString(name) {
		return Declaration{}
	}
	if functionSign.MatchString(line) {
		return Declaration{Name: name, kind: aFunction, owner: captured(receiver, line)}
	}
	return Declaration{Name: name}
}

// captured is the first group of a pattern's match. It is empty if there is no match.
func captured(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

var wordJoint = regexp.MustCompile(`[\pL\pN][_.-]\pL|[\p{Ll}\pN]\p{Lu}|\p{Lu}{2}\p{Ll}`)

// isDistinctive reports whether a name has several words, so that a library is unlikely to have its namesake.
func isDistinctive(name string) bool {
	const shortest = 8
	return len(name) >= shortest && wordJoint.MatchString(name)
}
