package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/finding"
	"adoagent/internal/parallel"
)

// collect joins the batches' answers into one result, with every finding checked against its file.
func collect(ctx context.Context, change *changeset.Change, numbers numbering, batches []batchResult) Result {
	var result Result
	var causes []error
	failed := map[*changeset.File]bool{}
	for _, b := range batches {
		if b.err != nil {
			causes = append(causes, b.err)
			for _, unread := range b.batch {
				failed[unread.File] = true
			}
			continue
		}
		result.Shown = append(result.Shown, b.earlier.shown...)
		for _, number := range b.fixed {
			if id := numbers.id(number); slices.Contains(b.earlier.judged, id) {
				result.Fixed = append(result.Fixed, id)
			}
		}
		for _, said := range b.claims {
			f := findingOf(ctx, change, said)
			if id := numbers.id(said.known); slices.Contains(b.earlier.shown, id) {
				f.Known = id
			}
			result.Findings = append(result.Findings, f)
		}
	}
	result.countFiles(change.Files, failed)
	result.Err = parallel.Distinct(causes)
	result.Failed = result.Err != nil && result.Read == 0
	result.Findings = withoutRepeats(result.Findings)
	return result
}

// findingOf places a claim in the change. If it fits no changed file, it keeps the path that the model gave.
func findingOf(ctx context.Context, change *changeset.Change, said claim) finding.Finding {
	at := change.Locate(ctx, changeset.Citation{
		Path: said.file, Line: said.line, EndLine: said.endLine, Snippet: said.snippet, Suggestion: said.suggestion,
	})
	f := finding.Finding{
		Severity: said.severity, Title: said.title, Body: said.body, SaidNew: said.saidNew,
		File: cmp.Or(at.Place.Path, said.file), Place: at.Place, EndOffset: at.EndOffset,
		Suggestion: said.suggestion, Applicable: at.Applicable,
	}
	for _, cited := range said.also {
		if place := change.Locate(ctx, cited).Place; place.Path != "" && place != f.Place && !slices.Contains(f.Also, place) {
			f.Also = append(f.Also, place)
		}
	}
	return f
}

// countFiles records which files the model read, and why it did not read the others in full.
func (r *Result) countFiles(files []*changeset.File, failed map[*changeset.File]bool) {
	r.Files, r.Unread = len(files), map[string]bool{}
	for _, file := range files {
		if failed[file] {
			r.Omissions = append(r.Omissions, Omission{Path: file.Path, Reason: "not read, since the review is incomplete"})
		} else if file.Omission != "" {
			r.Omissions = append(r.Omissions, Omission{file.Path, file.Omission, file.Limited, file.CalledGenerated})
		}
		wasRead := !failed[file] && !file.Skipped
		if wasRead {
			r.Read++
		}
		if !wasRead || file.Limited {
			r.Unread[file.Path] = true
		}
	}
}

// withoutRepeats sorts the findings, the most severe first, and keeps one of those with the same title and line.
func withoutRepeats(findings []finding.Finding) []finding.Finding {
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.File, b.File), a.Place.Line-b.Place.Line)
	})
	type identity struct {
		file, title string
		line        int
		left        bool
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		key := identity{f.File, strings.ToLower(f.Title), f.Place.Line, f.Place.Left}
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}
