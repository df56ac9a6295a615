package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"adoagent/internal/azdo"
	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/parallel"
	"adoagent/internal/review"
)

// focusRule parts what a review with a focus said from the comment above it.
const focusRule = "\n\n<hr>\n\n"

// PostFileReviews keeps one thread for each file, and edits it when the file changes.
func (p Publisher) PostFileReviews(ctx context.Context, reviews []review.FileReview, at Revision, focus string) error {
	posted, err := p.Read(ctx)
	if err != nil {
		return err
	}
	return parallel.Each(concurrentPosts, reviews, func(r review.FileReview) error {
		existing, found := posted.files[r.File.Path]
		if !found {
			existing = posted.files[r.File.Old.Path]
		}
		return p.postFileReview(ctx, existing, r, at, focus)
	})
}

func (p Publisher) postFileReview(
	ctx context.Context, existing post, r review.FileReview, at Revision, focus string,
) error {
	md, status := p.markdown(), existing.thread.Status
	text, found := md.prose(r.Text), existing.thread.ID != 0
	resolved := found && !status.Open() && status != p.newStatus()
	mayClear := found && !resolved && focus == ""
	if r.Err != nil || text == "" && !mayClear {
		return nil
	}
	// Nobody would see news in a thread that they have resolved.
	if _, before, _ := strings.Cut(existing.comment.Text, "\n"); resolved && finding.Overlap(text, before) < 0.5 {
		existing = post{}
	}
	if text == "" {
		text = fmt.Sprintf("No comments as of %.8s.", at.Source)
	}
	if r.File.Omission != "" {
		text += "\n\nThe model saw only a part: " + r.File.Omission + "."
	}
	path, line := r.File.Path, r.Anchor.Number()
	said := marker.FileReview{Reviewer: p.Reviewer.ID, Step: p.Reviewer.Step, Path: path, Prompt: r.Prompt}
	if focus == "" || existing.thread.ID == 0 {
		text = "**AI Review for /" + md.cell(path) + "**\n\n" + text
	} else {
		// The earlier comment stays, and so does the question that it answers: if the file has changed since, the next
		// review replaces it.
		text, said.Prompt = md.addFocused(existing.comment.Text, focus, text), existing.prompt()
	}
	return p.put(ctx, existing, azdo.NewThread{
		Text:      marker.Marker{FileReview: &said}.Stamp(text),
		Anchor:    azdo.Anchor{Path: path, Line: line, EndLine: line, Left: r.Anchor.Op == diff.Removed},
		EndOffset: len(utf16.Encode([]rune(r.Anchor.Text))) + 1,
		Status:    p.newStatus(), Iteration: at.ID, TrackingID: at.TrackingIDs[path],
	})
}

// addFocused puts what a review with a focus said below a comment, in place of an earlier answer to the same focus.
func (md markdown) addFocused(comment, focus, text string) string {
	heading := "**With a focus on: " + md.cell(focus) + "**\n\n"
	hasHeading := func(section string) bool { return strings.HasPrefix(section, heading) }
	sections := slices.DeleteFunc(strings.Split(comment, focusRule), hasHeading)
	return strings.Join(append(sections, heading+text), focusRule)
}

// prompt is the digest of the question that a file's comment answers. It is empty for one of the original task.
func (p post) prompt() string {
	if m := p.comment.Marker; m != nil {
		return m.FileReview.Prompt
	}
	return ""
}
