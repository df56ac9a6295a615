package publish

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf16"

	"adoagent/internal/azdo"
	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/parallel"
	"adoagent/internal/review"
)

// PostFileReviews keeps one thread for each file, and edits it when the file changes.
func (p Publisher) PostFileReviews(ctx context.Context, reviews []review.FileReview, at Revision) error {
	posted, err := p.Read(ctx)
	if err != nil {
		return err
	}
	return parallel.Each(concurrentPosts, reviews, func(r review.FileReview) error {
		existing, found := posted.files[r.File.Path]
		if !found {
			existing = posted.files[r.File.Old.Path]
		}
		return p.postFileReview(ctx, existing, r, at)
	})
}

func (p Publisher) postFileReview(ctx context.Context, existing post, r review.FileReview, at Revision) error {
	md, status := p.markdown(), existing.thread.Status
	text, found := md.prose(r.Text), existing.thread.ID != 0
	resolved := found && !status.Open() && status != p.newStatus()
	if r.Err != nil || text == "" && (!found || resolved) {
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
	return p.put(ctx, existing, azdo.NewThread{
		Text:      marker.Marker{FileReview: &said}.Stamp("**AI Review for /" + md.cell(path) + "**\n\n" + text),
		Anchor:    azdo.Anchor{Path: path, Line: line, EndLine: line, Left: r.Anchor.Op == diff.Removed},
		EndOffset: len(utf16.Encode([]rune(r.Anchor.Text))) + 1,
		Status:    p.newStatus(), Iteration: at.ID, TrackingID: at.TrackingIDs[path],
	})
}
