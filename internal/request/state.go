package request

import (
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

// maxAttempts is how many runs try a request.
const maxAttempts = 3

// exchange is a request with our replies to it so far.
type exchange struct {
	comment azdo.Comment
	text    string
	replies []trust.Comment
	// auto is set where the finding itself is the request.
	auto bool
	// withdrawn is set where a person has closed the thread.
	withdrawn bool
}

// exchangesIn pairs the requests of a thread with our replies.
func exchangesIn(thread azdo.Thread, comments []trust.Comment) (exchanges []exchange) {
	for _, comment := range comments {
		switch m := comment.Marker; {
		case m == nil:
			// The original review task marked its static comments by a property.
			isStatic := comment.ID == 1 && thread.Properties["PullRequestCommentTask"] != ""
			if text, isRequest := command.Parse(comment.Text); isRequest && !isStatic {
				withdrawn := !takesRequests(thread) && !closedBefore(thread, comments, comment.ID)
				exchanges = append(exchanges, exchange{comment: comment.Comment, text: text, withdrawn: withdrawn})
			}
		case m.Finding != nil:
			exchanges = append(exchanges, exchange{comment: comment.Comment, auto: true})
		case m.Reply != nil:
			if at := indexOf(exchanges, m.Reply.To); at >= 0 {
				exchanges[at].replies = append(exchanges[at].replies, comment)
			}
		}
	}
	return slices.DeleteFunc(exchanges, func(e exchange) bool { return e.auto && len(e.replies) == 0 })
}

func indexOf(exchanges []exchange, commentID int) int {
	return slices.IndexFunc(exchanges, func(e exchange) bool { return e.comment.ID == commentID })
}

// find is zero for a request that is no longer there.
func find(exchanges []exchange, commentID int) exchange {
	if at := indexOf(exchanges, commentID); at >= 0 {
		return exchanges[at]
	}
	return exchange{}
}

func (e exchange) count(status marker.Status) (total int) {
	for _, reply := range e.replies {
		if reply.Marker.Reply.Status == status {
			total++
		}
	}
	return total
}

// waits reports whether a request is still to be tried. A dry run passes the commit that it is on, and tries each
// request once there.
func (e exchange) waits(dryRunOn string) bool {
	triedDry := dryRunOn != "" && slices.ContainsFunc(e.replies, func(c trust.Comment) bool {
		return c.Marker.Reply.Status == marker.DryRun && c.Marker.Reply.On == dryRunOn
	})
	isOver := e.count(marker.Done) > 0 || e.count(marker.Failed) >= maxAttempts
	return !e.auto && !e.withdrawn && !isOver && !triedDry
}

// hasHeard reports whether a refusal of this sort has been given. It is said once, but it is not final: the person
// may be allowed later.
func (e exchange) hasHeard(unchecked bool) bool {
	return e.count(marker.Refused) > 0 || unchecked && e.count(marker.Unchecked) > 0
}

// allAnswered reports whether the newest request is done, and no older one will be tried again.
func allAnswered(exchanges []exchange) bool {
	for i, e := range exchanges {
		givenUp := e.auto || e.count(marker.Refused) > 0 || e.count(marker.Failed) >= maxAttempts
		if e.count(marker.Done) == 0 && (!givenUp || i == len(exchanges)-1) {
			return false
		}
	}
	return true
}

// closingReplies lists the replies whose thread is still to be closed.
func closingReplies(exchanges []exchange) (replies []trust.Comment) {
	for _, e := range exchanges {
		for _, reply := range e.replies {
			if reply.Marker.Reply.Closing {
				replies = append(replies, reply)
			}
		}
	}
	return replies
}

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
	bornClosed := m.Summary != nil || m.FileReview != nil || m.Note != nil
	if isFinding(thread) {
		bornClosed = m.Finding == nil || m.Finding.BornClosed
	}
	return thread.Status.Open() || thread.Status == azdo.ThreadClosed && bornClosed
}

// closes reports whether a reply settles its thread. Words alone settle only a thread that a request opened, and not
// a teammate's objection or a finding.
func closes(reply marker.Reply, thread azdo.Thread) bool {
	text, m := opening(thread)
	_, isRequest := command.Parse(text)
	openedByRequest := isRequest && m == marker.Marker{}
	return reply.Status == marker.Done && (reply.Commit != "" || openedByRequest)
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
