package stages

import (
	"context"
	"fmt"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/finding"
	"adoagent/internal/publish"
	"adoagent/internal/review"
	"adoagent/internal/trust"
)

func (j Job) brief(ctx context.Context, pr azdo.PullRequest, m material, threads publish.Threads, records []finding.Tracked) review.Brief {
	// A finding that is fixed unasked must not be steered by people who may not ask.
	heard := func(comments []trust.Comment) (texts []string) {
		for _, comment := range comments {
			_, isRequest := command.Parse(comment.Text)
			allowed := !isRequest
			if allowed && j.Settings.Review.AutoFixSeverity.Rank() >= 0 {
				allowed, _ = j.Trust.MayAsk(ctx, comment.Author)
			}
			if allowed {
				texts = append(texts, comment.Author.DisplayName+": "+comment.Text)
			}
		}
		return texts
	}
	brief := review.Brief{
		Title: pr.Title, Description: pr.Description, Standards: m.standards, Rules: m.rules, Criteria: criteriaOf(m.workItems),
		Comments: heard(threads.Remarks()), Earlier: m.earlier,
	}
	for _, r := range records {
		known := review.Known{Tracked: r}
		if !r.InSummary() {
			known.Replies = heard(threads.Find(r.ID.Thread).Replies())
		}
		brief.Known = append(brief.Known, known)
	}
	for _, item := range m.workItems {
		brief.WorkItems = append(brief.WorkItems, item.Markdown())
	}
	return brief
}

func criteriaOf(items []azdo.WorkItem) (criteria []string) {
	for _, item := range items {
		for _, text := range review.SplitCriteria(item.AcceptanceCriteria) {
			criteria = append(criteria, fmt.Sprintf("%s %d: %s", item.Type, item.ID, text))
		}
	}
	return criteria
}
