package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"adoagent/internal/diff"
	"adoagent/internal/llm"
	"adoagent/internal/safetext"
)

const (
	evidenceLines  = 20
	maxCandidates  = 40
	verifiedSchema = `{"type":"object","additionalProperties":false,"required":["confirmed"],"properties":{"confirmed":{"type":"array","items":{"type":"integer"}}}}`
)

// Code is a finding's lines with some around them, or for a whole file the start of its diff.
func (c *Change) Code(ctx context.Context, f Finding, around int) []diff.Line {
	file := c.byPath[f.Place.Path]
	if file == nil || file.Skipped {
		return nil
	} else if f.Place.Line == 0 {
		return file.Lines[:min(len(file.Lines), 2*around)]
	}
	return diff.Around(c.allLines(ctx, file), around, func(line diff.Line) bool {
		number, onSide := line.New, line.Op != diff.Removed
		if f.Place.Left {
			number, onSide = line.Old, line.Op != diff.Added
		}
		return onSide && f.Place.Line <= number && number < f.Place.Line+f.Place.Lines
	})
}

// verify drops the findings that the model does not confirm. Those of a request that fails are kept.
func (s *session) verify(ctx context.Context, findings []Finding) ([]Finding, error) {
	s.OnProgress(fmt.Sprintf("Verifying %d finding(s).", len(findings)))
	system := verifyPrompt + s.teamRules()
	if role := s.customRole(); role != "" {
		system += "\nThe reviewer was told:\n" + role + "\n"
	}
	intent := s.intent()
	room := max(1, s.budget()-len(system)-len(intent)-s.contextRoom())
	candidates := make([]string, len(findings))
	for i, f := range findings {
		text := fmt.Sprintf("%s:%d, %s: %s\n%s\n", oneLine(f.File), f.Place.Line, f.Severity, f.Title, f.Body)
		candidates[i] = within(text+diff.Format(s.change.Code(ctx, f, evidenceLines)), room/2)
	}
	dropped, errs := make([]bool, len(findings)), make([]error, len(findings))
	var requests errgroup.Group
	requests.SetLimit(concurrentRequests)
	for start := 0; start < len(findings); {
		end, used := start+1, len(candidates[start])
		for ; end < len(findings) && end-start < maxCandidates && used+len(candidates[end]) < room*9/10; end++ {
			used += len(candidates[end])
		}
		from := start
		requests.Go(func() error {
			errs[from] = s.confirm(ctx, system, intent, candidates[from:end], dropped[from:end])
			return nil
		})
		start = end
	}
	_ = requests.Wait() // The errors are in errs.
	var kept []Finding
	for i, f := range findings {
		if !dropped[i] {
			kept = append(kept, f)
		}
	}
	return kept, Distinct(errs)
}

func (s *session) confirm(ctx context.Context, system, intent string, candidates []string, dropped []bool) error {
	var prompt strings.Builder
	for i, candidate := range candidates {
		prompt.WriteString(safetext.Tagged(fmt.Sprintf("candidate number=\"%d\"", i), candidate))
	}
	request := llm.Request{System: system, Prompt: intent + prompt.String(), Schema: &llm.Schema{Name: "verification", JSON: json.RawMessage(verifiedSchema)}}
	confirmed, err := askFor(ctx, s, s.withTools(request), func(text string) ([]int, error) {
		lists, err := extractAll(text, func(raw json.RawMessage) ([]int, error) {
			return readConfirmed(raw, len(candidates))
		})
		return slices.Concat(lists...), err
	})
	if half := len(candidates) / 2; tooMuch(err) && half > 0 && !s.isHalted() {
		return Distinct([]error{s.confirm(ctx, system, intent, candidates[:half], dropped[:half]), s.confirm(ctx, system, intent, candidates[half:], dropped[half:])})
	}
	s.note(err)
	for i := range dropped {
		dropped[i] = err == nil && !slices.Contains(confirmed, i)
	}
	return err
}

// readConfirmed is strict, since whatever it misses is a finding lost.
func readConfirmed(raw json.RawMessage, candidates int) ([]int, error) {
	o, _ := readObject(raw)
	var entries []json.Number
	if o["confirmed"] == nil {
		return nil, errNoAnswer
	} else if json.Unmarshal(o["confirmed"], &entries) != nil || entries == nil {
		return nil, errors.New(`its "confirmed" is no list of numbers`)
	}
	confirmed := make([]int, len(entries))
	for i, entry := range entries {
		number, err := entry.Int64()
		if confirmed[i] = int(number); err != nil || number < 0 || int(number) >= candidates {
			return nil, fmt.Errorf("there is no candidate number %s", entry)
		}
	}
	return confirmed, nil
}
