package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// Outside quotes, bash drops a backslash before a letter, so nobody who writes for bash puts one there.
	backslashPath = regexp.MustCompile(`[\w.:*]\\(\w|\.\.)`)
	powerShellish = regexp.MustCompile(`(?i)\$env:|\.ps1\b`)
	cmdVariable   = regexp.MustCompile(`%[A-Za-z_]\w{2,}%`)
	// windowsSwitch has the part up to its value as its group, as in /p:Configuration=Release.
	windowsSwitch = regexp.MustCompile(`(?:^|\s)["']?(/[A-Za-z?][\w?+-]*(?:[:=]|\b))(/?)`)
)

// isForPowerShell reports whether bash would mangle a text, because it has a Windows path, calls a .ps1 or reads $env:.
func isForPowerShell(text string) (found bool) {
	file, err := parseBash(text)
	if err != nil {
		return backslashPath.MatchString(text) || powerShellish.MatchString(text)
	}
	hasPath := func(part syntax.WordPart) bool {
		bare, isBare := part.(*syntax.Lit)
		return isBare && backslashPath.MatchString(bare.Value)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			for i, word := range node.Args {
				isScript := i == 0 && strings.HasSuffix(strings.ToLower(strings.TrimSuffix(word.Lit(), ",")), ".ps1")
				found = found || isScript || slices.ContainsFunc(word.Parts, hasPath)
			}
		case *syntax.ParamExp:
			found = found || strings.HasPrefix(strings.ToLower(text[node.Pos().Offset():]), "$env:")
		}
		return !found
	})
	return found
}

// switchesIn lists the starts of arguments such as /nologo, which Git's bash would turn into paths.
func switchesIn(text string) (switches []string) {
	folders := []string{"/tmp", "/usr", "/bin", "/etc", "/dev"}
	for _, match := range windowsSwitch.FindAllStringSubmatch(text, -1) {
		isPath := match[2] != "" && !strings.ContainsAny(match[1], ":=") || slices.Contains(folders, match[1])
		if !isPath && !slices.Contains(switches, match[1]) {
			switches = append(switches, match[1])
		}
	}
	return switches
}

// note names the shell for the log.
func (sh shell) note(text, system string) string {
	note := fmt.Sprintf("Running in %s (%s).", sh.name, sh.path)
	if variable := cmdVariable.FindString(text); variable != "" && system == windows && sh.name != "cmd" {
		note += fmt.Sprintf(" It does not expand %s: for that, set shell: cmd.", variable)
	}
	return note
}
