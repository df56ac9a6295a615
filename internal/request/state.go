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
	return e.role != finds && !e.withdrawn && !e.isOver() && !triedDry
}

// isOver reports whether no run will try a request again.
func (e exchange) isOver() bool {
	wasLastAttempt := func(c trust.Comment) bool { return c.Marker.Reply.Attempt >= maxAttempts }
	return e.count(marker.Done)+e.count(marker.Question)+e.count(marker.Cannot) > 0 ||
		e.count(marker.Failed) >= maxAttempts || slices.ContainsFunc(e.replies, wasLastAttempt)
}

// hasHeard reports whether a refusal of this sort has been given. It is said once, but it is not final: the person
// may be allowed later.
func (e exchange) hasHeard(unchecked bool) bool {
	return e.count(marker.Refused) > 0 || unchecked && e.count(marker.Unchecked) > 0
}

// allAnswered reports whether the newest request is done, and no older one will be tried again.
func allAnswered(exchanges []exchange) bool {
	exchanges = taken(exchanges)
	for i, e := range exchanges {
		givenUp := e.role == finds || e.count(marker.Refused) > 0 || e.isOver()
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
	bornClosed := m.Summary != nil || m.FileReview != nil || m.Note != nil || m.Repair != nil
	if isFinding(thread) {
		bornClosed = m.Finding == nil || m.Finding.BornClosed
	}
	return thread.Status.Open() || thread.Status == azdo.ThreadClosed && bornClosed
}

// closes reports whether a reply settles its thread. Words alone settle only a thread that a request opened, and not
// a teammate's objection or a finding.
func closes(reply marker.Reply, thread azdo.Thread) bool {
	return reply.Status == marker.Done && (reply.Commit != "" || isOpenedByRequest(thread, reply))
}

// isOpenedByRequest reports whether a thread's first comment is a request and nothing else.
func isOpenedByRequest(thread azdo.Thread, reply marker.Reply) bool {
	text, m := opening(thread)
	call, found := command.Read(text, command.Anyone)
	if !found || !call.IsAll() || m != (marker.Marker{}) {
		return false
	}
	_, isExplicit := command.Parse(text)
	return isExplicit || reply.To == thread.Comments[0].ID
}

// isPersons reports whether a thread is neither ours nor a finding of the original task.
func isPersons(thread azdo.Thread) bool {
	_, m := opening(thread)
	return m == marker.Marker{} && !isFinding(thread)
}

// closedBefore reports whether it was we who closed a thread, before a comment was written in it.
func closedBefore(thread azdo.Thread, comments []trust.Comment, commentID int) bool {
	return slices.ContainsFunc(comments, func(c trust.Comment) bool {
		switch m := c.Marker; {
		case m != nil && m.Reply != nil && m.Reply.IsWithdrawal():
			return thread.Status == azdo.ThreadClosed
		case m == nil || c.ID > commentID:
			return false
		case m.Reply != nil:
			return thread.Status == azdo.ThreadClosed && closes(*m.Reply, thread)
		case m.Addressed != nil:
			return thread.Status == azdo.ThreadFixed && m.Addressed.Closes
		default:
			return thread.Status == azdo.ThreadFixed && m.Verdict != nil && m.Verdict.Fixed
		}
	})
}
