package copilot

import (
	"regexp"
	"strings"

	"adoagent/internal/safetext"
)

const (
	// toolNames are the CLI's tools, and what models know them as from their training.
	toolNames = `(?:functions\.)?(?:bash|powershell|shell|view|create|edit|apply_patch|grep|rg|glob|task|web_fetch|` +
		`report_intent|str_replace(?:_editor)?|(?:read|write|edit|create)_file|(?:run|execute)_command)`
	nameKey      = `"(?:name|tool|tool_name|function|action|recipient_name)"\s*:\s*`
	argumentsKey = `"(?:arguments|args|parameters|params|input|tool_input|action_input)"\s*:`
)

var (
	// callMarkup is how the chat templates of the common model families open a call.
	callMarkup = regexp.MustCompile(`(?i)<(?:\w+:)?(?:tool_?calls?|tool_use|tool_code|function_calls?)>` +
		`\s*(?:[<{\[]|\w+\s*[(<{])|` +
		`<(?:\w+:)?invoke name=|<function[= ](?:name=)?[\w.]+>|\[TOOL_(?:CALLS|REQUEST)\]\s*(?:[\[{]|\w+[\[{])|` +
		`<[|｜](?:tool[_▁]call|python_tag)[^>]*>\S|\bto=functions\.\w|<` + toolNames + `>\s*<(?:command|path|pattern)>`)
	namesTool    = regexp.MustCompile(nameKey + `"` + toolNames + `"`)
	hasArguments = regexp.MustCompile(argumentsKey + `\s*"?(?:\{|\*\*\*)`)
	mentionsTool = regexp.MustCompile(`\b` + toolNames + `\b`)
	// bareCall is an answer that starts as a call, of whatever name.
	bareCall = regexp.MustCompile(`^\[?\s*\{\s*(?:"type"\s*:\s*"\w+",\s*)?` + nameKey + `"[\w.-]+",\s*` +
		argumentsKey + `\s*"?\{`)
	announces = regexp.MustCompile(`(?i)\b(?:I['’]ll|I will|let me|let['’]s)\b[^\n]*\s*$`)
)

// isToolCall reports whether an answer is a tool call that the model wrote as text, so that nothing ran.
// A call in a code block with an explanation on both sides is an example.
func isToolCall(answer string) bool {
	if bareCall.MatchString(answer) || callMarkup.MatchString(safetext.Unquoted(answer)) ||
		isJSONCall(safetext.WithoutCode(answer)) {
		return true
	}
	sections := safetext.Sections(strings.TrimSpace(answer))
	for i, section := range sections {
		code := section.Text
		if !section.Fenced || !isJSONCall(code) && !isMarkupCall(code) {
			continue
		}
		if i == 0 || i == len(sections)-1 || announces.MatchString(sections[i-1].Text) {
			return true
		}
	}
	return false
}

func isJSONCall(text string) bool {
	return namesTool.MatchString(text) && hasArguments.MatchString(text)
}

// isMarkupCall takes a code block with its fences.
func isMarkupCall(block string) bool {
	_, code, _ := strings.Cut(block, "\n")
	at := callMarkup.FindStringIndex(strings.TrimSpace(code))
	return at != nil && at[0] == 0 && mentionsTool.MatchString(code)
}
