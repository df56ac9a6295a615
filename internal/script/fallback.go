package script

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// powerShellPrelude makes a command fail by a program's exit code or by an error
// that stops it, as in the PowerShell task of Azure Pipelines.
const powerShellPrelude = `$ErrorActionPreference = 'Stop'
try { [Console]::OutputEncoding = New-Object Text.UTF8Encoding $false } catch {}
function __ado_say($text) { [Console]::Out.WriteLine("MARK $text") }
function __ado_vars {
	foreach ($v in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
		$value = $v.Value.Replace('%', '%25').Replace([string][char]10, '%0A').Replace([string][char]13, '%0D')
		__ado_say ('var ' + $v.Key + '=' + $value)
	}
	__ado_say vars
}
__ado_vars
`

const powerShellStep = `__ado_say begin
$global:LASTEXITCODE = 0
try {
	Invoke-Expression ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('%s'))) | Out-Default
	$__ado_code = $LASTEXITCODE
} catch { [Console]::Out.WriteLine("$_"); $__ado_code = 1 } finally { __ado_vars }
__ado_say "end $__ado_code"
if ($%t -and $__ado_code) { exit 1 }
`

func powerShell(path string) shell {
	return shell{
		name: "PowerShell", path: path,
		args: []string{
			"-NoLogo", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass",
			"-Command", "Invoke-Expression ([Console]::In.ReadToEnd())",
		},
		split: grammar{
			quotes: `"'`, escape: '`', comment: "#",
			endOperators: "|", startWords: []string{"else", "elseif", "catch", "finally"},
		}.split,
		driver: func(commands []command, mark string, stopOnFailure bool) string {
			var driver strings.Builder
			driver.WriteString(strings.ReplaceAll(powerShellPrelude, "MARK", mark))
			for _, c := range commands {
				fmt.Fprintf(&driver, powerShellStep, base64.StdEncoding.EncodeToString([]byte(c.source)), stopOnFailure)
			}
			return driver.String()
		},
	}
}

func cmdShell(path string) shell {
	return shell{
		name: "cmd", path: path, args: []string{"/d", "/c", "call"}, fileName: "commands-*.cmd",
		split: grammar{quotes: `"`, escape: '^', comment: "::"}.split, driver: cmdDriver,
	}
}

func cmdDriver(commands []command, mark string, stopOnFailure bool) string {
	vars := fmt.Sprintf("for /f \"delims=\" %%%%v in ('set') do echo %[1]s raw %%%%v\necho %[1]s vars\n", mark)
	var driver strings.Builder
	driver.WriteString("@echo off\nchcp 65001 >nul\n" + vars)
	for _, c := range commands {
		source := c.source
		switch firstWord(strings.TrimPrefix(source, "@")) {
		case "", "if", "for", "rem", "set", "echo", "call", "exit":
		default: // Without call, a batch file such as npm never returns.
			source = "call " + strings.TrimPrefix(source, "@")
		}
		// "(call )" clears the error level.
		fmt.Fprintf(&driver, "echo %[1]s begin\n(call )\n%[2]s\necho %[1]s end %%errorlevel%%\n", mark, source)
		if stopOnFailure {
			driver.WriteString("if %errorlevel% neq 0 exit /b 1\n")
		}
		driver.WriteString(vars)
	}
	return strings.ReplaceAll(driver.String(), "\n", "\r\n")
}

// grammar is as much of PowerShell or cmd as it takes to see where a command ends.
type grammar struct {
	quotes       string
	escape       byte
	comment      string
	endOperators string   // characters that continue a command at the end of a line
	startWords   []string // words that continue a command at the start of a line
}

func (g grammar) split(text string) ([]command, *Failure) {
	var commands []command
	mayEndAtComma := func(text string) bool {
		whole, inComment := g.scan(text)
		return whole && !inComment
	}
	for _, part := range splitCommas(text, mayEndAtComma) {
		open := false
		for line := range strings.SplitSeq(part, "\n") {
			trimmed := strings.TrimSpace(line)
			joins := strings.HasPrefix(trimmed, "{") || slices.Contains(g.startWords, firstWord(trimmed))
			switch {
			case open || joins && len(commands) > 0:
				commands[len(commands)-1].source += "\n" + line
			case trimmed == "" || strings.HasPrefix(trimmed, g.comment):
				continue
			default:
				commands = append(commands, command{source: trimmed})
			}
			last := &commands[len(commands)-1]
			last.text = strings.TrimSpace(last.source)
			whole, _ := g.scan(last.source)
			open = !whole
		}
	}
	return commands, nil
}

// scan reports whether text is a whole command, and whether it ends in a comment.
func (g grammar) scan(text string) (whole, inComment bool) {
	var quote, last byte
	depth := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case inComment:
			inComment = c != '\n'
			continue
		case c == g.escape && quote != '\'':
			if i++; i == len(text) {
				return false, false
			}
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case strings.HasPrefix(text[i:], g.comment) && (i == 0 || text[i-1] <= ' '):
			inComment = true
			continue
		case strings.IndexByte(g.quotes, c) >= 0:
			quote = c
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		}
		if c > ' ' {
			last = c
		}
	}
	return quote == 0 && depth <= 0 && strings.IndexByte(g.endOperators, last) < 0, inComment
}

func firstWord(text string) string {
	if end := strings.IndexAny(text, " \t\n({"); end >= 0 {
		text = text[:end]
	}
	return strings.ToLower(text)
}
