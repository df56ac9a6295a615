package trust

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// maxDiscussion is in bytes. The newest comments are kept.
const maxDiscussion = 60_000

// RevisionAt is the revision that a work item had at a time, or zero if it did not exist yet.
func RevisionAt(updates []azdo.ItemUpdate, when time.Time) (rev int) {
	for _, update := range updates {
		if !update.When.IsZero() && !update.When.After(when) {
			rev = max(rev, update.Rev)
		}
	}
	return rev
}

// ItemText is a work item as it stood at the revision that the asker saw, with the later edits of people who may ask.
func (p *Policy) ItemText(
	ctx context.Context, item azdo.WorkItem, updates []azdo.ItemUpdate, seen int,
) (azdo.WorkItem, error) {
	var kept []azdo.ItemUpdate
	for _, update := range updates {
		if update.Rev > seen && update.ChangesTextOf(item) {
			if allowed, err := p.MayAsk(ctx, update.By); err != nil {
				return item, err
			} else if !allowed {
				continue
			}
		}
		kept = append(kept, update)
	}
	return item.WithTextOf(kept), nil
}

// LinkCounts reports whether a link of a work item was there at the revision that the asker saw, or was added by
// someone who may ask. Anyone else could bring in a text of their own by linking it.
func (p *Policy) LinkCounts(
	ctx context.Context, updates []azdo.ItemUpdate, seen int, isLink func(azdo.Link) bool,
) (bool, error) {
	for _, update := range slices.Backward(updates) {
		// A link between work items makes no revision and has no date, so only a later revision shows that it was seen.
		wasSeen := update.Rev < seen || update.Rev == seen && !update.When.IsZero()
		if !wasSeen && slices.ContainsFunc(update.Linked, isLink) {
			return p.MayAsk(ctx, update.By)
		}
	}
	return true, nil
}

// Discussion renders a work item's comments. It leaves out our own notes but for questions, and what people who may
// not ask have written or edited since the work was asked for.
func (p *Policy) Discussion(ctx context.Context, comments []azdo.ItemComment, asked time.Time) (string, error) {
	var text strings.Builder
	for _, comment := range comments {
		if counts, err := p.commentCounts(ctx, comment, asked); err != nil {
			return "", err
		} else if counts {
			fmt.Fprintf(&text, "%s wrote:\n%s\n\n", comment.Author.DisplayName, comment.Text)
		}
	}
	return safetext.Tail(text.String(), maxDiscussion), nil
}

func (p *Policy) commentCounts(ctx context.Context, comment azdo.ItemComment, asked time.Time) (bool, error) {
	mayWrite := p.MayAsk
	if marker.IsItemQuestion(comment.Text) {
		mayWrite = p.Believes
	} else if marker.HasItemNote(comment.Text) {
		return false, nil
	}
	if comment.Changed.Before(asked) {
		return true, nil
	}
	if allowed, err := mayWrite(ctx, comment.Author); !allowed {
		return false, err
	}
	return mayWrite(ctx, comment.LastEditor)
}
