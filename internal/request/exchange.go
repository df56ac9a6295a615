package request

import (
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

// role says why a comment is for us.
type role int

const (
	// asks is a request in so many words, or the answer to our question.
	asks role = iota
	// objects is a plain reply to a finding.
	objects
	// finds is our own finding, which was fixed unasked.
	finds
	// repairs is our own notice of a failed build or a conflict.
	repairs
)

// exchange is a request with our replies to it so far.
type exchange struct {
	role    role
	comment trust.Comment
	call    command.Call
	// wording picks the kind. For the answer to our question, it is that of the request which led to the question.
	wording string
	replies []trust.Comment
	// withdrawn is set where a person has closed the thread.
	withdrawn bool
}

// exchangesIn pairs the requests of a thread with our replies. A mention of agentID is a request too.
func exchangesIn(thread azdo.Thread, comments []trust.Comment, agentID string) (exchanges []exchange) {
	for _, comment := range comments {
		switch m := comment.Marker; {
		case m == nil:
			if e, isForUs := hear(thread, comments, exchanges, comment, agentID); isForUs {
				e.withdrawn = !takesRequests(thread) && !closedBefore(thread, comments, comment.ID)
				exchanges = append(exchanges, e)
			}
		case m.Finding != nil:
			exchanges = append(exchanges, exchange{role: finds, comment: comment})
		case m.Repair != nil:
			exchanges = append(exchanges, exchange{role: repairs, comment: comment, withdrawn: !takesRequests(thread)})
		case m.Reply != nil:
			if at := indexOf(exchanges, m.Reply.To); at >= 0 {
				exchanges[at].replies = append(exchanges[at].replies, comment)
			}
		}
	}
	return slices.DeleteFunc(exchanges, func(e exchange) bool { return e.role == finds && len(e.replies) == 0 })
}

// hear decides what a person's comment is to us, given the exchanges before it.
func hear(
	thread azdo.Thread, comments []trust.Comment, earlier []exchange, comment trust.Comment, agentID string,
) (_ exchange, isForUs bool) {
	// The original review task marked its static comments by a property.
	if comment.ID == 1 && thread.Properties["PullRequestCommentTask"] != "" {
		return exchange{}, false
	}
	call, isRequest := command.Read(comment.Text, agentID)
	standsAlone := isRequest && isCommand(call.Text)
	if open, goesOn := openFor(earlier, comment.Author); goesOn && !standsAlone {
		if !isRequest {
			// After a question, anything is the answer. After "cannot", it may be only thanks.
			call = command.Call{Text: comment.Text, Doubtful: open.count(marker.Question) == 0}
		}
		call.Text = open.call.Text + "\n\nYou have replied to that in the thread. Its author goes on:\n\n" + call.Text
		return exchange{comment: comment, call: call, wording: open.wording}, true
	}
	if isRequest {
		call.Doubtful = call.Doubtful && !standsAlone && !asksForFix.MatchString(command.Bare(call.Text))
		return exchange{comment: comment, call: call, wording: call.Text}, true
	}
	opening := comments[0].Marker
	call = command.Call{Text: comment.Text, Doubtful: true}
	return exchange{role: objects, comment: comment, call: call}, opening != nil && opening.Finding != nil
}

func isCommand(text string) bool { return kindOf(text).Matches != nil }

// openFor finds a person's latest request, if that ended in a question or in "cannot".
func openFor(exchanges []exchange, person azdo.Identity) (exchange, bool) {
	for _, e := range slices.Backward(exchanges) {
		if e.role == asks && e.comment.Author.ID == person.ID {
			return e, e.count(marker.Question)+e.count(marker.Cannot) > 0
		}
	}
	return exchange{}, false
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

// request is the exchange as its handler gets it.
func (e exchange) request(thread azdo.Thread) Request {
	request := Request{Kind: kindOf(e.wording), Thread: thread, Comment: e.comment.Comment, Call: e.call}
	switch e.role {
	case objects:
		request.Kind = objectionKind()
	case repairs:
		request.Unasked, request.Repair = true, e.comment.Marker.Repair
		request.Kind, request.Text = repairKind(*request.Repair)
	case asks, finds:
	}
	return request
}
