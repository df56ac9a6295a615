package pilot

import (
	"context"
	"slices"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/workspace"
)

// question is what the model must know before it can implement an item.
type question struct{ text string }

func (q question) Error() string { return "the model has a question: " + q.text }

// patch ends an attempt with the question.
func (q question) patch(c claims, attempt int) azdo.ItemPatch {
	text := q.text + "\n\nAnswer in a comment, or edit the description, and work goes on."
	return azdo.ItemPatch{AddTags: azdo.Tags{tagWaiting}, CommentHTML: c.note(marker.QuestionEvent, attempt, text)}
}

// resumeIfAnswered takes pilot-waiting off an item that has its answer. That save begins a new attempt.
func (s *starter) resumeIfAnswered(ctx context.Context, item azdo.WorkItem) (azdo.WorkItem, error) {
	if s.isUnchanged(item) || s.repo.Settings.Agent.DryRun {
		return item, nil
	}
	repo := forItem(s.repo, item.ID)
	h, err := readHistory(ctx, repo, item.ID)
	if err != nil {
		return item, err
	}
	if answered, err := h.isAnswered(ctx, repo, item); err != nil {
		return item, err
	} else if !answered {
		s.passed[item.ID] = seen{item.Rev, time.Now()}
		return item, nil
	}
	repo.Log.Infof("The question has been answered.")
	return repo.Client.UpdateWorkItem(ctx, item, func(now azdo.WorkItem) *azdo.ItemPatch {
		// Another worker may have gone on, and asked a new question.
		if now.Rev != item.Rev {
			return nil
		}
		return &azdo.ItemPatch{RemoveTags: azdo.Tags{tagWaiting}}
	})
}

// isAnswered reports whether someone who may ask has written on the item, or tagged it anew, since the question.
func (h history) isAnswered(ctx context.Context, repo workspace.Repository, item azdo.WorkItem) (bool, error) {
	for _, update := range slices.Backward(h.updates) {
		if update.TagsAfter.Has(tagWaiting) && !update.TagsBefore.Has(tagWaiting) {
			break
		}
		comments := update.Comment != "" && !marker.HasItemNote(update.Comment)
		if comments || update.ChangesTextOf(item) || update.Rev == h.tagged.Rev {
			if allowed, err := repo.Trust.MayAsk(ctx, update.By); allowed || err != nil {
				return allowed, err
			}
		}
	}
	return false, nil
}
