// Package review takes a change and gives findings. It knows no Azure DevOps.
package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/llm"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

// Reviewer asks a model about changes.
type Reviewer struct {
	Model    llm.Model
	Settings config.Review
	// Secrets are masked in every prompt.
	Secrets *safetext.Secrets
	// OnProgress and OnPrompt may be called concurrently. OnPrompt may be nil.
	OnProgress, OnPrompt func(string)
}

// Omission is a file that the model did not see, or not all of it.
type Omission struct {
	Path, Reason string
	// Limited is set when a limit kept text out. CalledGenerated is as in File.
	Limited, CalledGenerated bool
}

// Result is a review.
type Result struct {
	Summary string
	finding.Report
	Criteria  []Criterion
	Omissions []Omission
	// Since is the commit that an incremental review started from.
	Since string
	// Files counts the change's files, Read those that the model saw.
	Files, Read int
	Model       string
	Usage       llm.Usage
	// Err is why the review is not complete.
	Err error
	// Warnings did not keep a file from being read.
	Warnings []error
}

// Failure is a review that read nothing.
func Failure(cause error) Result { return Result{Report: finding.Report{Failed: true}, Err: cause} }

// Limited reports whether a limit kept changed text from the model.
func (r Result) Limited() bool {
	return slices.ContainsFunc(r.Omissions, func(o Omission) bool { return o.Limited })
}

// part is what came of one batch.
type part struct {
	batch batch
	answer
	earlier earlierList
	err     error
}

// Review reviews a change as a whole.
func (r Reviewer) Review(ctx context.Context, change *Change, brief Brief) Result {
	s := &session{Reviewer: r, change: change, brief: brief}
	pieces, err := s.pieces(ctx)
	if err != nil {
		return Failure(err)
	}
	var usesErr error
	if r.Settings.RepositoryContext {
		usesErr = s.findUses(ctx, pieces)
	}
	parts := s.readAll(ctx, pieces)
	// What has been answered is placed also when the time is over.
	result := s.collect(context.WithoutCancel(ctx), parts)
	if usesErr != nil {
		result.Warnings = append(result.Warnings, fmt.Errorf("the uses of what changed could not be listed: %w", usesErr))
	}
	if r.Settings.Verify && len(result.Findings) > 0 {
		if result.Findings, err = s.verify(ctx, result.Findings); err != nil {
			result.Warnings = append(result.Warnings, fmt.Errorf("verification failed, so the findings were kept unverified: %w", err))
		}
	}
	result.Summary, result.Criteria = s.summarise(ctx, parts), s.judgeCriteria(parts)
	if brief.Earlier != nil {
		result.Summary, result.Since = cmp.Or(result.Summary, brief.Earlier.Summary), brief.Earlier.Head
	}
	result.Model, result.Usage = r.Model.Name(), s.usage
	return result
}

func (s *session) readAll(ctx context.Context, pieces batch) []part {
	if len(pieces) == 0 {
		return nil
	}
	const framing, leastRoom = 300, 200
	system, intent := s.systemPrompt(), s.intent()
	room := s.budget() - len(system) - len(intent) - 2*s.listRoom() - 2*s.contextRoom() - framing
	if room < leastRoom {
		return []part{{batch: pieces, err: fmt.Errorf("the instructions leave no room for the change in %d tokens: raise maxInputTokens and maxTotalTokens, or shorten the standards", s.budget()/bytesPerToken)}}
	}
	batches := pack(pieces, room)
	s.OnProgress(fmt.Sprintf("Reviewing %d file(s) in %d request(s) to %s.", len(pieces), len(batches), s.Model.Name()))
	results := make([][]part, len(batches))
	var requests errgroup.Group
	requests.SetLimit(concurrentRequests)
	for i, b := range batches {
		requests.Go(func() error { results[i] = s.read(ctx, system, intent, b); return nil })
	}
	_ = requests.Wait() // Each part holds its own error.
	return slices.Concat(results...)
}

func (s *session) read(ctx context.Context, system, intent string, b batch) []part {
	earlier := s.earlier(ctx, b)
	got, err := askFor(ctx, s, s.withTools(llm.Request{
		System: system, Prompt: intent + s.others(b) + earlier.text + s.usesOf(b) + safetext.Tagged("change", b.String()),
		Schema: &llm.Schema{Name: "review", JSON: json.RawMessage(reviewSchema)},
	}), parseAnswer)
	if first, second := b.halves(); tooMuch(err) && second != nil && !s.isHalted() {
		s.OnProgress(fmt.Sprintf("Splitting a request of %d file(s): %v", len(b), err))
		return append(s.read(ctx, system, intent, first), s.read(ctx, system, intent, second)...)
	}
	s.note(err)
	return []part{{b, got, earlier, err}}
}

func (s *session) collect(ctx context.Context, parts []part) Result {
	result := Result{Files: len(s.change.Files), Report: finding.Report{Unread: map[string]bool{}}}
	numbers := numberingOf(s.brief.Known)
	failed := map[*File]bool{}
	var causes []error
	for _, p := range parts {
		if p.err != nil {
			causes = append(causes, p.err)
			for _, unread := range p.batch {
				failed[unread.file] = true
			}
			continue
		}
		result.Shown = append(result.Shown, p.earlier.shown...)
		for _, number := range p.fixed {
			if id := numbers.id(number); slices.Contains(p.earlier.judged, id) {
				result.Fixed = append(result.Fixed, id)
			}
		}
		for _, said := range p.claims {
			f := s.change.place(ctx, said)
			if id := numbers.id(said.known); slices.Contains(p.earlier.shown, id) {
				f.Known = id
			}
			result.Findings = append(result.Findings, f)
		}
	}
	result.Err = Distinct(causes)
	for _, file := range s.change.Files {
		if failed[file] {
			result.Omissions = append(result.Omissions, Omission{Path: file.Path, Reason: "not read, since the review is incomplete"})
		} else if file.Omission != "" {
			result.Omissions = append(result.Omissions, Omission{file.Path, file.Omission, file.Limited, file.CalledGenerated})
		}
		if !failed[file] && !file.Skipped {
			result.Read++
		}
		if failed[file] || file.Skipped || file.Limited {
			result.Unread[file.Path] = true
		}
	}
	result.Failed = result.Err != nil && result.Read == 0
	result.Findings = withoutRepeats(result.Findings)
	return result
}

// Distinct joins the first few errors that differ.
func Distinct(errs []error) error { return parallel.Distinct(errs) }

func withoutRepeats(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.File, b.File), a.Place.Line-b.Place.Line)
	})
	type identity struct {
		file, title string
		line        int
		left        bool
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		key := identity{f.File, strings.ToLower(f.Title), f.Place.Line, f.Place.Left}
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

// summarise gives several batches one summary. If the model cannot, theirs stand side by side.
func (s *session) summarise(ctx context.Context, parts []part) string {
	var summaries []string
	for _, p := range parts {
		if p.err == nil && p.summary != "" && !slices.Contains(summaries, p.summary) {
			summaries = append(summaries, p.summary)
		}
	}
	joined := strings.Join(summaries, "\n\n")
	if len(summaries) < 2 {
		return joined
	}
	const schema = `{"type":"object","additionalProperties":false,"required":["summary"],"properties":{"summary":{"type":"string"}}}`
	merged, err := askFor(ctx, s, llm.Request{
		System: mergePrompt, Prompt: safetext.Tagged("summaries", within(joined, s.budget()/2)), Schema: &llm.Schema{Name: "summary", JSON: json.RawMessage(schema)},
	}, func(text string) (string, error) {
		return extract(text, func(raw json.RawMessage) (string, error) {
			if o, _ := readObject(raw); o.text("summary") != "" {
				return o.text("summary"), nil
			}
			return "", errNoAnswer
		})
	})
	if err != nil {
		merged = joined
	}
	return safetext.Truncate(merged, maxSummary)
}
