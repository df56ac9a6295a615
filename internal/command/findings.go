package command

import (
	"context"
	"regexp"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

var (
	asksForReview = regexp.MustCompile(`(?i)^(please\s+)?(re-?)?review(\s+(again|this|it|please|this (pr|pull request)))*[.!\s]*$`)
	asksForFix    = regexp.MustCompile(`(?i)^(please\s+)?fix(\s+(this|it|that|please))*[.!\s]*$`)
)

// opening reads the marker of a thread's first comment, whoever wrote it.
func opening(thread azdo.Thread) (text string, m marker.Marker) {
	if len(thread.Comments) == 0 {
		return "", m
	}
	text, found, _ := marker.Read(thread.Comments[0].Text)
	if found != nil {
		m = *found
	}
	return text, m
}

func isFinding(thread azdo.Thread) bool {
	_, m := opening(thread)
	return m.Finding != nil || thread.Properties["AiReviewFinding"] != ""
}

// takesRequests counts the threads that a reviewer created closed as open, since nobody closed them.
func takesRequests(thread azdo.Thread) bool {
	_, m := opening(thread)
	bornClosed := m.Summary != nil || m.FileReview != nil || m.Note != nil || isFinding(thread) && (m.Finding == nil || m.Finding.BornClosed)
	return thread.Status.Open() || thread.Status == azdo.ThreadClosed && bornClosed
}

// closes reports whether a reply settles its thread. Words alone settle only a thread that a request opened, and
// not a teammate's objection or a finding.
func closes(reply marker.Reply, thread azdo.Thread) bool {
	text, m := opening(thread)
	_, isRequest := Parse(text)
	return reply.Outcome == marker.Done && (reply.Commit != "" || isRequest && m == marker.Marker{})
}

// closedBefore reports whether it was we who closed a thread, before a comment was written in it.
func closedBefore(thread azdo.Thread, comments []trust.Comment, commentID int) bool {
	return slices.ContainsFunc(comments, func(c trust.Comment) bool {
		switch m := c.Marker; {
		case m == nil || c.ID > commentID:
			return false
		case m.Reply != nil:
			return thread.Status == azdo.ThreadClosed && closes(*m.Reply, thread)
		default:
			return thread.Status == azdo.ThreadFixed && m.Verdict != nil && m.Verdict.Fixed
		}
	})
}

// expand says what a bare "fix" means in a finding's thread.
func (d Desk) expand(ctx context.Context, text string, thread azdo.Thread) string {
	if isFinding(thread) && asksForFix.MatchString(text) {
		if believed, _ := d.Trust.Believes(ctx, thread.Comments[0].Author); believed {
			return fixText(thread)
		}
	}
	return text
}

func fixText(thread azdo.Thread) string {
	finding, _ := opening(thread)
	return "Fix this finding of a code review. If the code shows that it is wrong, change nothing and say why.\n\n" + finding
}

// FixRequest makes a finding a request, unless it has been tried, or someone has made a request of
// their own in its thread.
func FixRequest(thread azdo.Thread, comments []trust.Comment) (_ Request, untried bool) {
	return Request{Thread: thread, Comment: comments[0].Comment, Text: fixText(thread), Auto: true}, !slices.ContainsFunc(comments, func(c trust.Comment) bool {
		_, isRequest := Parse(c.Text)
		return isRequest || c.Marker != nil && c.Marker.Reply != nil
	})
}

// AsksForReview reports whether a thread holds an "AI: review", answered or not.
func AsksForReview(thread azdo.Thread) bool {
	return slices.ContainsFunc(thread.Comments, func(c azdo.Comment) bool { text, _ := Parse(c.Text); return asksForReview.MatchString(text) })
}
