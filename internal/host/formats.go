package host

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
)

// pipeline speaks the build agent's logging commands.
type pipeline struct {
	out       io.Writer
	inRelease bool
}

func (p pipeline) command(name, data string) {
	fmt.Fprintf(p.out, "##vso[%s]%s\n", name, strings.NewReplacer("%", "%AZP25", "\r", "%0D", "\n", "%0A").Replace(data))
}

func about(subject, text string) string {
	if subject == "" {
		return text
	}
	return subject + ": " + text
}

func (p pipeline) message(level level, subject, text string) {
	text = about(subject, text)
	switch level {
	case info:
		fmt.Fprintln(p.out, text)
	case warning:
		p.command("task.logissue type=warning;", text)
	case failure:
		p.command("task.logissue type=error;", text)
	}
}

func (p pipeline) group(name string)   { fmt.Fprintln(p.out, "##[group]"+name) }
func (p pipeline) endGroup()           { fmt.Fprintln(p.out, "##[endgroup]") }
func (p pipeline) summary(path string) { p.command("task.uploadsummary", path) }

func (p pipeline) variable(name, value string) {
	p.command("task.setvariable variable="+name+";isoutput=true;", value)
}

func (p pipeline) artifact(path string) {
	if p.inRelease {
		p.command("task.uploadfile", path) // A release fails a task that uploads an artifact; this goes with its logs.
		return
	}
	p.command("artifact.upload containerfolder=adoagent;artifactname=adoagent;", path)
}

func (p pipeline) complete(result Result, text string) {
	p.command("task.complete result="+result.String()+";", text)
}

type terminal struct{ out io.Writer }

func (t terminal) message(level level, subject, text string) {
	fmt.Fprintln(t.out, [...]string{"", "warning: ", "error: "}[level]+about(subject, text))
}

func (t terminal) group(name string)              { fmt.Fprintln(t.out, "== "+name) }
func (t terminal) endGroup()                      {}
func (t terminal) variable(_, _ string)           {}
func (t terminal) summary(path string)            { fmt.Fprintln(t.out, "Summary: "+path) }
func (t terminal) artifact(path string)           { fmt.Fprintln(t.out, "Saved "+path) }
func (t terminal) complete(_ Result, text string) { fmt.Fprintln(t.out, text) }

type structured struct{ log *slog.Logger }

func (s structured) message(level level, subject, text string) {
	var attributes []slog.Attr
	if subject != "" {
		attributes = append(attributes, slog.String("subject", subject))
	}
	levels := [...]slog.Level{slog.LevelInfo, slog.LevelWarn, slog.LevelError}
	s.log.LogAttrs(context.Background(), levels[level], text, attributes...)
}

func (s structured) group(name string)              { s.log.Info(name) }
func (s structured) endGroup()                      {}
func (s structured) variable(_, _ string)           {}
func (s structured) summary(string)                 {}
func (s structured) artifact(path string)           { s.log.Info("Saved a file.", "path", path) }
func (s structured) complete(_ Result, text string) { s.log.Info(text) }
