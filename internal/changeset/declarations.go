package changeset

import (
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/diff"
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
		`yield|case|go|defer|import|from|assert|raise|not|in|and|or|print|echo)$`)
	// commonName matches the names that so many files declare that their uses tell nothing.
	commonName = regexp.MustCompile(`^(main|init|__init__|constructor|function|func)$`)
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
			if len(name) > 2 && !statementWord.MatchString(name) && !commonName.MatchString(name) {
				return name
			}
		}
	}
	return ""
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// altered names the declarations of the old file that a comparison touches: first those whose own
// line changed or went, then those with a change inside.
func altered(lines []diff.Line) []string {
	const maxNames = 20
	var own, enclosing []string
	// outer holds the old file's lines that enclose the current one, judged by indentation, the outermost first.
	var outer []diff.Line
	looked := map[int]bool{}
	for _, line := range lines {
		if text := strings.TrimSpace(line.Text); text == "" || text == "{" || len(own) > maxNames {
			continue
		}
		depth := len(outer)
		for depth > 0 && indentation(outer[depth-1].Text) >= indentation(line.Text) {
			depth--
		}
		if line.Op == diff.Removed {
			if name := declared(line.Text); name != "" {
				own = append(own, name)
			}
		}
		for i := depth - 1; i >= 0 && diff.Changed(line) && !looked[outer[i].Old]; i-- {
			looked[outer[i].Old] = true
			if name := declared(outer[i].Text); name != "" {
				enclosing = append(enclosing, name)
				break
			}
		}
		if line.Op != diff.Added {
			outer = append(outer[:depth], line)
		}
	}
	var names []string
	for _, name := range append(own, enclosing...) {
		if len(names) < maxNames && !slices.Contains(names, name) {
			names = append(names, strings.Clone(name))
		}
	}
	return names
}
