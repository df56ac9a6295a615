package changeset

import (
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/diff"
)

var (
	// notAScope matches the labels and directives that stand further left than the code around them.
	notAScope     = regexp.MustCompile(`^(\w+:$|#\s*(if|el|end|region|pragma))`)
	valueGroup    = regexp.MustCompile(`^(const|var) \($`)
	namespaceName = regexp.MustCompile(`^\w+\s+([\w.]+)`)
	privateWord   = regexp.MustCompile(`^\s*(\w+\s+)*private\s`)
	ownField      = regexp.MustCompile(`^\s*(?:self|this)\.(` + identifier + `)\s*(?::[^=]+)?=[^=]`)
	constructor   = regexp.MustCompile(`^(__init__|constructor|initialize|__construct)$`)
)

// outline knows which lines of one version of a file enclose which, judged by their indentation.
type outline struct {
	language        language
	path, namespace string
	// code holds the lines without their comments and strings.
	code []string
	// parent is the index of the line that encloses each, or -1. last is that of the last line that each encloses.
	parent, last []int
	scopes       map[int]scope
}

// scope is the declaration that a line belongs to. What a function declares is its own, and so belongs to it.
type scope struct {
	Declaration
	// start is the index of the declaring line.
	start int
}

func newOutline(l language, path string, lines []diff.Line) *outline {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text + "\n")
	}
	code := l.code(text.String())
	o := &outline{language: l, path: path, code: diff.Split(code), scopes: map[int]scope{}}
	o.namespace = l.namespaceIn(code)
	o.parent, o.last = make([]int, len(o.code)), make([]int, len(o.code))
	var open []int
	for i, line := range o.code {
		text, depth := strings.TrimSpace(line), indentation(line)
		opensScope := text != "" && (l.lineComment != "//" || !notAScope.MatchString(text))
		// A line that starts with a bracket goes on with the one above it at the same depth.
		if opensScope && (strings.IndexByte("{})]>", text[0]) >= 0 || text == "end") {
			depth++
		}
		for opensScope && len(open) > 0 && indentation(o.code[open[len(open)-1]]) >= depth {
			open = open[:len(open)-1]
		}
		o.parent[i], o.last[i] = -1, i
		if len(open) > 0 {
			o.parent[i] = open[len(open)-1]
		}
		if opensScope && depth == indentation(line) {
			open = append(open, i)
		}
	}
	for i, line := range slices.Backward(o.code) {
		if parent := o.parent[i]; parent >= 0 && strings.TrimSpace(line) != "" {
			o.last[parent] = max(o.last[parent], o.last[i])
		}
	}
	return o
}

func (l language) namespaceIn(code string) string {
	if l.reach != byNamespace && l.reach != byFolder {
		return ""
	}
	for line := range strings.Lines(code) {
		if strings.HasPrefix(line, "package ") || strings.HasPrefix(line, "namespace ") {
			return strings.Clone(captured(namespaceName, line))
		}
	}
	return ""
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// scopeOf has no Name for a line that is in no declaration.
func (o *outline) scopeOf(index int) scope {
	if index < 0 {
		return scope{}
	}
	found, isKnown := o.scopes[index]
	if isKnown {
		return found
	}
	parent := o.parent[index]
	found = o.scopeOf(parent)
	if found.Name == "" || found.kind == aType {
		isMember := parent >= 0 && (found.Name != "" && found.start == parent || valueGroup.MatchString(o.code[parent]))
		if own := o.language.declarationIn(o.code[index], isMember); own.Name != "" {
			if own.owner == "" && own.kind != aType {
				own.owner = found.Name
			}
			own.path, own.namespace, own.private = o.path, o.namespace, privateWord.MatchString(o.code[index])
			own.private = own.private || strings.Contains(o.code[index], "#"+own.Name)
			if o.language.reach == byFolder {
				own.private = own.Name[:1] == strings.ToLower(own.Name[:1])
			}
			found = scope{own, index}
		}
	}
	o.scopes[index] = found
	return found
}

// saysSomething is false for a line that has only a comment or brackets.
func (o *outline) saysSomething(index int) bool {
	return strings.Trim(o.code[index], " \t{}()[];,") != ""
}

// touchedBy lists the declarations whose meaning may depend on a line that was added or removed.
func (o *outline) touchedBy(index int, op diff.Op, isNew func(index int) bool) []Declaration {
	in := o.scopeOf(index)
	if in.Name == "" || !o.saysSomething(index) {
		return nil
	}
	if isNew(in.start) {
		// Nothing uses a new name yet, but a new field or case concerns those who use its type.
		if in.kind == aValue && in.owner != "" && !in.private {
			return []Declaration{o.scopeOf(o.parent[in.start]).Declaration}
		}
		return nil
	}
	if in.kind == aType && in.start != index {
		return nil // The line is an annotation, or the like.
	}
	touched := in.Declaration
	touched.rewritten = o.isInHeading(index, in.start)
	if constructor.MatchString(touched.Name) || touched.Name == touched.owner {
		touched.Name, touched.owner = touched.owner, ""
	}
	if name := captured(ownField, o.code[index]); name != "" && op == diff.Removed {
		assigned := Declaration{Name: name, path: o.path, namespace: o.namespace, owner: in.owner}
		return []Declaration{touched, assigned}
	}
	return []Declaration{touched}
}

// isInHeading reports whether a line is a declaration's first, or one of its parameters.
func (o *outline) isInHeading(index, start int) bool {
	const longestHeading = 20
	depth := 0
	for i := start; i < min(index, start+longestHeading); i++ {
		if depth += strings.Count(o.code[i], "(") - strings.Count(o.code[i], ")"); depth <= 0 {
			return false
		}
	}
	return index < start+longestHeading
}
