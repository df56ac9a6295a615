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
	// isCommand is set where the words pick the kind. All else is for the editing model.
	isCommand bool
	replies   []trust.Comment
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
			call := command.Call{Text: repairText(*m.Repair)}
			exchanges = append(exchanges, exchange{role: repairs, comment: comment, call: call, withdrawn: !takesRequests(thread)})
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
	if isRequest && isCommand(call) {
		call.Doubtful = false
		return exchange{comment: comment, call: call, isCommand: true}, true
	}
	if open, goesOn := openFor(earlier, comment.Author); goesOn {
		if !isRequest {
			// After a question to this person, anything is the answer. Otherwise it may be only thanks.
			call = command.Call{Text: comment.Text, Doubtful: open.role == repairs || open.count(marker.Question) == 0}
		}
		call.Text = open.call.Text + "\n\nYou have replied to that in the thread. This is the answer, which may also " +
			"change the request or call it off:\n\n" + call.Text
		return exchange{comment: comment, call: call}, true
	}
	_, isExplicit := command.Parse(comment.Text)
	if opening := comments[0].Marker; opening != nil && opening.Finding != nil && !isExplicit && !call.IsOrder() {
		return exchange{role: objects, comment: comment, call: command.Call{Text: comment.Text, Doubtful: true}}, true
	}
	call.Doubtful = call.Doubtful && !asksForFix.MatchString(command.Bare(call.Text))
	return exchange{comment: comment, call: call}, isRequest
}

// isCommand is false for a doubtful call with words of its own, such as "AI review for this PR was useless".
func isCommand(call command.Call) bool {
	focus, _ := focusOf(command.Bare(call.Text))
	return kindOf(call.Text).Matches != nil && (!call.Doubtful || focus == "")
}

// openFor finds the request that a person's comment goes on with: their own latest, or a repair that nobody has taken
// up, if that ended in a question or in "cannot".
func openFor(exchanges []exchange, person azdo.Identity) (exchange, bool) {
	exchanges = taken(exchanges)
	for i, e := range slices.Backward(exchanges) {
		if e.role == asks && e.comment.Author.ID == person.ID || e.role == repairs && i == len(exchanges)-1 {
			return e, e.count(marker.Question)+e.count(marker.Cannot) > 0
		}
	}
	return exchange{}, false
}

// taken leaves out the doubtful comments that we have not taken for requests.
func taken(exchanges []exchange) []exchange {
	return slices.DeleteFunc(slices.Clone(exchanges), func(e exchange) bool { return e.call.Doubtful && len(e.replies) == 0 })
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
	request := Request{Kind: changeKind(), Thread: thread, Comment: e.comment.Comment, Call: e.call}
	switch {
	case e.isCommand:
		request.Kind = kindOf(e.call.Text)
	case e.role == objects:
		request.Kind = objectionKind()
	case e.role == repairs:
		if request.Unasked, request.Repair = true, e.comment.Marker.Repair; len(request.Repair.Builds) == 0 {
			request.Kind = conflictsKind()
		}
	}
	return request
}
