// Package review asks a model about a change, and turns its answers into findings. It leaves the reading of git to
// changeset, and knows no Azure DevOps.
package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"adoagent/internal/changeset"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/llm"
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
	// Limited is set when a limit kept text out. CalledGenerated is as in changeset.File.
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
	// Warnings are the failures that kept no file from being read.
	Warnings []error
}

// Failure is a review that read nothing.
func Failure(cause error) Result { return Result{Report: finding.Report{Failed: true}, Err: cause} }

// Limited reports whether a limit kept changed text from the model.
func (r Result) Limited() bool {
	return slices.ContainsFunc(r.Omissions, func(o Omission) bool { return o.Limited })
}

// Review reviews a change as a whole.
func (r Reviewer) Review(ctx context.Context, change *changeset.Change, brief Brief) Result {
	parts, err := r.partsToRead(ctx, change, brief.Earlier)
	if err != nil {
		return Failure(err)
	}
	var warnings []error
	budget := budgetOf(r.Settings)
	client := &client{Reviewer: r}
	prompts := prompts{change: change, brief: brief, settings: r.Settings, budget: budget}
	tools := tools{secrets: r.Secrets, onProgress: r.OnProgress, promptSize: budget.total}
	uses := usesList{room: budget.uses}
	if r.Settings.RepositoryContext {
		tools.repository = change.Repository(r.Settings)
		if uses.byName, err = tools.repository.FindUses(ctx, parts); err != nil {
			warnings = append(warnings, fmt.Errorf("the uses of what changed could not be listed: %w", err))
		}
	}

	batches := newBatchReviewer(client, prompts, tools, uses).reviewAll(ctx, piecesOf(parts, budget.list))
	// The findings that have arrived are placed even if the review has run out of time.
	result := collect(context.WithoutCancel(ctx), change, numberingOf(brief.Known), batches)
	if r.Settings.Verify && len(result.Findings) > 0 {
		if result.Findings, err = newVerifier(client, prompts, tools).verify(ctx, result.Findings); err != nil {
			warnings = append(warnings, fmt.Errorf("verification failed, so the findings were kept unverified: %w", err))
		}
	}

	result.Summary = summarise(ctx, client, budget, batches)
	result.Criteria = judgeCriteria(brief, batches)
	if brief.Earlier != nil {
		result.Summary, result.Since = cmp.Or(result.Summary, brief.Earlier.Summary), brief.Earlier.Head
	}
	result.Model, result.Usage, result.Warnings = r.Model.Name(), client.usage, warnings
	return result
}

// partsToRead lists every file, or only what is new since an earlier review.
func (r Reviewer) partsToRead(ctx context.Context, c *changeset.Change, earlier *Earlier) ([]changeset.Part, error) {
	if earlier == nil {
		return c.Parts(), nil
	}
	reviewed := changeset.Reviewed{Base: earlier.Base, Head: earlier.Head, Limited: earlier.Limited}
	return c.PartsSince(ctx, reviewed, r.Settings)
}
