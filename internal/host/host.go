// Package host is where a run reports: a build agent, a terminal, or a service's log.
package host

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"adoagent/internal/config"
	"adoagent/internal/safetext"
)

// Result is how a run ended. A greater value is worse.
type Result int

// The results that a build agent knows.
const (
	Succeeded Result = iota
	SucceededWithIssues
	Failed
)

func (r Result) String() string {
	return [...]string{"Succeeded", "SucceededWithIssues", "Failed"}[r]
}

type level int

const (
	info level = iota
	warning
	failure
)

// format writes text that is already masked and harmless.
type format interface {
	message(level level, subject, text string)
	group(name string)
	endGroup()
	variable(name, value string)
	summary(path string)
	artifact(path string)
	complete(result Result, text string)
}

// Host masks and cleans everything that it is given. It is safe for concurrent use.
type Host struct {
	Secrets *safetext.Secrets
	// Command decides how an error names an input: as in a pipeline, as a flag, or as a key.
	Command config.Command

	mu      *sync.Mutex
	format  format
	subject string
	// filesDir is the parent of what is attached; an agent uploads that after the task has ended.
	filesDir string
}

// Pipeline reports to a build agent.
func Pipeline(out io.Writer, build Build) *Host {
	return newHost(pipeline{out, build.InRelease}, build.TempDir)
}

// Terminal reports to a person.
func Terminal(out io.Writer) *Host { return newHost(terminal{out}, "") }

// JSON writes one JSON object a line.
func JSON(out io.Writer) *Host {
	return newHost(structured{slog.New(slog.NewJSONHandler(out, nil))}, "")
}

// For marks every line with a subject, for work that runs beside other work.
func (h *Host) For(subject string) *Host {
	marked := *h
	marked.subject = subject
	return &marked
}

func newHost(f format, tempDir string) *Host {
	return &Host{Secrets: new(safetext.Secrets), mu: new(sync.Mutex), format: f, filesDir: cmp.Or(tempDir, os.TempDir())}
}

func (h *Host) clean(text string) string { return safetext.Log(h.Secrets.Clean(text)) }

func (h *Host) write(do func(format)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do(h.format)
}

func (h *Host) log(level level, text string) {
	text = h.clean(text)
	h.write(func(f format) { f.message(level, h.subject, text) })
}

// Print logs text without formatting it.
func (h *Host) Print(text string) { h.log(info, text) }

// Infof logs progress.
func (h *Host) Infof(format string, args ...any) { h.log(info, fmt.Sprintf(format, args...)) }

// Describe is the text of an error, as this command spells it.
func (h *Host) Describe(err error) string { return config.Spell(err, h.Command) }

// Warn logs a problem that the run lives with.
func (h *Host) Warn(err error) { h.log(warning, h.Describe(err)) }

// Error logs a problem that fails the run.
func (h *Host) Error(err error) { h.log(failure, h.Describe(err)) }

// Group gathers the lines that follow under a heading, until end is called.
func (h *Host) Group(name string) (end func()) {
	if h.subject != "" {
		h.Print(name + ":") // Groups cannot interleave.
		return func() {}
	}
	name = safetext.Line(h.clean(name), 200)
	h.write(func(f format) { f.group(name) })
	return func() { h.write(format.endGroup) }
}

// Skip logs that a stage has nothing to do.
func (h *Host) Skip(stage, reason string) { h.Infof("%s: skipped, %s.", stage, reason) }

// Output sets an output variable.
func (h *Host) Output(name, value string) {
	value = h.clean(value)
	h.write(func(f format) { f.variable(name, value) })
}

// Summary adds a Markdown page to the build.
func (h *Host) Summary(markdown string) error {
	path, err := h.save("adoagent.md", h.Secrets.Clean(markdown))
	if err == nil {
		h.write(func(f format) { f.summary(path) })
	}
	return err
}

// Attach keeps a file with the build. The content is kept byte for byte.
func (h *Host) Attach(name, content string) error {
	path, err := h.save(name, content)
	if err == nil {
		h.write(func(f format) { f.artifact(path) })
	}
	return err
}

// save writes a file that outlives the task, and returns its path.
func (h *Host) save(name, content string) (string, error) {
	dir, err := os.MkdirTemp(h.filesDir, "adoagent-files-")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("save %s: %w; check the temporary folder", name, err)
	}
	return filepath.Join(dir, name), nil
}

// Complete reports the result.
func (h *Host) Complete(result Result, text string) {
	text = strings.TrimSpace(h.clean(text))
	h.write(func(f format) { f.complete(result, text) })
}
