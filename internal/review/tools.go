package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/llm"
	"adoagent/internal/safetext"
)

// The bounds of the tools, for one request.
const (
	maxToolRounds = 6
	maxToolCalls  = 24
	maxReadLines  = 300
	maxMatches    = 40
	maxToolResult = 20_000
)

const (
	readFileParameters = `{"type":"object","additionalProperties":false,"required":["path","startLine"],` +
		`"properties":{"path":{"type":"string"},"startLine":{"type":"integer"}}}`
	searchParameters = `{"type":"object","additionalProperties":false,"required":["text"],` +
		`"properties":{"text":{"type":"string"}}}`
)

// tools let the model read and search the head commit.
type tools struct {
	// repository is nil when repositoryContext is off. The model then gets no tools.
	repository *changeset.Repository
	secrets    *safetext.Secrets
	onProgress func(string)
	// promptSize is the number of bytes that a prompt and the tools' results may take together.
	promptSize int
}

// addTo offers the tools in a request. Their results must fit in the room that its prompt leaves.
func (t tools) addTo(request llm.Request) llm.Request {
	if t.repository == nil {
		return request
	}
	limits := &toolLimits{secrets: t.secrets}
	limits.room.Store(int64(t.promptSize - len(request.System) - len(request.Prompt)))
	request.MaxToolRounds = maxToolRounds
	request.Tools = []llm.Tool{{
		Name:        "read_file",
		Description: "Read up to 300 lines of a file of the repository, as the pull request has it.",
		Parameters:  json.RawMessage(readFileParameters),
		Run:         limits.apply(t.readFile),
	}, {
		Name:        "search",
		Description: "List the lines and paths of the repository that contain a text, exactly.",
		Parameters:  json.RawMessage(searchParameters),
		Run:         limits.apply(t.search),
	}}
	return request
}

func (t tools) readFile(ctx context.Context, arguments object) (string, error) {
	name := changeset.CleanPath(arguments.text("path"))
	t.onProgress("The model reads " + name + ".")
	first := max(1, append(arguments.numbers("startline"), 1)[0])
	lines, total, err := t.repository.Read(ctx, name, first, first+maxReadLines-1)
	if errors.Is(err, changeset.ErrNotReadable) {
		return "There is no such file, or it is closed to you.", nil
	}
	return fmt.Sprintf("%s has %d lines.\n%s", name, total, diff.Format(lines)), err
}

func (t tools) search(ctx context.Context, arguments object) (string, error) {
	wanted := arguments.text("text", "query", "pattern")
	if len(wanted) < 2 {
		return "Give a text of at least two characters.", nil
	}
	t.onProgress(fmt.Sprintf("The model searches for %q.", safetext.Head(wanted, 100)))
	matches, complete, err := t.repository.Search(ctx, wanted, maxMatches, t.secrets)
	var lines []string
	for _, match := range matches {
		if match.Line == 0 {
			lines = append(lines, match.Path)
		} else {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", match.Path, match.Line, match.Text))
		}
	}
	if !complete {
		lines = append(lines, "There may be more.")
	} else if len(matches) == 0 {
		lines = append(lines, "Nothing was found.")
	}
	return strings.Join(lines, "\n"), err
}

// toolLimits counts the calls that one request has made, and the bytes that are left for their results.
type toolLimits struct {
	secrets     *safetext.Secrets
	calls, room atomic.Int64
}

type toolFunc func(ctx context.Context, arguments object) (string, error)

// apply keeps a tool within the limits, and masks the secrets in its results.
func (l *toolLimits) apply(tool toolFunc) func(context.Context, json.RawMessage) string {
	return func(ctx context.Context, raw json.RawMessage) string {
		if l.calls.Add(1) > maxToolCalls || l.room.Load() <= 0 {
			return "No more can be read. Answer with what you have."
		}
		arguments, _ := readObject(raw)
		text, err := tool(ctx, arguments)
		if err != nil {
			text = "That failed: " + err.Error()
		}
		text = safetext.Head(l.secrets.Mask(text), max(0, min(maxToolResult, int(l.room.Load()))))
		l.room.Add(-int64(len(text)))
		return text
	}
}
