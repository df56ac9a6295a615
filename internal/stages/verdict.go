package stages

import (
	"context"
	"errors"
	"slices"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/review"
)

// Verdict is a review for a person or a script. Its text is still foreign.
type Verdict struct {
	Summary string
	// Findings are the gravest first. HeldBack counts those below minSeverity.
	Findings  []Shown
	HeldBack  int
	Omissions []review.Omission
	// Err is why the review failed or is incomplete.
	Err error
}

// Shown is a finding with its code.
type Shown struct {
	review.Finding
	Code []diff.Line
}

var errLimited = errors.New("a limit kept changed text from the model: raise the one that is named, or leave the file out with --exclude-paths")

func (j Job) verdict(ctx context.Context, change *review.Change, result review.Result) Verdict {
	const around = 2
	v := Verdict{Summary: result.Summary, Omissions: result.Omissions, Err: result.Err}
	if v.Err == nil && result.Limited() {
		v.Err = errLimited
	}
	for _, f := range result.Findings {
		if f.Severity.Reaches(j.Settings.Review.MinSeverity) {
			v.Findings = append(v.Findings, Shown{f, change.Code(context.WithoutCancel(ctx), f, around)})
		} else {
			v.HeldBack++
		}
	}
	return v
}

func (s Shown) same(other Shown) bool {
	return s.File == other.File && s.Title == other.Title && s.Place.Line == other.Place.Line
}

// standing words each open finding as this run did, or else as its thread does.
func standing(findings []finding.Tracked, reported []Shown) (all []Shown) {
	for _, r := range finding.InState(findings, finding.Open) {
		shown := Shown{Finding: r.Finding}
		if at := slices.IndexFunc(reported, shown.same); at >= 0 {
			shown = reported[at]
		}
		all = append(all, shown)
	}
	return all
}
