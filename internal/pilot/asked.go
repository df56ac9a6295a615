package pilot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

const maxDiscussion = 60_000

// asking is how an item came to be asked for, by its history.
type asking struct {
	updates []azdo.ItemUpdate
	// tagged added the tag. attempt is that, or a later save that took off pilot-failed or pilot-done.
	tagged, attempt azdo.ItemUpdate
}

func (w *Worker) readAsking(ctx context.Context, id int) (a asking, err error) {
	a.updates, err = w.Service.ItemUpdates(ctx, id)
	tag := w.Settings.WorkItems.Tag
	for _, update := range a.updates {
		removed := func(tag string) bool { return update.TagsBefore.Has(tag) && !update.TagsAfter.Has(tag) }
		if update.TagsAfter.Has(tag) && !update.TagsBefore.Has(tag) {
			a.tagged, a.attempt = update, update
		} else if removed(tagFailed) || removed(tagDone) {
			a.attempt = update
		}
	}
	return a, err
}

// noted reports whether this attempt has had its comment on an event.
func (a asking) noted(event string) bool {
	return slices.ContainsFunc(a.updates, func(u azdo.ItemUpdate) bool {
		return strings.Contains(u.Comment, marker.ItemNote(event, a.attempt.Rev))
	})
}

// vouched is the item as it stood when it was tagged, with the later edits of people who may ask.
func (a asking) vouched(ctx context.Context, policy *trust.Policy, item azdo.WorkItem) (azdo.WorkItem, error) {
	var kept []azdo.ItemUpdate
	for _, update := range a.updates {
		if update.Rev > a.tagged.Rev && update.ChangesTextOf(item) {
			if allowed, err := policy.MayAsk(ctx, update.By); err != nil {
				return item, err
			} else if !allowed {
				continue
			}
		}
		kept = append(kept, update)
	}
	return item.WithTextOf(kept), nil
}

// discussion leaves out our own notes, and what people who may not ask have written or edited since
// the item was tagged.
func (w *Worker) discussion(ctx context.Context, policy *trust.Policy, id int, tagged time.Time) (string, error) {
	comments, err := w.Service.ItemComments(ctx, id)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, comment := range comments {
		allowed := !marker.HasItemNote(comment.Text)
		for _, person := range []azdo.Identity{comment.Author, comment.LastEditor} {
			if allowed && !comment.Changed.Before(tagged) {
				if allowed, err = policy.MayAsk(ctx, person); err != nil {
					return "", err
				}
			}
		}
		if allowed {
			fmt.Fprintf(&text, "%s wrote:\n%s\n\n", comment.Author.DisplayName, comment.Text)
		}
	}
	return safetext.Tail(text.String(), maxDiscussion), nil
}

func requestText(item azdo.WorkItem, discussion string) string {
	priority := "No Priority"
	if item.Priority >= 1 && item.Priority <= 4 {
		priority = []string{"Urgent", "High", "Medium", "Low"}[item.Priority-1]
	}
	text := "Implement this work item.\n\nPriority: " + priority + "\n" + item.Markdown()
	if discussion != "" {
		text += "\n## Discussion\n\n" + discussion
	}
	return text
}

// attachments names the files of an item, which are never read.
func attachments(item azdo.WorkItem) string {
	var names []string
	for _, link := range item.Links {
		if link.Kind == azdo.AttachedFile {
			names = append(names, safetext.Code(safetext.Line(link.Name, 80)))
		}
	}
	if len(names) == 0 {
		return ""
	}
	const listed = 10
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return "Attachments that were not read: " + strings.Join(names, ", ") + "."
}

// pullRequest picks this attempt's from those of the item's branch, newest first. One that ended
// before the attempt was asked for is an earlier attempt's.
func (a asking) pullRequest(all []azdo.PullRequest) (azdo.PullRequest, bool) {
	for _, pr := range all {
		if pr.Status == azdo.Active {
			return pr, true
		}
	}
	if len(all) > 0 && all[0].Closed.After(a.attempt.When) {
		return all[0], true
	}
	return azdo.PullRequest{}, false
}
