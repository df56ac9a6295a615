package agent

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A task's results.
const (
	Succeeded           = "Succeeded"
	SucceededWithIssues = "SucceededWithIssues"
	Failed              = "Failed"
)

// Outcome is what the agent made of a task.
type Outcome struct {
	Result      string
	Message     string // of task.complete
	ExitCode    int    // -1 after a signal
	Warnings    []string
	Errors      []string
	Variables   map[string]string // every variable set
	Outputs     map[string]string // those with isoutput=true
	Secrets     []string
	Summary     string // the uploaded summaries' text
	Attachments []Attachment
	Commands    []Command
	Log         string // both streams, unmasked
	Duration    time.Duration
}

// Attachment is a file handed to the build, read when the task ended.
type Attachment struct {
	Command string // such as artifact.upload or task.addattachment
	Name    string // the artifact's or attachment's name, if it has one
	Path    string
	Content string
}

// Command is a logging command. Its name and property keys are in lower case.
type Command struct {
	Name       string
	Properties map[string]string
	Data       string
}

// parseCommand finds a command anywhere in a line.
func parseCommand(line string) (Command, bool) {
	_, rest, opened := strings.Cut(line, "##vso[")
	head, data, closed := strings.Cut(rest, "]")
	name, properties, _ := strings.Cut(head, " ")
	if !opened || !closed || strings.Count(name, ".") != 1 {
		return Command{}, false
	}
	unescape := strings.NewReplacer("%3B", ";", "%0D", "\r", "%0A", "\n", "%5D", "]", "%AZP25", "%").Replace
	command := Command{strings.ToLower(name), map[string]string{}, unescape(data)}
	for pair := range strings.SplitSeq(properties, ";") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			command.Properties[strings.ToLower(strings.TrimSpace(key))] = unescape(value)
		}
	}
	return command, true
}

func (o *Outcome) readLine(line string) {
	c, ok := parseCommand(line)
	if !ok {
		if strings.Contains(line, "##vso") {
			o.Warnings = append(o.Warnings,
				fmt.Sprintf("'%s' contains logging command keyword '##vso', but it's not a legal command.", line))
		}
		return
	}
	o.Commands = append(o.Commands, c)
	switch c.Name {
	case "task.logissue", "task.issue":
		o.logIssue(c)
	case "task.complete":
		o.Message = c.Data
		o.mergeResult(c.Properties["result"])
	case "task.setsecret":
		o.Secrets = append(o.Secrets, c.Data)
	case "task.setvariable":
		o.setVariable(c)
	case "task.uploadsummary", "task.uploadfile", "task.addattachment", "artifact.upload", "build.uploadlog":
		if _, err := os.Stat(c.Data); err != nil {
			o.reject(c, err.Error())
		} else if c.Name == "artifact.upload" && c.Properties["artifactname"] == "" {
			o.reject(c, "artifactname is required")
		} else if c.Name == "task.addattachment" && (c.Properties["type"] == "" || c.Properties["name"] == "") {
			o.reject(c, "type and name are required")
		} else {
			o.Attachments = append(o.Attachments,
				Attachment{Command: c.Name, Name: c.Properties["artifactname"] + c.Properties["name"], Path: c.Data})
		}
	}
}

func (o *Outcome) logIssue(c Command) {
	switch strings.ToLower(c.Properties["type"]) {
	case "warning":
		o.Warnings = append(o.Warnings, c.Data)
	case "error":
		o.Errors = append(o.Errors, c.Data)
	default:
		o.reject(c, "type must be warning or error")
	}
}

func (o *Outcome) setVariable(c Command) {
	name, secret := c.Properties["variable"], strings.EqualFold(c.Properties["issecret"], "true")
	if name == "" || secret && strings.Contains(c.Data, "\n") {
		o.reject(c, "a variable needs a name, and a secret must be one line")
		return
	}
	o.Variables[name] = c.Data
	if secret {
		o.Secrets = append(o.Secrets, c.Data)
	}
	if strings.EqualFold(c.Properties["isoutput"], "true") {
		o.Outputs[name] = c.Data
	}
}

// reject fails the task, as a command that the agent cannot carry out does.
func (o *Outcome) reject(c Command, reason string) {
	o.Errors = append(o.Errors, "Unable to process command '"+c.Name+"': "+reason)
	o.Result = Failed
}

// mergeResult keeps the worse result.
func (o *Outcome) mergeResult(result string) {
	order := []string{Succeeded, SucceededWithIssues, Failed}
	rank := slices.IndexFunc(order, func(known string) bool { return strings.EqualFold(known, result) })
	if rank < 0 {
		o.reject(Command{Name: "task.complete"}, fmt.Sprintf("%q is no result", result))
		return
	}
	o.Result = order[max(rank, slices.Index(order, o.Result))]
}

// finish reads the uploads only now, since the agent uploads in the background
// and a file deleted early is lost.
func (o *Outcome) finish(exitCode int) {
	o.ExitCode = exitCode
	o.mergeResult(Succeeded)
	if exitCode != 0 {
		o.Result = Failed
	}
	uploads := o.Attachments
	o.Attachments = nil
	for _, upload := range uploads {
		data, err := os.ReadFile(upload.Path)
		switch upload.Content = string(data); {
		case err != nil:
			o.reject(Command{Name: upload.Command}, err.Error())
		case upload.Command == "task.uploadsummary":
			o.Summary += upload.Content
		default:
			o.Attachments = append(o.Attachments, upload)
		}
	}
}
