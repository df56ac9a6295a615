package script

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// bashPrelude keeps to bash 3.2, which macOS has. Output and progress share one
// pipe (18), which keeps their order. Variables have their own (19), where a
// background server cannot write into the middle of a long value.
const bashPrelude = `exec 19>&1 18>&2 1>&2
set -o pipefail
__ado_vars() {
	local __ado_name __ado_value
	builtin compgen -e | while IFS= builtin read -r __ado_name; do
		[[ $__ado_name == __ado_* ]] && continue
		__ado_value=${!__ado_name-}
		__ado_value=${__ado_value//\%/%25}
		__ado_value=${__ado_value//$'\n'/%0A}
		builtin printf 'MARK var %s=%s\n' "$__ado_name" "${__ado_value//$'\r'/%0D}"
	done
	builtin printf 'MARK vars\n'
} >&19
__ado_end() {
	local __ado_code=$3
	if [[ $2 == true && $3 == 141 && ${!#} == 0 ]]; then __ado_code=0; fi
	__ado_vars
	builtin printf 'MARK end %s\n' "$__ado_code" >&18
	if [[ $1 == true && $__ado_code != 0 ]]; then builtin exit "$__ado_code"; fi
}
trap '{ __ado_vars; } 2>/dev/null' EXIT
__ado_vars
`

// bashStep runs a command in braces rather than with eval, so that set -e means
// what it does in a script. The redirections keep our own lines out of set -x.
// A pipeline whose last command stops reading early (yes | head -1, code 141) has not failed.
const bashStep = `{ builtin printf '%s begin\n' >&18; } 2>/dev/null
{ %s

} </dev/null
{ __ado_end %t %t "$?" "${PIPESTATUS[@]}"; } 2>/dev/null
`

func bash(path string) shell {
	return shell{
		name: "bash", path: path, args: []string{"--noprofile", "--norc", "-s"}, split: splitBash, driver: bashDriver,
	}
}

func bashDriver(commands []command, mark string, stopOnFailure bool) string {
	var driver strings.Builder
	driver.WriteString(strings.ReplaceAll(bashPrelude, "MARK", mark))
	for _, c := range commands {
		fmt.Fprintf(&driver, bashStep, mark, c.source, stopOnFailure, c.pipeline)
	}
	return driver.String()
}

func parseBash(text string) (*syntax.File, error) {
	parser := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true))
	return parser.Parse(strings.NewReader(text), "")
}

func splitBash(text string) ([]command, *Failure) {
	var commands []command
	for _, part := range splitCommas(text, isWholeBash) {
		file, err := parseBash(part)
		if err != nil {
			return nil, syntaxFailure(part, err)
		}
		commands = append(commands, bashCommands(part, file.Stmts)...)
	}
	return commands, nil
}

// bashCommands makes one command of statements that share a line.
func bashCommands(text string, statements []*syntax.Stmt) []command {
	var commands []command
	for len(statements) > 0 {
		n := 1
		for n < len(statements) && !startsLine(text, statements[n]) {
			n++
		}
		start, next := statements[0].Pos().Offset(), uint(len(text))
		if n < len(statements) {
			next = statements[n].Pos().Offset()
		}
		binary, _ := statements[0].Cmd.(*syntax.BinaryCmd)
		commands = append(commands, command{
			text:     strings.TrimSpace(text[start:min(statements[n-1].End().Offset(), next)]),
			source:   text[start:next],
			pipeline: n == 1 && binary != nil && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll),
		})
		statements = statements[n:]
	}
	return commands
}

func startsLine(text string, statement *syntax.Stmt) bool {
	return strings.HasSuffix(strings.TrimRight(text[:statement.Pos().Offset()], " \t"), "\n")
}

// isWholeBash reports whether a comma after this text is outside every quote, bracket, escape and comment.
func isWholeBash(text string) bool {
	if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 {
		return false
	}
	file, err := parseBash(text)
	if err != nil {
		return false
	}
	whole := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if _, comment := node.(*syntax.Comment); comment {
			whole = false
		}
		return whole
	})
	return whole
}

func syntaxFailure(text string, err error) *Failure {
	description := "syntax error at " + err.Error()
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		lines := strings.Split(text, "\n")
		number := min(max(int(parseErr.Pos.Line()), 1), len(lines))
		line := strings.TrimSpace(lines[number-1])
		description = fmt.Sprintf("%s (syntax error on line %d: %s)", line, number, parseErr.Text)
	}
	return &Failure{Command: description, ExitCode: 2}
}

// splitCommas cuts a one-line text at each ", " that follows a whole command.
func splitCommas(text string, isWhole func(string) bool) []string {
	line := strings.TrimSpace(text)
	if strings.Contains(line, "\n") {
		return []string{text}
	}
	var parts []string
	start := 0
	for i := range len(line) {
		if strings.HasPrefix(line[i:], ", ") && isWhole(line[start:i]) {
			parts = append(parts, line[start:i])
			start = i + len(", ")
		}
	}
	return append(parts, line[start:])
}
