package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"adoagent/internal/azdo"
	"adoagent/internal/safetext"
)

const (
	maxOutcome     = 1 << 20
	maxSubject     = 100
	maxThreadReply = 2_000
)

// Status is how the model says that a request ended.
type Status string

// Only Done can have a commit.
const (
	Done     Status = ""
	Question Status = "question"
	Cannot   Status = "cannot"
	// NotAddressed is for a comment that only speaks of AI.
	NotAddressed Status = "notAddressed"
	// wantsMerge never ends a request: the target is merged, and the model is asked again.
	wantsMerge Status = "merge"
)

// Outcome is what the model wants done beside its commit, after it has been checked.
type Outcome struct {
	Status Status
	// Subject sums the change up in a line.
	Subject string
	// Description is for the pull request.
	Description string
	Threads     []ThreadReply
}

// ThreadReply is what to say in another thread than the request's.
type ThreadReply struct {
	ID    int
	Reply string
	Done  bool
	// Seen is the last comment that the thread had in the briefing.
	Seen int
}

// outcomeFile is where the model may write its outcome, in a folder of its own.
type outcomeFile struct{ dir string }

func (f outcomeFile) path() string { return filepath.Join(f.dir, "outcome.json") }

// take reads the file and empties its folder, since the CLI's tool that creates files overwrites none. It is nil if
// the model wrote none.
func (f outcomeFile) take() (content []byte, err error) {
	defer func() { err = errors.Join(err, os.RemoveAll(f.dir), os.Mkdir(f.dir, 0o700)) }()
	switch info, err := os.Lstat(f.path()); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxOutcome:
		return nil, fmt.Errorf("it must be a plain file of at most %d MiB", maxOutcome>>20)
	}
	return os.ReadFile(f.path())
}

// parseOutcome checks an outcome against its request. What the request gives no right to is left out.
func parseOutcome(content []byte, request Request, secrets *safetext.Secrets) (outcome Outcome, err error) {
	// Windows PowerShell writes UTF-16.
	content, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	if err != nil || len(bytes.TrimSpace(content)) == 0 {
		return outcome, err
	}
	var written struct {
		Status, Subject, Description string
		Threads                      []struct {
			ID    json.Number
			Reply string
			Done  bool
		}
	}
	if err := json.Unmarshal(content, &written); err != nil {
		return outcome, fmt.Errorf("it is not JSON of the given form (%w)", err)
	}
	if outcome.Status, err = parseStatus(written.Status, request); err != nil || outcome.Status != Done {
		return outcome, err
	}
	clean := func(text string, limit int) string {
		return safetext.Truncate(strings.TrimSpace(secrets.Clean(text)), limit)
	}
	outcome.Subject = safetext.Line(secrets.Clean(written.Subject), maxSubject)
	if request.actsOnPullRequest() || request.OpensPullRequest {
		outcome.Description = clean(written.Description, azdo.MaxDescription)
	}
	if !request.actsOnPullRequest() {
		return outcome, nil
	}
	for _, thread := range written.Threads {
		id, _ := strconv.Atoi(thread.ID.String())
		seen, wasBriefed := request.briefed[id]
		isRepeated := slices.ContainsFunc(outcome.Threads, func(other ThreadReply) bool { return other.ID == id })
		if reply := clean(thread.Reply, maxThreadReply); wasBriefed && !isRepeated && reply != "" {
			outcome.Threads = append(outcome.Threads, ThreadReply{id, reply, thread.Done, seen})
		} else if wasBriefed && !isRepeated {
			return outcome, fmt.Errorf("thread %d has no reply", id)
		}
	}
	return outcome, nil
}

func parseStatus(text string, request Request) (Status, error) {
	switch status := Status(strings.ToLower(strings.TrimSpace(text))); {
	case status == "done", status == Done:
		return Done, nil
	case status == Question, status == Cannot, status == wantsMerge && request.mayMerge:
		return status, nil
	case request.Doubtful && strings.EqualFold(string(status), string(NotAddressed)):
		return NotAddressed, nil
	}
	return Done, fmt.Errorf("its status is %q, and must be done, question or cannot", safetext.Line(text, 40))
}
