package model

import "encoding/json"

// Step is one turn of a script.
type Step struct {
	text      string
	tool      string
	arguments string
	status    int
	hang      bool
	cutOff    bool
	do        func()
	compute   func(Turn) Step
}

// Say answers with text, which ends the run.
func Say(text string) Step { return Step{text: text} }

// CutOff answers with text that ends at the output limit. The Copilot CLI then asks for the next
// step, as the rest of it, twice at most.
func CutOff(text string) Step { return Step{text: text, cutOff: true} }

// Bash runs a shell command.
func Bash(command string) Step {
	return Tool("bash", map[string]string{"command": command, "description": "Run a command"})
}

// Create writes a new file, whose folder must exist.
func Create(path, content string) Step {
	return Tool("create", map[string]string{"path": path, "file_text": content})
}

// Edit replaces the one occurrence of a text in a file.
func Edit(path, old, replacement string) Step {
	return Tool("edit", map[string]string{"path": path, "old_str": old, "new_str": replacement})
}

// View reads a file.
func View(path string) Step { return Tool("view", map[string]string{"path": path}) }

// Tool calls any tool that takes strings, whether or not it was offered.
func Tool(name string, arguments map[string]string) Step {
	encoded, _ := json.Marshal(arguments) // strings always encode
	return Step{tool: name, arguments: string(encoded)}
}

// Fail answers with an HTTP error, on every retry too. The Copilot CLI gives up
// on a 400 at once, but takes 16 s over a 500 and 49 s over a 429.
func Fail(status int, message string) Step { return Step{status: status, text: message} }

// Hang never answers.
func Hang() Step { return Step{hang: true} }

// Do takes no turn: it runs just before the step after it is answered, and
// again if the client retries that turn.
func Do(action func()) Step { return Step{do: action} }

// Compute chooses a turn's step when the turn comes.
func Compute(choose func(Turn) Step) Step { return Step{compute: choose} }

// stepFor runs the callbacks that belong to a turn, and returns its step.
func stepFor(steps []Step, turn Turn) (Step, bool) {
	index := 0
	for _, step := range steps {
		switch {
		case step.do != nil:
			if index == turn.Index {
				step.do()
			}
		case index < turn.Index:
			index++
		case step.compute != nil:
			return step.compute(turn), true
		default:
			return step, true
		}
	}
	return Step{}, false
}
