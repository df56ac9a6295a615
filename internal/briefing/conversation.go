package briefing

import (
	"context"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

// conversation is a thread as a model may hear it.
type conversation struct {
	azdo.Thread
	// read holds all its comments, and said those that the model may see.
	read, said []trust.Comment
	// strangers counts the comments of people who may not ask.
	strangers int
	err       error
}

// mayBeOpen spares most settled threads the look at who wrote them. A reviewer may have created its threads closed, and
// the findings in a summary do not follow its thread's status.
func mayBeOpen(thread azdo.Thread) bool {
	return thread.Status.Open() || slices.ContainsFunc(thread.Comments, func(comment azdo.Comment) bool {
		_, m, _ := marker.Read(comment.Text)
		isReview := m != nil && (m.Finding != nil || m.FileReview != nil)
		return isReview && thread.Status == azdo.ThreadClosed || m != nil && m.Summary != nil
	})
}

// readConversation leaves out the requests that have their own turn, but not what their comments say before them.
func readConversation(ctx context.Context, policy *trust.Policy, thread azdo.Thread, waiting []Request) conversation {
	c := conversation{Thread: thread}
	if c.read, c.err = policy.Read(ctx, thread); c.err != nil {
		return c
	}
	for _, comment := range c.read {
		if comment.Marker != nil {
			if c.isWorthSaying(comment) {
				c.said = append(c.said, comment)
			}
			continue
		}
		check := policy.MayAsk
		if comment.ID == 1 && isOfOriginalTask(thread) {
			check = policy.Believes
		}
		isThis := func(r Request) bool { return r.Thread == thread.ID && r.Comment == comment.ID }
		if at := slices.IndexFunc(waiting, isThis); at >= 0 {
			if comment.Text = waiting[at].Before; comment.Text == "" {
				continue
			}
			comment.Text += "\n[A request to you follows, which has its own turn.]"
		}
		switch allowed, err := check(ctx, comment.Author); {
		case err != nil:
			return conversation{Thread: thread, err: err}
		case allowed:
			c.said = append(c.said, comment)
		default:
			c.strangers++
		}
	}
	return c
}

// isOfOriginalTask reports whether the thread claims to be a review by the original task, which wrote no markers.
func isOfOriginalTask(thread azdo.Thread) bool {
	return thread.Properties["AiReviewFinding"] != "" || thread.Properties["PullRequestCommentTask"] != ""
}

// isWorthSaying drops those of our comments that are refusals, replies to what is left out, or replaced summaries.
func (c conversation) isWorthSaying(own trust.Comment) bool {
	switch m := own.Marker; {
	case m.Reply != nil:
		isAnswered := func(comment trust.Comment) bool { return comment.ID == m.Reply.To }
		isRefusal := m.Reply.Status == marker.Refused || m.Reply.Status == marker.Unchecked
		return !isRefusal && (m.Reply.To == 0 || slices.ContainsFunc(c.said, isAnswered))
	case m.Summary != nil:
		return m.Summary == c.summary()
	}
	return true
}

// opening is the marker of the first comment. It is zero where a person wrote that.
func (c conversation) opening() marker.Marker {
	if len(c.read) == 0 || c.read[0].Marker == nil {
		return marker.Marker{}
	}
	return *c.read[0].Marker
}

// summary is the newest summary in the thread, or nil.
func (c conversation) summary() *marker.Summary {
	for _, comment := range slices.Backward(c.read) {
		if comment.Marker != nil && comment.Marker.Summary != nil {
			return comment.Marker.Summary
		}
	}
	return nil
}

// isOpen reports whether the thread holds something that nobody has settled.
func (c conversation) isOpen() bool {
	if summary := c.summary(); summary != nil {
		isDismissed := c.Status == azdo.ThreadWontFix || c.Status == azdo.ThreadByDesign
		hasFinding := slices.ContainsFunc(summary.Entries, func(entry marker.Entry) bool { return !entry.Dismissed })
		hasRemark := slices.ContainsFunc(c.said, func(comment trust.Comment) bool { return comment.Marker == nil })
		return hasFinding && !isDismissed || hasRemark && c.Status.Open()
	}
	if !c.Status.Open() && c.Status != azdo.ThreadClosed {
		return false
	}
	if c.opening().Finding != nil {
		return c.record().State() == finding.Open
	}
	return c.Status.Open() || c.opening().FileReview != nil
}

// record holds what decides the state of a finding whose thread is open or closed.
func (c conversation) record() finding.Record {
	record := finding.Record{Status: finding.Closed, BornClosed: c.opening().Finding.BornClosed}
	if c.Status.Open() {
		record.Status = finding.Active
	}
	for _, comment := range c.read {
		switch m := comment.Marker; {
		case m == nil:
		case m.Verdict != nil:
			record.Verdict, record.AgentPushed = *m.Verdict, false
		case m.Reply != nil && m.Reply.Commit != "":
			record.AgentPushed = true
		}
	}
	return record
}
