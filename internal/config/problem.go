package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Name is the name of an input, as an argument of Errorf.
type Name string

// spell gives the name as the users of a command type it. Any other name, such as a variable's, stays as it is.
func (n Name) spell(command Command) string {
	switch in, found := n.input(command); {
	case found && command == Pilot:
		return in.FileKey()
	case in.HasFlag(command):
		return "--" + in.Flag()
	}
	return string(n)
}

func (n Name) input(command Command) (Input, bool) {
	inputs := Inputs(command)
	if at := slices.IndexFunc(inputs, func(in Input) bool { return in.Name == string(n) }); at >= 0 {
		return inputs[at], true
	}
	return Input{}, false
}

// sources is an argument of Errorf that lists the variables and the flag by which an input can be set.
type sources struct {
	input    Name
	provider string
}

func (s sources) spell(command Command) string {
	in, _ := s.input.input(command)
	var ways []string
	for _, v := range in.Variables {
		if command.in(v.Commands) && v.Provider == s.provider {
			ways = append(ways, v.Name)
		}
	}
	if in.HasFlag(command) || len(ways) == 0 {
		ways = append(ways, s.input.spell(command))
	}
	return strings.Join(ways, " or ")
}

// message is a format with its arguments, as fmt takes them.
type message struct {
	format string
	args   []any
}

func (m message) spell(command Command) string {
	args := slices.Clone(m.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Name:
			args[i] = arg.spell(command)
		case sources:
			args[i] = arg.spell(command)
		case error:
			args[i] = errors.New(Spell(arg, command))
		}
	}
	return fmt.Errorf(m.format, args...).Error()
}

// Problem is an error that carries its inputs as data, so that each command can name them in its own way. Its
// Error names them as a pipeline does.
type Problem struct{ usual, terminal message }

// Errorf is fmt.Errorf for a message with Name arguments.
func Errorf(format string, args ...any) *Problem { return &Problem{usual: message{format, args}} }

// atTerminal words the problem for a terminal, where the remedy is another.
func (p *Problem) atTerminal(format string, args ...any) *Problem {
	return &Problem{p.usual, message{format, args}}
}

func (p *Problem) Error() string { return p.spell(AgentTask) }

// Unwrap lists the errors among the arguments.
func (p *Problem) Unwrap() (causes []error) {
	for _, arg := range p.usual.args {
		if cause, isError := arg.(error); isError {
			causes = append(causes, cause)
		}
	}
	return causes
}

func (p *Problem) spell(command Command) string {
	if command.in(terminal) && p.terminal.format != "" {
		return p.terminal.spell(command)
	}
	return p.usual.spell(command)
}

// Spell is an error's text, with the inputs of every Problem in it named as the users of a command type them.
func Spell(err error, command Command) string {
	var causes []error
	switch err := err.(type) { //nolint:errorlint // This walks the tree of errors, one level at a time.
	case *Problem:
		return err.spell(command)
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	// A wrapper holds its causes' texts in order, between words of its own.
	var spelled strings.Builder
	rest := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, found := strings.Cut(rest, cause.Error()); found {
			spelled.WriteString(before + Spell(cause, command))
			rest = after
		}
	}
	return spelled.String() + rest
}
